// Package keyfield implements the key specs of Hadoop's KeyFieldBasedPartitioner
// and KeyFieldBasedComparator, such as "-k2,2nr -k1,1".
//
// There is no comparator: each key is turned into bytes that sort as it should.
package keyfield

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// Specs select slices of a key. They are plain data.
type Specs struct {
	Separator []byte
	List      []Spec
}

// A Spec is one -k option. Fields and characters count from 1. An end character
// of 0 is the field's end, and an end field of 0 the key's.
type Spec struct {
	Field, Char, EndField, EndChar int
	Numeric, Reverse               bool
}

var specSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{1,9})(?:\.(\d{1,9}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`)
})

// Parse reads options. As in Hadoop, words that it does not know are ignored.
func Parse(options, separator string) (Specs, error) {
	specs := Specs{Separator: []byte(separator)}
	var lone strings.Builder
	for words := strings.Fields(options); len(words) > 0; words = words[1:] {
		position, isKey := strings.CutPrefix(words[0], "-k")
		switch {
		case words[0] == "-n" || words[0] == "-r" || words[0] == "-nr":
			lone.WriteString(words[0])
		case words[0] == "-k" && len(words) == 1:
		case isKey:
			if position == "" {
				words = words[1:]
				position = words[0]
			}
			spec, err := parseSpec(position)
			if err != nil {
				return Specs{}, err
			}
			specs.List = append(specs.List, spec)
		}
	}
	if len(specs.List) == 0 && options != "" {
		specs.List = []Spec{{Field: 1, Char: 1}}
	}
	for i := range specs.List {
		if spec := &specs.List[i]; !spec.Numeric && !spec.Reverse {
			spec.setLetters(lone.String())
		}
	}
	return specs, nil
}

func parseSpec(position string) (spec Spec, err error) {
	if parts := specSyntax().FindStringSubmatch(position); parts != nil {
		number := func(digits string) int {
			n, _ := strconv.Atoi(digits) // none are 0
			return n
		}
		spec = Spec{Field: number(parts[1]), Char: number(cmp.Or(parts[2], "1")), EndField: number(parts[4]), EndChar: number(parts[5])}
		spec.setLetters(parts[3] + parts[6])
	}
	if spec.Field == 0 || spec.Char == 0 {
		return spec, fmt.Errorf("the key spec -k%s is not FIELD[.CHAR][nr][,FIELD[.CHAR][nr]], counted from 1", position)
	}
	return spec, nil
}

func (s *Spec) setLetters(letters string) {
	s.Numeric, s.Reverse = strings.Contains(letters, "n"), strings.Contains(letters, "r")
}

// skipFields returns where the field starts that is n after the one at from, or -1.
func (s *Specs) skipFields(key []byte, from, n int) int {
	for ; n > 0; n-- {
		i := bytes.Index(key[from:], s.Separator)
		if i < 0 {
			return -1
		}
		from += i + len(s.Separator)
	}
	return from
}

// slice returns the bounds of what a spec selects, and false if that is missing.
func (s *Specs) slice(spec *Spec, key []byte) (start, end int, ok bool) {
	first := s.skipFields(key, 0, spec.Field-1)
	if start = first + spec.Char - 1; first < 0 || start >= len(key) {
		return 0, 0, false
	}
	last := -1
	if spec.EndField >= spec.Field {
		last = s.skipFields(key, first, spec.EndField-spec.Field)
	} else if spec.EndField > 0 {
		last = s.skipFields(key, 0, spec.EndField-1)
	}
	switch {
	case last < 0:
		end = len(key)
	case spec.EndChar > 0:
		end = min(last+spec.EndChar, len(key))
	default:
		length, _ := record.Cut(key[last:], s.Separator, 1)
		end = last + length
	}
	return start, max(start, end), true
}

// Hash returns the hash by which the partitioner places a key.
func (s *Specs) Hash(key []byte) (h int32) {
	key = record.Decoded(key)
	if len(s.List) == 0 {
		var units [2]uint16
		for _, r := range string(key) {
			for _, unit := range utf16.AppendRune(units[:0], r) {
				h = 31*h + int32(unit)
			}
		}
	}
	for i := range s.List {
		start, end, _ := s.slice(&s.List[i], key)
		h = record.HashBytes(h, key[start:end])
	}
	return h
}

// AppendOrder appends bytes that sort as the comparator sorts keys. No result is
// a prefix of another.
func (s *Specs) AppendOrder(dst, key []byte) []byte {
	const missing = 0 // the least of first bytes
	for i := range s.List {
		spec, from := &s.List[i], len(dst)
		switch start, end, ok := s.slice(spec, key); {
		case !ok:
			dst = append(dst, missing)
		case spec.Numeric:
			dst = appendNumber(append(dst, missing+1), key[start:end], key[start])
		default:
			dst = appendDelimited(append(dst, missing+1), key[start:end])
		}
		if spec.Reverse {
			sortpartition.Invert(dst[from:])
		}
	}
	return dst
}

// appendDelimited ends text with 00, and writes 00 as 01 01 and 01 as 01 02.
func appendDelimited(dst, text []byte) []byte {
	for _, b := range text {
		if b <= 1 {
			dst, b = append(dst, 1), b+1
		}
		dst = append(dst, b)
	}
	return append(dst, 0)
}

package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A LineOrder is the order that POSIX sort's options describe, in the C locale.
// Its zero value orders whole lines by their bytes.
type LineOrder struct {
	Separator string // one byte, or empty for fields that start at a run of blanks
	Keys      []SortKey
}

// A SortKey is one -k option.
type SortKey struct {
	Start, End                 Position
	Numeric, Reverse, FoldCase bool
}

// A Position is a field and a byte in it, both from 1. Byte 0 is the field's
// end, and field 0 the line's.
type Position struct {
	Field, Byte int
	SkipBlanks  bool
}

// ParseLineOrder reads sort's -t and -k options. letters holds those of -b, -f,
// -n and -r that were given, which apply to each key that has none of its own.
func ParseLineOrder(separator string, keys []string, letters string) (LineOrder, error) {
	switch separator {
	case `\t`:
		separator = "\t"
	case `\0`:
		separator = "\x00"
	}
	if len(separator) > 1 {
		return LineOrder{}, fmt.Errorf("the separator %q is not a single byte", separator)
	}
	if len(keys) == 0 && letters != "" {
		keys = []string{"1"}
	}
	order := LineOrder{Separator: separator}
	for _, text := range keys {
		key, err := parseSortKey(text, letters)
		if err != nil {
			return LineOrder{}, fmt.Errorf("the key %q: %w", text, err)
		}
		order.Keys = append(order.Keys, key)
	}
	return order, nil
}

func parseSortKey(text, defaultLetters string) (SortKey, error) {
	const position = `(\d{1,9})(?:\.(\d{1,9}))?([a-zA-Z]*)`
	parts := regexp.MustCompile(`^` + position + `(?:,` + position + `)?$`).FindStringSubmatch(text)
	if parts == nil {
		return SortKey{}, errors.New("write FIELD[.BYTE][bfnr][,FIELD[.BYTE][bfnr]], as in 2,2n")
	}
	if parts[3]+parts[6] == "" {
		parts[3], parts[6] = defaultLetters, defaultLetters
	}
	letters := parts[3] + parts[6]
	if unknown := strings.Trim(letters, "bfnr"); unknown != "" {
		return SortKey{}, fmt.Errorf("the ordering %q is not supported, only b, f, n and r are", unknown[:1])
	}
	number := func(digits string, absent int) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return absent
	}
	key := SortKey{
		Start:   Position{number(parts[1], 0), number(parts[2], 1), strings.Contains(parts[3], "b")},
		End:     Position{number(parts[4], 0), number(parts[5], 0), strings.Contains(parts[6], "b")},
		Numeric: strings.Contains(letters, "n"), Reverse: strings.Contains(letters, "r"), FoldCase: strings.Contains(letters, "f"),
	}
	if key.Start.Field == 0 || key.Start.Byte == 0 || number(parts[4], 1) == 0 {
		return SortKey{}, errors.New("fields and bytes count from 1")
	}
	return key, nil
}

func (o LineOrder) wholeLines() bool { return len(o.Keys) == 0 }

// A keyEncoder turns lines into keys whose bytes compare in a LineOrder.
type keyEncoder struct {
	LineOrder
	text   *codec.KeyCodec[[]byte]
	field  []byte
	folded []byte

	lines, keys sortpartition.Batch
}

func newKeyEncoder(o LineOrder) *keyEncoder {
	keyCodec, _ := codec.Key[[]byte]() // which is never refused
	return &keyEncoder{LineOrder: o, text: keyCodec}
}

// records makes each line its own key if it can, and else its key's value.
func (e *keyEncoder) records(block *text.Block) (keys, values *sortpartition.Batch) {
	e.lines = sortpartition.Batch{Data: block.Data, Bounds: block.Lines()}
	if e.wholeLines() {
		return &e.lines, nil
	}
	e.keys.Reset()
	for i := range e.lines.Len() {
		e.keys.Extend(e.append(e.keys.Data, e.lines.At(i)))
	}
	return &e.keys, &e.lines
}

func (e *keyEncoder) append(dst, line []byte) []byte {
	for i := range e.Keys {
		key, start := &e.Keys[i], len(dst)
		e.field = e.slice(line, key)
		switch {
		case key.Numeric:
			dst = sortpartition.AppendNumber(dst, e.field[skipBlanks(e.field, 0):])
		case key.FoldCase:
			e.folded = appendUpper(e.folded[:0], e.field)
			dst = e.text.AppendDelimited(dst, &e.folded)
		default:
			dst = e.text.AppendDelimited(dst, &e.field)
		}
		if key.Reverse {
			sortpartition.Invert(dst[start:])
		}
	}
	return dst
}

// slice returns the part of a line that a key selects.
func (e *keyEncoder) slice(line []byte, key *SortKey) []byte {
	start, end := e.find(line, key.Start)-1, math.MaxInt
	if key.End.Byte > 0 {
		end = e.find(line, key.End)
	} else if key.End.Field > 0 {
		end = e.fieldEnd(line, e.fieldStart(line, key.End.Field))
	}
	end = min(end, len(line))
	return line[min(start, end):end]
}

// find returns the offset after a position's byte, which may be past the line.
func (e *keyEncoder) find(line []byte, p Position) int {
	at := e.fieldStart(line, p.Field)
	if p.SkipBlanks {
		at = skipBlanks(line, at)
	}
	return at + p.Byte
}

func (e *keyEncoder) fieldStart(line []byte, field int) (at int) {
	for ; field > 1 && at < len(line); field-- {
		at = min(e.fieldEnd(line, at)+len(e.Separator), len(line))
	}
	return at
}

func (e *keyEncoder) fieldEnd(line []byte, at int) int {
	if e.Separator != "" {
		if i := bytes.IndexByte(line[at:], e.Separator[0]); i >= 0 {
			return at + i
		}
		return len(line)
	}
	at = skipBlanks(line, at)
	for at < len(line) && !isBlank(line[at]) {
		at++
	}
	return at
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

func skipBlanks(line []byte, at int) int {
	for at < len(line) && isBlank(line[at]) {
		at++
	}
	return at
}

// appendUpper folds only ASCII, as the C locale does.
func appendUpper(dst, text []byte) []byte {
	for _, b := range text {
		if b-'a' <= 'z'-'a' {
			b -= 'a' - 'A'
		}
		dst = append(dst, b)
	}
	return dst
}

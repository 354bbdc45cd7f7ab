package classes

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/streaming/record"
)

// A FieldSelection is the settings of FieldSelectionMapReduce for one phase.
type FieldSelection struct {
	Separator string // a regular expression to cut at, and text to join with
	Spec      string // KEYS:VALUES
	IsMapper  bool
	OmitKey   bool // from what is cut
}

// A pick is a list of fields, and then all from a field on unless that is -1.
type pick struct {
	fields []int
	from   int
}

func (p pick) isEmpty() bool { return len(p.fields) == 0 && p.from < 0 }

var fieldRange = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{0,5})(-?)(\d{0,5})$`)
})

func parsePick(list string) (pick, error) {
	p := pick{from: -1}
	for item := range strings.SplitSeq(list, ",") {
		parts := fieldRange().FindStringSubmatch(item)
		if parts == nil || parts[2] == "" && parts[3] != "" {
			return p, fmt.Errorf("%q is not N, N-M or N-, with numbers below 100000", item)
		}
		first, _ := strconv.Atoi(parts[1]) // none is 0
		last, _ := strconv.Atoi(parts[3])
		switch {
		case item == "":
		case parts[2] == "":
			p.fields = append(p.fields, first)
		case parts[3] == "":
			p.from = first
		default:
			for ; first <= last; first++ {
				p.fields = append(p.fields, first)
			}
		}
	}
	return p, nil
}

// Class checks the settings and returns the class.
func (f FieldSelection) Class() (Class, error) {
	separator, err := regexp.Compile(f.Separator)
	if err != nil {
		return Class{}, fmt.Errorf("the field separator is a regular expression: %w", err)
	}
	var picks [2]pick
	for i, list := range strings.SplitN(f.Spec, ":", 2) {
		if picks[i], err = parsePick(list); err != nil {
			return Class{}, fmt.Errorf("the field spec %q: %w", f.Spec, err)
		}
	}
	if !strings.Contains(f.Spec, ":") {
		return Class{}, fmt.Errorf("the field spec %q is not KEYS:VALUES", f.Spec)
	}
	keys, values := pick{picks[0].fields, -1}, picks[1]
	if f.IsMapper && keys.isEmpty() {
		keys, values = values, keys
	}
	return Class{record.Schema{Key: f.classOf(keys), Value: f.classOf(values)}, func(_ Task, in record.Feed, out *record.Builder) error {
		var line, newKey, newValue []byte
		return in.Each(func(s record.Schema, key, value []byte) error {
			line = f.appendLine(line[:0], s, key, value)
			fields := f.split(string(record.Decoded(line)), separator)
			newKey, newValue = f.appendPick(newKey[:0], keys, fields), f.appendPick(newValue[:0], values, fields)
			return out.Add(newKey, newValue)
		})
	}}, nil
}

func (f FieldSelection) classOf(p pick) *record.Class {
	if p.isEmpty() && !f.IsMapper {
		return record.Null
	}
	return record.Text
}

// appendLine joins a key to its value, which Hadoop's mapper does with nothing between.
func (f FieldSelection) appendLine(dst []byte, s record.Schema, key, value []byte) []byte {
	if !f.OmitKey {
		dst = s.Key.AppendString(dst, key)
	}
	if !f.IsMapper {
		dst = append(dst, f.Separator...)
	}
	return s.Value.AppendString(dst, value)
}

func (f FieldSelection) split(line string, separator *regexp.Regexp) (fields []string) {
	if literal, complete := separator.LiteralPrefix(); complete {
		fields = strings.Split(line, literal)
	} else {
		fields = separator.Split(line, -1)
	}
	for line != "" && len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// appendPick, like Hadoop, takes only one character off the last separator.
func (f FieldSelection) appendPick(dst []byte, p pick, fields []string) []byte {
	for _, i := range p.fields {
		if i < len(fields) {
			dst = append(dst, fields[i]...)
		}
		dst = append(dst, f.Separator...)
	}
	for i := p.from; i >= 0 && i < len(fields); i++ {
		dst = append(append(dst, fields[i]...), f.Separator...)
	}
	_, size := utf8.DecodeLastRune(dst)
	return dst[:len(dst)-size]
}

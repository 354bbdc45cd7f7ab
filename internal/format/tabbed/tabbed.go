// Package tabbed spells rows as lines for another program, and reads them back.
//
// Tabs stand between the fields. There is no header and no quoting, so tools such
// as cut and awk see every field. In a value, a tab, a line feed, a carriage
// return and a backslash are \t, \n, \r and \\. A null is \N.
package tabbed

import (
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
)

const null = `\N`

var (
	escapes   = [256]byte{'\t': 't', '\n': 'n', '\r': 'r', '\\': '\\'}
	unescaper = strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r", `\\`, `\`)
)

// A Speller turns rows into lines. It is not safe for concurrent use.
type Speller struct {
	encoder      *jsonvalue.Encoder
	lines, value []byte
}

// NewSpeller returns a speller that shows instants in a zone.
func NewSpeller(zone *time.Location) *Speller {
	s := &Speller{encoder: jsonvalue.NewEncoder(zone)}
	s.encoder.Printer.ISO = true
	return s
}

// Lines returns the rows with line feeds between them, valid until the next call.
func (s *Speller) Lines(b *column.Batch) []byte {
	s.lines = s.lines[:0]
	for row := range b.Len {
		if row > 0 {
			s.lines = append(s.lines, '\n')
		}
		for c, v := range b.Columns {
			if c > 0 {
				s.lines = append(s.lines, '\t')
			}
			if v.IsNull(row) {
				s.lines = append(s.lines, null...)
			} else {
				s.value = s.encoder.AppendText(s.value[:0], v, row)
				s.lines = appendEscaped(s.lines, s.value)
			}
		}
	}
	return s.lines
}

func appendEscaped(dst, value []byte) []byte {
	start := 0
	for i, c := range value {
		if escapes[c] != 0 {
			dst, start = append(append(dst, value[start:i]...), '\\', escapes[c]), i+1
		}
	}
	return append(dst, value[start:]...)
}

// batchBytes ends a batch of long lines early.
const batchBytes = 1 << 20

// Read yields the rows of lines, until yield returns false. The columns that are
// not wanted are nil. It stops at the first line that does not fit the schema.
func Read(lines iter.Seq[string], schema column.Schema, wanted []bool, zone *time.Location, yield func(*column.Batch) bool) error {
	r := reader{schema: schema, fields: make([]*field, len(schema)), out: column.Batch{Columns: make([]*column.Vector, len(schema))}}
	for i, c := range schema {
		if wanted[i] {
			r.fields[i] = newField(c.Type, spelling.Options{Zone: zone})
		}
	}
	for line := range lines {
		if err := r.add(line); err != nil {
			return err
		}
		if r.out.Len == column.BatchRows || r.bytes >= batchBytes {
			if more, err := r.flush(yield); !more {
				return err
			}
		}
	}
	_, err := r.flush(yield)
	return err
}

type reader struct {
	schema column.Schema
	fields []*field
	out    column.Batch
	bytes  int // in the batch
	before int // how many lines came before it
}

// A field gathers the text of one column.
type field struct {
	text    *column.Vector
	convert func() (*column.Vector, []spelling.Failure)
}

func newField(t *column.Type, options spelling.Options) *field {
	f := &field{text: column.NewVector(column.Of(column.String))}
	if len(t.Fields) > 0 {
		decoder := jsonvalue.NewDecoder(t, options)
		f.convert = func() (*column.Vector, []spelling.Failure) { return decoder.Decode(f.text, nil) }
		return f
	}
	parser, values := spelling.NewParser(options), column.NewVector(t)
	parser.BlankIsNull = true
	f.convert = func() (*column.Vector, []spelling.Failure) { return values, parser.Parse(values, f.text, nil) }
	return f
}

func (r *reader) add(line string) error {
	r.out.Len++
	r.bytes += len(line)
	if n := strings.Count(line, "\t") + 1; n != len(r.fields) {
		return fmt.Errorf("line %d has %d fields with tabs between them, not %d: %s", r.before+r.out.Len, n, len(r.fields), spelling.Excerpt([]byte(line)))
	}
	for _, f := range r.fields {
		var value string
		switch value, line, _ = strings.Cut(line, "\t"); {
		case f == nil:
		case value == null:
			f.text.AppendNull()
		case strings.Contains(value, `\`):
			f.text.Extend(append(f.text.Data, unescaper.Replace(value)...))
		default:
			f.text.Extend(append(f.text.Data, value...))
		}
	}
	return nil
}

func (r *reader) flush(yield func(*column.Batch) bool) (more bool, err error) {
	if r.out.Len == 0 {
		return true, nil
	}
	for i, f := range r.fields {
		if f == nil {
			continue
		}
		var failures []spelling.Failure
		if r.out.Columns[i], failures = f.convert(); len(failures) > 0 {
			return false, fmt.Errorf("line %d: %s: %w", r.before+failures[0].Row+1, r.schema[i].Name, failures[0].Err)
		}
	}
	more = yield(&r.out)
	for _, f := range r.fields {
		if f != nil {
			f.text.Reset()
		}
	}
	r.before, r.out.Len, r.bytes = r.before+r.out.Len, 0, 0
	return more, nil
}

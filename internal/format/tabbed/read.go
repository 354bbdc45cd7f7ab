package tabbed

import (
	"bytes"
	"fmt"
	"iter"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/scan"
)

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
		r.data = append(append(r.data, line...), '\n')
		if r.out.Len++; r.out.Len == column.BatchRows || len(r.data) >= batchBytes {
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
	data   []byte   // its lines, and after them the values that had escapes
	ends   []uint32 // of each field
	before int      // how many lines came before it
}

// A field converts the text of one column.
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

var separators = scan.NewSet('\t', '\n')

// split finds the fields of the lines.
func (r *reader) split() error {
	r.ends = separators.Positions(r.ends[:0], r.data)
	width, fits := len(r.fields), len(r.ends) == r.out.Len*len(r.fields)
	for i := width - 1; fits && i < len(r.ends); i += width {
		fits = r.data[r.ends[i]] == '\n'
	}
	if fits {
		return nil
	}
	number := r.before
	for line := range bytes.SplitSeq(r.data, []byte{'\n'}) {
		number++
		if n := bytes.Count(line, []byte{'\t'}) + 1; n != width {
			return fmt.Errorf("line %d has %d fields with tabs between them, not %d: %s", number, n, width, spelling.Excerpt(line))
		}
	}
	return nil
}

// cut sets text to column c of the lines.
func (r *reader) cut(text *column.Vector, c int) {
	text.Resize(r.out.Len)
	for row := range text.Len {
		start, i := uint32(0), row*len(r.fields)+c
		if i > 0 {
			start = r.ends[i-1] + 1
		}
		text.Bounds[2*row], text.Bounds[2*row+1] = start, r.ends[i]
	}
	text.Data = r.data
}

func (r *reader) unescape(text *column.Vector) {
	for row := range text.Len {
		if value := text.Bytes(row); string(value) == null {
			text.SetNull(row)
			text.Bounds[2*row+1] = text.Bounds[2*row]
		} else if bytes.IndexByte(value, '\\') >= 0 {
			text.Bounds[2*row] = uint32(len(r.data))
			r.data = append(r.data, unescaper.Replace(string(value))...)
			text.Bounds[2*row+1] = uint32(len(r.data))
		}
	}
	text.Data = r.data
}

func (r *reader) flush(yield func(*column.Batch) bool) (more bool, err error) {
	if r.out.Len == 0 {
		return true, nil
	}
	if err := r.split(); err != nil {
		return false, err
	}
	hasEscapes := bytes.IndexByte(r.data, '\\') >= 0
	for i, f := range r.fields {
		if f == nil {
			continue
		}
		if r.cut(f.text, i); hasEscapes {
			r.unescape(f.text)
		}
		var failures []spelling.Failure
		if r.out.Columns[i], failures = f.convert(); len(failures) > 0 {
			return false, fmt.Errorf("line %d: %s: %w", r.before+failures[0].Row+1, r.schema[i].Name, failures[0].Err)
		}
	}
	more = yield(&r.out)
	r.before, r.out.Len, r.data = r.before+r.out.Len, 0, r.data[:0]
	return more, nil
}

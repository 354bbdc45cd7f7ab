package database

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/report/meter"
)

// A field is a column on its way from the database to the type that is wanted. It
// is fetched in its own type if that can be converted, and otherwise as text.
type field struct {
	Column
	asText  bool
	fetched *column.Vector // filled by the connection
	values  *column.Vector // the same vector, or what parser makes of it
	parser  *spelling.Parser
}

func (r *Reader) fieldsFor(columns []Column, wanted column.Schema) (fields []field, _ error) {
	for _, want := range wanted {
		c, err := find(columns, want.Name)
		if err != nil {
			return nil, typed.Refusef("%w", err)
		}
		f, via, zone := field{Column: c, asText: c.Spelled}, c.Type, time.UTC
		if c.Type == nil || !converts(c.Type, want.Type) {
			f.asText, via, zone = true, want.Type, r.Spelling.Zone
		}
		if f.asText && len(via.Fields) > 0 {
			return nil, typed.Refusef("the column %s is of type %s, which cannot be read as %s", c.Name, c.Native, want.Type)
		} else if f.asText && via.Kind == column.JSON {
			via = column.Of(column.String) // the conversion checks it
		}
		f.values = column.NewVector(via)
		if f.fetched = f.values; f.asText && !via.InData() {
			f.fetched = column.NewVector(column.Of(column.String))
			f.parser = spelling.NewParser(r.spellingOf(c, zone))
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// spellingOf keeps the user's formats from what a database spells itself. SQLite
// has no dates of its own.
func (r *Reader) spellingOf(c Column, zone *time.Location) spelling.Options {
	o := r.Spelling
	if isText := c.Type != nil && c.Type.Kind == column.String && !c.Type.Undeclared; !isText {
		if o.Decimal = '.'; r.address.dialect != (sqlite{}) {
			o.DateFormat, o.TimestampFormat = "", ""
		}
	}
	o.Zone = zone
	return o
}

func converts(have, want *column.Type) bool {
	_, err := typed.Convert(have, want, nil)
	return err == nil
}

// batchBytes ends a batch of long rows early.
const batchBytes = 512 << 10

// A batcher takes a connection's values row by row, and passes them on in batches.
type batcher struct {
	fields []field
	rows   column.Vector // a struct of the fields' values
	bytes  int
	before int64 // how many rows earlier batches had

	failures []spelling.Failure
	good     column.Selection
	badRow   func(position int64, reason error) error
	output   *typed.Output
	meter    *meter.Task

	stopped bool
	err     error // why, unless no more was wanted
}

func (r *Reader) newBatcher(ctx context.Context, p Part, request tabular.Request, yield func(*column.Batch) bool) (b *batcher, err error) {
	if request.BadRow == nil {
		request.BadRow = p.Refuse
	}
	b = &batcher{badRow: request.BadRow, meter: meter.From(ctx)}
	if b.fields, err = r.fieldsFor(p.Columns, request.Columns); err != nil {
		return nil, err
	}
	var schema column.Schema
	for i, f := range b.fields {
		schema = append(schema, column.Field{Name: request.Columns[i].Name, Type: f.values.Type})
		b.rows.Children = append(b.rows.Children, f.values)
	}
	b.rows.Type = column.StructOf(schema)
	b.output, err = typed.NewOutput(request, schema, r.Spelling.Zone, nil, yield)
	return b, err
}

// refuse stands in for a value of the current row that cannot be carried.
func (b *batcher) refuse(f *field, reason error) {
	f.fetched.AppendNull()
	b.failures = append(b.failures, spelling.Failure{Row: b.rows.Len, Err: fmt.Errorf("column %s: %w", f.Name, reason)})
}

// endRow follows a value for each field, and reports whether more rows are wanted.
func (b *batcher) endRow(bytes int) bool {
	b.rows.Len++
	if b.bytes += bytes; b.rows.Len == column.BatchRows || b.bytes >= batchBytes {
		b.flush()
	}
	return !b.stopped
}

func (b *batcher) flush() {
	if b.stopped {
		return
	}
	b.meter.Add(meter.Traffic{Read: int64(b.bytes)})
	for _, f := range b.fields {
		if known := len(b.failures); f.parser != nil {
			b.failures = f.parser.Parse(f.values, f.fetched, b.failures)
			spelling.Within("column "+f.Name, b.failures[known:])
		}
	}
	more, err := b.emit()
	b.stopped, b.err = !more, err
	b.before += int64(b.rows.Len)
	b.rows.Len, b.bytes, b.failures = 0, 0, b.failures[:0]
	for _, f := range b.fields {
		f.fetched.Reset()
	}
}

// emit passes on the rows that have no failure.
func (b *batcher) emit() (more bool, _ error) {
	first := b.before + 1
	if len(b.failures) == 0 {
		return b.output.Emit(&b.rows, func(row int) int64 { return first + int64(row) })
	}
	reasons := make([]error, b.rows.Len)
	for _, failure := range b.failures {
		reasons[failure.Row] = cmp.Or(reasons[failure.Row], failure.Err)
	}
	kept := make([]uint32, 0, b.rows.Len)
	for row, reason := range reasons {
		if reason == nil {
			kept = append(kept, uint32(row))
		} else if err := b.badRow(first+int64(row), reason); err != nil {
			return false, err
		}
	}
	return b.output.EmitSome(b.good.Of(&b.rows, kept), first, kept)
}

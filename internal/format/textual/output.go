package textual

import (
	"io"
	"slices"
	"sync"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/scan"
)

// An Output is a [tabular.Splicer] for a format whose rows are values with fixed text
// between them. It spells what it can a column at a time, and then joins the columns.
// It holds no buffer between batches, so thousands can be open at once.
type Output struct {
	To io.Writer

	// Start and End are written around the rows, even if there are none.
	Start, End []byte

	Fields []Field
	Ending string // of each row
	Null   string

	// Separator is written between rows.
	Separator string

	Printer *spelling.Printer

	// Special holds the bytes that keep a String from being written as it is.
	Special *scan.Set

	// AppendValue appends any value that is not null, with its quotes. It is the rule,
	// and Special and the Fields only say when the outcome is known without it.
	AppendValue func(dst []byte, v *column.Vector, row int) []byte

	leads   [][2][]byte // for each field, and the ending
	started bool
}

// A Field says how a column is written.
type Field struct {
	Before string

	// Printed says that a value is what the Printer makes of it, if it is a finite number.
	Printed bool

	// Quoted says that a String or a printed value stands in double quotes.
	Quoted bool
}

// A bench holds what a call of Write works with.
type bench struct {
	text    []byte
	cells   []scan.Cells
	spelled []*column.Vector
	rows    []uint32
	portion column.BatchSelection
}

var benches = sync.Pool{New: func() any { return &bench{text: make([]byte, 0, 2*BlockSize)} }}

// portionValues is how many values are spelled at a time, so that they stay in the cache.
const portionValues = 16 * column.BatchRows

// Write implements tabular.Writer.
func (o *Output) Write(batch *column.Batch) (err error) {
	b := benches.Get().(*bench)
	defer benches.Put(b)
	if o.leads == nil {
		o.makeLeads()
	}
	text, most := b.text, min(max(portionValues/len(o.leads), 64), column.BatchRows)
	text, o.Start = append(text, o.Start...), nil
	for from := 0; from < batch.Len && err == nil; from += most {
		portion := batch
		if batch.Len > most {
			b.rows = b.rows[:0]
			for row := from; row < min(from+most, batch.Len); row++ {
				b.rows = append(b.rows, uint32(row))
			}
			portion = b.portion.Of(batch, b.rows)
		}
		o.spell(b, portion)
		text, err = o.join(text, b.cells, portion)
	}
	if err == nil {
		_, err = o.To.Write(text)
	}
	return err
}

func (o *Output) makeLeads() {
	padded := func(text string) []byte { return append(make([]byte, 0, len(text)+scan.Slack), text...) }
	separator := o.Separator
	for _, f := range append(slices.Clip(o.Fields), Field{Before: o.Ending}) {
		before, quote := separator+f.Before, ""
		if separator = ""; f.Quoted {
			quote = `"`
		}
		o.leads = append(o.leads, [2][]byte{padded(before + quote), padded(before + o.Null)})
	}
}

var (
	noNulls  [column.BatchRows]bool
	noBounds [2 * column.BatchRows]uint32
	slack    [scan.Slack]byte
)

// spell fills b.cells: one for each column, and one of empty texts for the ending.
func (o *Output) spell(b *bench, portion *column.Batch) {
	for len(b.spelled) < len(o.Fields) {
		b.spelled = append(b.spelled, column.NewVector(column.Of(column.String)))
	}
	b.cells = reuse.Slice(b.cells, len(o.leads))
	b.cells[len(o.Fields)] = scan.Cells{Leads: o.leads[len(o.Fields)], Data: slack[:], Bounds: noBounds[:], Nulls: noNulls[:]}
	for c, f := range o.Fields {
		v, own, cells := portion.Columns[c], b.spelled[c], &b.cells[c]
		*cells = scan.Cells{Leads: o.leads[c], Nulls: noNulls[:], Closed: f.Quoted}
		if len(v.Nulls) > 0 {
			cells.Nulls = v.Nulls[:portion.Len]
		}
		switch {
		case v.Type.Kind == column.String:
			cells.Data, cells.Bounds, cells.Checked = v.Data, v.Bounds[:2*portion.Len], true
			// The last text of a small dictionary may be that of most rows.
			if cap(v.Data) < 1024 {
				own.Data = append(append(own.Data[:0], v.Data[:cap(v.Data)]...), slack[:]...)
				cells.Data = own.Data
			}
		case f.Printed && areFinite(v):
			o.Printer.Print(own, v)
			own.Data = slices.Grow(own.Data, scan.Slack)
			cells.Data, cells.Bounds = own.Data, own.Bounds
		}
	}
}

func areFinite(v *column.Vector) bool {
	return v.Type.Kind != column.Float || !slices.ContainsFunc(v.Floats[:v.Len], func(f float64) bool { return f-f != 0 })
}

// join appends the rows to text, which it writes whenever that has grown to a block.
func (o *Output) join(text []byte, columns []scan.Cells, portion *column.Batch) ([]byte, error) {
	row, c := 0, 0
	if !o.started {
		at := len(text)
		text = slices.Delete(o.appendCell(text, &columns[0], portion, 0, 0), at, at+len(o.Separator))
		row, c, o.started = 1/len(columns), 1%len(columns), true // the second cell
	}
	for {
		if text, row, c = o.Special.Join(text, columns, row, c, portion.Len); len(text) >= BlockSize {
			if _, err := o.To.Write(text); err != nil {
				return nil, err
			}
			text = text[:0]
		}
		if row == portion.Len {
			return text, nil
		}
		text = o.appendCell(text, &columns[c], portion, row, c)
		if c++; c == len(columns) {
			row, c = row+1, 0
		}
	}
}

func (o *Output) appendCell(dst []byte, cells *scan.Cells, portion *column.Batch, row, c int) []byte {
	if cells.Nulls[row] {
		return append(dst, cells.Leads[1]...)
	}
	if dst = append(dst, cells.Leads[0]...); cells.Bounds == nil || cells.Checked {
		if cells.Closed {
			dst = dst[:len(dst)-1]
		}
		return o.AppendValue(dst, portion.Columns[c], row)
	}
	if dst = append(dst, cells.Data[cells.Bounds[2*row]:cells.Bounds[2*row+1]]...); cells.Closed {
		dst = append(dst, '"')
	}
	return dst
}

// BeginPiece implements tabular.Splicer. Every row of a piece has its separator.
func (o *Output) BeginPiece() { o.Start, o.started = nil, true }

// EndPiece implements tabular.Splicer.
func (o *Output) EndPiece() ([]byte, error) { return nil, nil }

// Splice implements tabular.Splicer.
func (o *Output) Splice(data []byte) error {
	if !o.started && len(data) > 0 {
		data, o.Start, o.started = append(o.Start, data[len(o.Separator):]...), nil, true
	}
	_, err := o.To.Write(data)
	return err
}

// EndSplice implements tabular.Splicer.
func (o *Output) EndSplice([]byte) error { return nil }

// Buffered implements tabular.Writer.
func (o *Output) Buffered() int64 { return int64(len(o.Start) + len(o.End)) }

// Close implements tabular.Writer.
func (o *Output) Close() error {
	_, err := o.To.Write(append(o.Start, o.End...))
	return err
}

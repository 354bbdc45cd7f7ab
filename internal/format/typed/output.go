package typed

import (
	"fmt"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// An Output turns what a reader decodes into the batches that a request wants.
type Output struct {
	// Decoded is a struct of the file's columns that the reader must decode, in
	// the file's order. It may have none.
	Decoded *column.Type

	request   tabular.Request
	yield     func(*column.Batch) bool
	badRow    func(position int64, reason error) error
	convert   Conversion
	positions column.Vector
	batch     column.Batch
	good      column.BatchSelection
}

// NewOutput matches a request with the columns of its file, and fills in
// r.Present. rowNumber turns a position into the row's number, for a message.
func NewOutput(r tabular.Request, columns column.Schema, zone *time.Location, rowNumber func(int64) (int64, error), yield func(*column.Batch) bool) (*Output, error) {
	o := &Output{request: r, yield: yield, badRow: r.BadRow, Decoded: column.StructOf(nil)}
	o.positions.Type = column.Of(column.Int)
	have, want := column.StructOf(columns), column.StructOf(r.Columns)
	for w := range r.Columns {
		if fieldOf(have, want, w) < 0 {
			continue
		}
		if r.Present != nil {
			r.Present[w] = true
		}
		if o.Decoded.Fields == nil {
			o.Decoded = Project(have, want)
		}
	}
	if o.badRow == nil {
		o.badRow = func(position int64, reason error) error {
			row, err := rowNumber(position)
			if err != nil {
				return err
			}
			return InFile(r.Store, r.File, Refusef("row %d: %w", row, reason))
		}
	}
	var err error
	if o.convert, err = Convert(o.Decoded, want, zone); err != nil {
		return nil, InFile(r.Store, r.File, Refusef("column %w", err))
	}
	return o, nil
}

// Emit passes on rows, which are of the type Decoded, and reports whether more
// are wanted. position gives the position of each, and rises.
func (o *Output) Emit(rows *column.Vector, position func(row int) int64) (more bool, err error) {
	if o.request.Positions {
		o.place(rows.Len, position)
	}
	return o.emit(rows, position)
}

// EmitSome is like Emit, for rows whose positions lie so far after first.
func (o *Output) EmitSome(rows *column.Vector, first int64, after []uint32) (more bool, err error) {
	if o.request.Positions {
		o.positions.Resize(len(after))
		simd.Widen(o.positions.Ints, after, first)
	}
	return o.emit(rows, func(row int) int64 { return first + int64(after[row]) })
}

func (o *Output) emit(rows *column.Vector, position func(row int) int64) (more bool, err error) {
	converted, faults := o.convert(rows)
	batch := &o.batch
	batch.Len, batch.Columns = rows.Len, append(batch.Columns[:0], converted.Children...)
	if o.request.Positions {
		batch.Columns = append(batch.Columns, &o.positions)
	}
	if faults != nil {
		var good []uint32
		for i, fault := range faults {
			if fault == nil {
				good = append(good, uint32(i))
			} else if err := o.badRow(position(i), fmt.Errorf("column %w", fault)); err != nil {
				return false, err
			}
		}
		batch = o.good.Of(batch, good)
	}
	return batch.Len == 0 || o.yield(batch), nil
}

func (o *Output) place(rows int, position func(row int) int64) {
	o.positions.Resize(rows)
	positions := o.positions.Ints
	if rows > 0 && position(rows-1)-position(0) == int64(rows-1) {
		for i, next := 0, position(0); i < len(positions); i++ {
			positions[i] = next + int64(i)
		}
		return
	}
	for i := range positions {
		positions[i] = position(i)
	}
}

package textual

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// A Delivery hands a request its good rows, and tells it of the bad ones.
type Delivery struct {
	// Failures are the rows of the next batch to leave out, in any order. The
	// first reason for a row is the one that counts.
	Failures []spelling.Failure

	request   tabular.Request
	yield     func(*column.Batch) bool
	rejected  []*RowError
	batch     column.Batch
	positions *column.Vector
	good      []uint32
	selection column.BatchSelection
}

// NewDelivery returns a delivery.
func NewDelivery(r tabular.Request, yield func(*column.Batch) bool) *Delivery {
	return &Delivery{request: r, yield: yield, positions: column.NewVector(column.Of(column.Int))}
}

// A RowError is a fault in the row at a position. See [NameLine].
type RowError struct {
	Position int64
	Reason   error
}

func (e *RowError) Error() string { return fmt.Sprintf("the row at byte %d: %v", e.Position, e.Reason) }
func (e *RowError) Unwrap() error { return e.Reason }

// NameLine turns a [RowError] into a permanent error that names the file and the
// line. It returns any other error as it is.
func NameLine(ctx context.Context, format tabular.Format, r tabular.Request, err error) error {
	fault, isRow := errors.AsType[*RowError](err)
	if !isRow {
		return err
	}
	var line int64
	if err := format.Locate(ctx, r.Store, r.File, []int64{fault.Position}, func(found int64, _ []byte) { line = found }); err != nil {
		return err
	}
	return retry.Permanent(fmt.Errorf("%s, line %d: %w", r.Store.URL(r.File.Path), line, fault.Reason))
}

// Reject notes a bad row that is in no batch. The next Send reports it.
func (d *Delivery) Reject(position int64, reason error) {
	d.rejected = append(d.rejected, &RowError{position, reason})
}

// Send hands on the rows that have not failed, and reports whether more are
// wanted. If the request takes no bad rows, the first is returned as a [RowError].
func (d *Delivery) Send(columns []*column.Vector, rows int, position func(row int) int64) (more bool, err error) {
	batch := &d.batch
	batch.Len, batch.Columns = rows, append(batch.Columns[:0], columns...)
	if d.request.Positions {
		d.positions.Resize(rows)
		for row := range rows {
			d.positions.Ints[row] = position(row)
		}
		batch.Columns = append(batch.Columns, d.positions)
	}
	if len(d.Failures) > 0 {
		batch = d.selection.Of(batch, d.rejectFailures(rows, position))
	}
	slices.SortFunc(d.rejected, func(a, b *RowError) int { return cmp.Compare(a.Position, b.Position) })
	for _, bad := range d.rejected {
		if d.request.BadRow == nil {
			return false, bad
		}
		if err := d.request.BadRow(bad.Position, bad.Reason); err != nil {
			return false, err
		}
	}
	d.rejected, d.Failures = d.rejected[:0], d.Failures[:0]
	return batch.Len == 0 || d.yield(batch), nil
}

func (d *Delivery) rejectFailures(rows int, position func(row int) int64) (good []uint32) {
	slices.SortStableFunc(d.Failures, func(a, b spelling.Failure) int { return a.Row - b.Row })
	left := slices.CompactFunc(d.Failures, func(a, b spelling.Failure) bool { return a.Row == b.Row })
	d.good = d.good[:0]
	for row := range rows {
		if len(left) > 0 && left[0].Row == row {
			d.Reject(position(row), left[0].Err)
			left = left[1:]
		} else {
			d.good = append(d.good, uint32(row))
		}
	}
	return d.good
}

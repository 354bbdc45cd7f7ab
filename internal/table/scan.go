package table

import (
	"context"
	"fmt"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A frame is consecutive rows of a scan. Those from start up to end are the
// scanner's to deal with, and the others are there to be looked at.
type frame struct {
	rows       *column.Batch
	numbers    []int64 // of each row within its key, from 1
	keys       *shuffle.Batch
	start, end int

	selection column.BatchSelection
	places    []uint32
}

// has reports whether the key of a row has another so many places on.
func (f *frame) has(row, offset int) bool {
	other := row + offset
	return other >= 0 && other < len(f.numbers) && f.numbers[other] == f.numbers[row]+int64(offset)
}

// current returns the rows from start up to end.
func (f *frame) current() *column.Batch {
	if f.end-f.start == f.rows.Len {
		return f.rows
	}
	f.places = span(f.places[:0], f.start, f.end)
	return f.selection.Of(f.rows, f.places)
}

// A scanner makes a batch of each frame of a partition in turn.
type scanner func(f *frame) (*column.Batch, error)

// A reach is how many rows a scanner must see on either side of its own.
type reach struct{ behind, ahead int }

// farthestReach bounds the rows that a scan holds.
const farthestReach = 100_000

func checkReach(rows int) error {
	if rows > farthestReach {
		return fmt.Errorf("cannot look %d rows away: the limit is %d", rows, farthestReach)
	}
	return nil
}

// scan brings the rows of each key together, in order, and has a scanner pass
// over them.
func scan(t Table, name string, per []int, order []Order, r reach, schema column.Schema, newScanner func(context.Context) scanner) Table {
	return readFrames(t, name, per, order, r, schema, func(task *rdd.Task, _ *shuffle.Reader, frames iter.Seq[*frame], yield func(*column.Batch) bool) error {
		return newScanner(task).pass(frames, yield)
	})
}

// scanInPlace is [scan] for rows that are so arranged already. It encodes them all the same, as frames are made of records.
func scanInPlace(t Table, per []int, order []Order, r reach, schema column.Schema, newScanner func(context.Context) scanner) Table {
	c := newCarrier(t.Schema, rowcode.Layout{Keys: per, Order: order, Grouped: true})
	return Table{schema, rdd.MapPartitions(t.Rows, func(task *rdd.Task, batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
		return newScanner(task).pass(c.frames(encoded{c, batches}, r), yield)
	})}
}

func (s scanner) pass(frames iter.Seq[*frame], yield func(*column.Batch) bool) error {
	for f := range frames {
		if out, err := s(f); err != nil || out.Len > 0 && !yield(out) {
			return err
		}
	}
	return nil
}

// A frameReader makes batches of the frames of a partition, which come from r.
type frameReader func(task *rdd.Task, r *shuffle.Reader, frames iter.Seq[*frame], yield func(*column.Batch) bool) error

// readFrames is [scan] for what does not give a batch for each frame.
func readFrames(t Table, name string, per []int, order []Order, r reach, schema column.Schema, read frameReader) Table {
	c := newCarrier(t.Schema, rowcode.Layout{Keys: per, Order: order, Grouped: true})
	spec := shuffleSpec{Name: name, Group: rowcode.Group, Write: c.write}
	if len(per) == 0 {
		spec.Partitions = 1
	}
	if len(per) == 0 && len(order) > 0 { // ranges spare the one reader a merge
		spec.Placement, spec.Group = rdd.Sorted, nil
	}
	spec.Read = func(task *rdd.Task, reader *shuffle.Reader, yield func(*column.Batch) bool) error {
		return read(task, reader, c.frames(reader, r), yield)
	}
	return Table{schema, rdd.Shuffle(spec, t.Rows)}
}

// records are what a [shuffle.Reader] gives.
type records interface {
	Batches(n int) iter.Seq2[*shuffle.Batch, *shuffle.Batch]
	Err() error
}

// encoded is the records of rows that have not been shuffled.
type encoded struct {
	carrier
	batches iter.Seq[*column.Batch]
}

func (e encoded) Batches(int) iter.Seq2[*shuffle.Batch, *shuffle.Batch] {
	return func(yield func(keys, values *shuffle.Batch) bool) {
		keys, values := rowcode.NewEncoder(e.key), rowcode.NewEncoder(e.value)
		for b := range Portions(e.batches) {
			if !yield(keys.Encode(b), values.Encode(b)) {
				return
			}
		}
	}
}

func (encoded) Err() error { return nil }

// frames returns the rows of a partition, whose keys must be Grouped.
func (c carrier) frames(from records, r reach) iter.Seq[*frame] {
	return func(use func(*frame) bool) {
		decode := c.decoder()
		f := framer{reach: r, use: func(f *frame, values *shuffle.Batch) bool {
			f.rows = decode(f.keys, values)
			return use(f)
		}}
		f.run(from)
	}
}

// A framer cuts the records of a partition into frames.
type framer struct {
	reach
	use func(f *frame, values *shuffle.Batch) bool

	frame
	group  []byte // of the last record
	number int64  // likewise

	heldKeys, heldValues shuffle.Batch // the frame's records, if it has a reach
}

func (f *framer) run(r records) {
	for keys, values := range r.Batches(column.BatchRows) {
		f.count(keys)
		if f.reach == (reach{}) {
			if f.keys, f.end = keys, keys.Len(); !f.use(&f.frame, values) {
				return
			}
			f.numbers = f.numbers[:0]
			continue
		}
		for i := range keys.Len() {
			f.heldKeys.Append(keys.At(i))
			f.heldValues.Append(values.At(i))
		}
		// Waiting for twice the reach keeps the rows that are decoded again few.
		if len(f.numbers) > 2*(f.behind+f.ahead) && !f.useHeld(len(f.numbers)-f.ahead) {
			return
		}
	}
	if f.start < len(f.numbers) && r.Err() == nil {
		f.useHeld(len(f.numbers))
	}
}

// count numbers the records.
func (f *framer) count(keys *shuffle.Batch) {
	last, number := f.group, f.number
	for i := range keys.Len() {
		group := rowcode.Group(keys.At(i))
		if number++; !sortpartition.Equal(group, last) {
			number = 1
		}
		f.numbers, last = append(f.numbers, number), group
	}
	f.group, f.number = append(f.group[:0], last...), number
}

// useHeld has the held rows dealt with up to end, and drops those out of reach.
func (f *framer) useHeld(end int) bool {
	f.keys, f.end = &f.heldKeys, end
	more := f.use(&f.frame, &f.heldValues)
	dropped := max(end-f.behind, 0)
	f.heldKeys.DropFirst(dropped)
	f.heldValues.DropFirst(dropped)
	f.numbers, f.start = append(f.numbers[:0], f.numbers[dropped:]...), end-dropped
	return more
}

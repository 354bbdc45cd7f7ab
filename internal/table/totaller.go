package table

import (
	"context"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/packed"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A totalling is a scan that keeps every row, and then adds aggregates of the whole key.
type totalling struct {
	per        []int
	reach      reach
	schema     column.Schema // of what the scanner makes
	newScanner func(context.Context) scanner
	totals     []Aggregate
}

func (g totalling) apply(t Table) (Table, error) {
	if !allMergeable(g.totals) {
		// Both sides of the join read the scan's shuffle, so t is computed once.
		j, err := joinBack(scan(t, "window", g.per, nil, g.reach, g.schema, g.newScanner), g.per, g.totals)
		if err != nil {
			return Table{}, err
		}
		return j.measured(), nil
	}
	plan, err := aggregate.NewPlan(g.schema, g.totals)
	if err != nil {
		return Table{}, err
	}
	read := func(task *rdd.Task, r *shuffle.Reader, frames iter.Seq[*frame], yield func(*column.Batch) bool) error {
		w := &totaller{
			reducer: plan.NewReducer(task, nil), selections: make([]column.Selection, len(plan.Results)), yield: yield,
			waiting: r.NewSpool(), unpacker: packed.NewUnpacker(g.schema),
		}
		defer w.reducer.Free()
		defer w.waiting.Reset()
		return w.run(frames, g.newScanner(task), r)
	}
	return readFrames(t, "window", g.per, nil, g.reach, slices.Concat(g.schema, plan.Results), read), nil
}

// A totaller folds rows that come key by key, and has them wait until their key ends.
type totaller struct {
	reducer *aggregate.Reducer
	yield   func(*column.Batch) bool
	err     error

	waiting  *shuffle.Spool // of packed batches
	packer   packed.Packer
	unpacker *packed.Unpacker

	starts, rows, groups []uint32
	selection            column.BatchSelection
	selections           []column.Selection
	out                  column.Batch
}

func (w *totaller) run(frames iter.Seq[*frame], scanner scanner, r *shuffle.Reader) error {
	for f := range frames {
		b, err := scanner(f)
		if err != nil {
			return err
		}
		if !w.add(b, f.numbers[f.start:f.end]) {
			return w.err
		}
	}
	if r.Err() == nil && w.waiting.Len() > 0 {
		w.reducer.Close()
		w.release()
	}
	return w.err
}

// add takes rows with their numbers within their keys, and reports whether to go on.
func (w *totaller) add(b *column.Batch, numbers []int64) bool {
	w.starts = w.starts[:0]
	for row, number := range numbers {
		if number == 1 {
			w.starts = append(w.starts, uint32(row))
		}
	}
	if w.reducer.FoldAll(b, w.starts); len(w.starts) == 0 {
		return w.hold(b)
	}
	group := uint32(min(w.waiting.Len(), 1)) // of the first key that starts here
	totals, more := w.release()
	last := int(w.starts[len(w.starts)-1])
	w.groups = reuse.Slice(w.groups, last)
	for row, number := range numbers[:last] {
		if number == 1 {
			group++
		}
		w.groups[row] = group - 1
	}
	w.rows = span(w.rows[:0], 0, b.Len)
	if !more || last > 0 && !w.emit(w.selection.Of(b, w.rows[:last]).Columns, totals) {
		return false
	}
	w.reducer.Forget()
	return w.hold(w.selection.Of(b, w.rows[last:]))
}

func (w *totaller) hold(b *column.Batch) bool {
	w.err = w.waiting.Add(w.packer.Pack(b))
	return w.err == nil
}

// release yields the waiting rows, which are of the first key that has ended. It returns
// the totals of all that have.
func (w *totaller) release() (totals []*column.Vector, more bool) {
	if totals, w.err = w.reducer.Results(); w.err != nil {
		return nil, false
	}
	defer w.waiting.Reset()
	more, w.err = w.waiting.Each(func(data []byte) bool {
		b := w.unpacker.Unpack(data)
		w.groups = reuse.Slice(w.groups, b.Len)
		clear(w.groups)
		return w.emit(b.Columns, totals)
	})
	return totals, more
}

// emit yields rows with the totals of their groups.
func (w *totaller) emit(columns, totals []*column.Vector) bool {
	w.out.Len, w.out.Columns = len(w.groups), append(w.out.Columns[:0], columns...)
	for i, v := range totals {
		w.out.Columns = append(w.out.Columns, w.selections[i].Of(v, w.groups))
	}
	return w.yield(&w.out)
}

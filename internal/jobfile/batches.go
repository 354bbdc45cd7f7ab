package jobfile

import (
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/rdd"
)

// What is here works on batches, and knows nothing of the job.

// spread undoes relation.table: column i goes to places[i] among width columns.
func spread(t table.Table, places []int, width int) rows {
	return transformRows(t.Rows, func(*rdd.Task) batchStep {
		out := column.Batch{Columns: make([]*column.Vector, width)}
		return func(b *column.Batch, yield func(*column.Batch) bool) (bool, error) {
			for i, place := range places {
				out.Columns[place] = b.Columns[i]
			}
			out.Len = b.Len
			return yield(&out), nil
		}
	})
}

// A batchStep turns one batch into others, and reports whether more are wanted.
type batchStep func(b *column.Batch, yield func(*column.Batch) bool) (more bool, err error)

// transformRows applies a step that is made anew for each task.
func transformRows(in rows, newStep func(*rdd.Task) batchStep) rows {
	return rdd.MapPartitions(in, func(t *rdd.Task, batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
		return newStep(t).over(batches, yield)
	})
}

func (step batchStep) over(batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
	for b := range batches {
		if more, err := step(b, yield); !more || err != nil {
			return err
		}
	}
	return nil
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// A selector picks rows of batches that have gaps among their columns.
type selector struct {
	selections []column.Selection
	batch      column.Batch
	kept       []uint32
}

// of returns the given rows of b, with only those columns that wanted has too.
func (s *selector) of(b *column.Batch, rows []uint32, wanted []bool) *column.Batch {
	if s.selections == nil {
		s.selections, s.batch.Columns = make([]column.Selection, len(b.Columns)), make([]*column.Vector, len(b.Columns))
	}
	for i, v := range b.Columns {
		if v != nil && (wanted == nil || wanted[i]) {
			s.batch.Columns[i] = s.selections[i].Of(v, rows)
		}
	}
	s.batch.Len = len(rows)
	return &s.batch
}

// yieldWithout yields b without its bad rows, which may be in any order.
func (s *selector) yieldWithout(b *column.Batch, bad []int, yield func(*column.Batch) bool) bool {
	if len(bad) == 0 {
		return yield(b)
	}
	slices.Sort(bad)
	s.kept = s.kept[:0]
	for row := range b.Len {
		if _, found := slices.BinarySearch(bad, row); !found {
			s.kept = append(s.kept, uint32(row))
		}
	}
	return len(s.kept) == 0 || yield(s.of(b, s.kept, nil))
}

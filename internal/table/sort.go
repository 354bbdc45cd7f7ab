package table

import (
	"context"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
)

// Sort orders the rows across all partitions. Rows that tie keep their order.
func Sort(t Table, order []Order) Table {
	c := newCarrier(t.Schema, rowcode.Layout{Order: order})
	return Table{t.Schema, rdd.Shuffle(shuffleSpec{Name: "sort", Placement: rdd.Sorted, Write: c.write, Read: c.read}, t.Rows)}
}

// Cluster prepares rows for an output: within each partition, those that agree
// in the columns by are consecutive, and sorted by order. Either may be empty.
// Rows that tie keep their order.
func Cluster(t Table, by []int, order []Order) Table {
	if len(order) > 0 {
		var all []Order
		for _, c := range by {
			all = append(all, Order{Column: c})
		}
		return Sort(t, append(all, order...))
	}
	if len(by) == 0 {
		return t
	}
	c := newCarrier(t.Schema, rowcode.Layout{Keys: by})
	return Table{t.Schema, rdd.Shuffle(shuffleSpec{Name: "cluster", Write: c.write, Read: c.read}, t.Rows)}
}

// Limit returns the first n rows, as one partition. It reads no further.
func Limit(t Table, n int64) Table {
	return Table{t.Schema, rdd.FromSource(t.Rows.Session(), limited{t.Rows, n})}
}

// limited is the source behind Limit.
type limited struct {
	rows *rdd.Dataset[*column.Batch]
	n    int64
}

func (limited) Partitions(context.Context) ([]part, error) { return []part{0}, nil }

func (l limited) Dependencies() []rdd.Dependency {
	return []rdd.Dependency{rdd.DependOn(l.rows, func(int) []int { return span[int](nil, 0, plannedPartitions(l.rows)) })}
}

func (l limited) Compute(t *rdd.Task, _ part, yield func(*column.Batch) bool) (err error) {
	var selection column.BatchSelection
	left := l.n
	for p := 0; p < plannedPartitions(l.rows) && left > 0 && err == nil; p++ {
		err = rdd.Compute(t, l.rows, p, func(b *column.Batch) bool {
			if int64(b.Len) > left {
				b = selection.Of(b, span[uint32](nil, 0, int(left)))
			}
			if left -= int64(b.Len); !yield(b) {
				left = 0
			}
			return left > 0
		})
	}
	return err
}

package table

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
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

// mostContenders is the greatest n for which TopN beats a whole sort.
const mostContenders = 1 << 17

// TopN is [Limit] after [Sort], but shuffles only rows that may be among the n.
func TopN(t Table, order []Order, n int64) Table {
	if n <= 0 {
		return Limit(t, 0)
	} else if n > mostContenders {
		return Limit(Sort(t, order), n)
	}
	c := newCarrier(t.Schema, rowcode.Layout{Order: order})
	spec := shuffleSpec{Name: "top", Placement: rdd.Assigned, Partitions: 1, Read: c.read}
	spec.Write = func(task *rdd.Task, _ int, batches iter.Seq[*column.Batch], w *shuffle.Writer) error {
		keys, values := rowcode.NewEncoder(c.key), rowcode.NewEncoder(c.value)
		best := contenders{n: int(n), room: int(min(memory.From(task).Share()/8, 1<<30))}
		var selection column.BatchSelection
		var partitions []uint32
		for b := range Portions(batches) {
			b = selection.Of(b, best.admit(keys.Encode(b)))
			partitions = reuse.Slice(partitions, b.Len)
			if err := w.WriteTo(partitions, keys.Encode(b), values.Encode(b)); err != nil {
				return err
			}
		}
		return nil
	}
	return Limit(Table{t.Schema, rdd.Shuffle(spec, t.Rows)}, n)
}

// contenders remembers the least keys of a partition so far.
type contenders struct {
	n, room int
	bar     []byte // if set, n keys so far are not above it

	data, spare      []byte
	entries, scratch []sortpartition.Entry
	sorter           sortpartition.Sorter
	rows             []uint32
}

// admit returns which of the keys may be among the least n.
func (c *contenders) admit(keys *shuffle.Batch) []uint32 {
	c.rows = c.rows[:0]
	start := sortpartition.Prefix(c.bar) // which turns most keys away without a call
	for i := range keys.Len() {
		if key := keys.At(i); c.bar == nil || sortpartition.Prefix(key) <= start && bytes.Compare(key, c.bar) < 0 {
			c.rows = append(c.rows, uint32(i))
			c.entries = append(c.entries, sortpartition.Entry{Start: uint32(len(c.data)), Len: uint32(len(key))})
			c.data = append(c.data, key...)
		}
	}
	if len(c.entries) >= 2*c.n {
		c.raiseBar()
		c.rows = slices.DeleteFunc(c.rows, func(row uint32) bool { return bytes.Compare(keys.At(int(row)), c.bar) > 0 })
	}
	if len(c.data) > c.room { // forgetting keys only admits more rows
		c.data, c.entries = c.data[:0], c.entries[:0]
	}
	return c.rows
}

// raiseBar forgets all but the least n keys.
func (c *contenders) raiseBar() {
	c.scratch = reuse.Slice(c.scratch, len(c.entries))
	c.sorter.SortByKey(c.data, c.entries, c.scratch)
	c.entries, c.spare = c.entries[:c.n], c.spare[:0]
	for i, e := range c.entries {
		c.entries[i].Start = uint32(len(c.spare))
		c.spare = append(c.spare, c.data[e.Start:e.Start+e.Len]...)
	}
	c.data, c.spare = c.spare, c.data
	c.bar = append(c.bar[:0], c.data[c.entries[c.n-1].Start:]...)
}

package table

import (
	"bytes"
	"iter"
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// MostContenders is the greatest n for which TopN beats a whole sort.
const MostContenders = 1 << 17

// TopN is [Limit] after [Sort], but shuffles only rows that may be among the n.
func TopN(t Table, order []Order, n int64) Table {
	if n <= 0 {
		return Limit(t, 0)
	} else if n > MostContenders {
		return Limit(Sort(t, order), n)
	}
	c := newCarrier(t.Schema, rowcode.Layout{Order: order})
	spec := shuffleSpec{Name: "top", Placement: rdd.Assigned, Partitions: 1, Read: c.read}
	spec.Write = func(task *rdd.Task, _ int, batches iter.Seq[*column.Batch], w *shuffle.Writer) error {
		keys, values := rowcode.NewEncoder(c.key), rowcode.NewEncoder(c.value)
		best := contenders{n: int(n), room: int(min(memory.From(task).Share()/8, 1<<30))}
		rough := roughTest{Order: order[0], decoder: rowcode.NewDecoder(t.Schema, c.key)}
		var near, selection column.BatchSelection
		var partitions []uint32
		for b := range Portions(batches) {
			if best.bar != nil && rough.canTell(t.Schema) {
				b = near.Of(b, rough.passing(b, best.bar))
			}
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

// A roughTest turns rows away by the first column of an order, if that is a number, before they are encoded.
type roughTest struct {
	Order
	decoder *rowcode.Decoder

	bar       shuffle.Batch
	all, rows []uint32
}

func (r *roughTest) canTell(schema column.Schema) bool {
	t := schema[r.Column].Type
	return simd.Available && (t.OrdersAsInts() || t.Kind == column.Timestamp || t.Kind == column.Float)
}

// passing returns the rows of b whose keys are below bar, and maybe others.
func (r *roughTest) passing(b *column.Batch, bar []byte) []uint32 {
	r.all, r.rows = span(r.all, len(r.all), b.Len), reuse.Slice(r.rows, b.Len)
	r.bar.Reset()
	r.bar.Append(bar)
	all, v, limit := r.all[:b.Len], b.Columns[r.Column], r.decoder.Decode(&r.bar)[0]
	switch {
	case limit.IsNull(0) || r.NullsFirst && len(v.Nulls) > 0:
	case v.Type.Kind != column.Float:
		return notPast(r.rows, all, v.Ints[:b.Len], limit.Ints[0], r.Descending)
	case !math.IsNaN(limit.Floats[0]):
		return notPast(r.rows, all, v.Floats[:b.Len], limit.Floats[0], r.Descending)
	}
	return all
}

// notPast returns the rows whose values do not come after limit, and maybe NaNs, in the memory of dst.
func notPast[T int64 | float64](dst, all []uint32, values []T, limit T, descending bool) []uint32 {
	wanted := simd.Less | simd.Equal
	if descending {
		wanted = simd.Greater | simd.Equal
	}
	done, kept := simd.Select(dst, all, values, limit, wanted)
	dst = dst[:kept]
	for _, row := range all[done:] {
		if past := descending && values[row] < limit || !descending && values[row] > limit; !past {
			dst = append(dst, row)
		}
	}
	return dst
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

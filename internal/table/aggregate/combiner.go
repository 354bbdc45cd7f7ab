package aggregate

import (
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A Combiner folds batches into the table of a shuffle's writer.
//
// If the key is one number whose values lie close together, as ids, codes and
// dates do, it also lists the state of each value in an array. A row whose key is
// listed is then neither encoded nor hashed. The array is given up once the
// values prove far apart, or the table is emptied.
type Combiner struct {
	*States
	key int // the column, or -1 if there is no array

	least   int64
	listed  []uint32 // the state of each value from least on, or 0
	longest int      // that listed may get

	keys      *column.Vector // of the rows that go to the table
	targets   []uint32
	unlisted  []uint32
	selection column.BatchSelection
	bypassed  int
}

// NewCombiner returns a combiner of s, for groups with the given key columns.
func (s *States) NewCombiner(keys []int) *Combiner {
	c := &Combiner{States: s, key: -1, longest: int(min(s.buffer.account.Share()/128, 1<<22))}
	if len(keys) == 1 && s.plan.words > 0 {
		if t := s.plan.schema[keys[0]].Type; t.InInts() && !t.HasHigh() {
			c.key = keys[0]
		}
	}
	return c
}

// Start folds the rows of b that it can by itself. It loads the others, and
// returns them for [shuffle.Writer.Combine].
func (c *Combiner) Start(b *column.Batch) *column.Batch {
	if c.key >= 0 && (c.HeapSize() > c.buffer.account.Share()/8 || !c.lookUp(b.Columns[c.key], b.Len)) {
		c.key, c.listed = -1, nil
	}
	if c.key < 0 {
		c.Load(b)
		return b
	}
	if len(c.unlisted) < b.Len {
		const step = 256 // as many as the cache can be asked for
		c.Load(b)
		for first := 0; first < b.Len; first += step {
			some := c.targets[first:min(first+step, b.Len)]
			c.prefetch(some)
			c.update(first, some)
		}
		c.bypassed += b.Len - len(c.unlisted)
		b = c.selection.Of(b, c.unlisted)
	}
	c.keys = b.Columns[c.key]
	c.Load(b)
	return b
}

// lookUp finds the listed state of each row, and reports whether most values are
// close enough to be listed.
func (c *Combiner) lookUp(keys *column.Vector, n int) bool {
	values := keys.Ints[:n]
	if c.listed == nil {
		// Numbers that do not start near zero may go either way from the first.
		if c.listed = make([]uint32, 1); uint64(values[0]) >= uint64(c.longest) {
			c.least = values[0] - int64(c.longest/2)
		}
	}
	targets, listed, least := resize(c.targets, n), c.listed, c.least
	for i, x := range values {
		if targets[i] = 0; uint64(x-least) < uint64(len(listed)) {
			targets[i] = listed[x-least]
		}
	}
	for i, null := range keys.Nulls {
		if null {
			targets[i] = 0
		}
	}
	c.targets, c.unlisted = targets, c.unlisted[:0]
	far := 0
	for i, state := range targets {
		if state != 0 {
			continue
		}
		if c.unlisted = append(c.unlisted, uint32(i)); uint64(values[i]-least) >= uint64(c.longest) {
			far++
		}
	}
	return 2*far <= n
}

// Fold implements [shuffle.Combiner].
func (c *Combiner) Fold(first int, states shuffle.States) {
	if c.States.Fold(first, states); c.key < 0 {
		return
	}
	for i, state := range c.found {
		place := uint64(c.keys.Ints[first+i] - c.least)
		if place >= uint64(c.longest) || c.keys.IsNull(first+i) {
			continue
		}
		if place >= uint64(len(c.listed)) {
			c.listed = append(c.listed, make([]uint32, min(1<<bits.Len64(place), c.longest)-len(c.listed))...)
		}
		c.listed[place] = state
	}
}

// Reset implements [shuffle.Combiner].
func (c *Combiner) Reset() {
	c.States.Reset()
	c.key, c.listed, c.bypassed = -1, nil, 0
}

// Bypassed returns how many rows were folded without the table since the last Reset.
func (c *Combiner) Bypassed() int { return c.bypassed }

package aggregate

import (
	"context"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/dense"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A Combiner folds batches into the table of a shuffle's writer.
//
// If the key allows, it also keeps the states in a [dense.List]. That is given up
// once the keys prove too many or far apart. Emptying the table pauses it.
type Combiner struct {
	*States
	keys   []int
	listed *dense.List // or nil
	share  int64       // of the task's memory, by which the list is limited
	paused bool

	selection *column.BatchSelection // shared, as many combiners come with as many columns
	bypassed  int
	runs      runs
}

// NewCombiners returns a combiner for each set of columns in which some groups differ.
// They draw on the memory of ctx's task, and must take turns with their batches.
func (p *Plan) NewCombiners(ctx context.Context, keys [][]int) (combiners []*Combiner) {
	share, selection := memory.From(ctx).Share()/int64(len(keys)), new(column.BatchSelection)
	for _, own := range keys {
		c := &Combiner{States: p.NewStates(ctx), keys: own, share: share, selection: selection}
		c.startList()
		combiners = append(combiners, c)
	}
	return combiners
}

func (c *Combiner) startList() {
	c.listed, c.paused = dense.New(c.plan.schema, c.keys, int(min(c.share/128, 1<<22))), false
}

// lastingStates are more than a table holds that is often emptied.
const lastingStates = 1 << 13

// StateWords has the table keep whole states, so that a key and its state lie together.
func (c *Combiner) StateWords() int { return c.plan.words }

// HeapSize implements [shuffle.Combiner].
func (c *Combiner) HeapSize() int64 {
	size := len(c.blobs.data)
	if size > 1<<30 { // so that offsets fit 32 bits, whatever the budget
		return max(int64(size), c.blobs.account.Share()/4)
	}
	return int64(size)
}

// Start folds the rows of b that it can by itself. It loads the others, and
// returns their keys for [shuffle.Writer.Combine].
func (c *Combiner) Start(b *column.Batch, keys *rowcode.Encoder) *shuffle.Batch {
	if c.paused && len(c.words) > lastingStates*c.width {
		c.startList()
	}
	if c.listed != nil {
		b = c.foldListed(b)
	}
	c.Load(b)
	return c.runs.collapse(keys.Encode(b))
}

// foldListed returns the rows that are left.
func (c *Combiner) foldListed(b *column.Batch) *column.Batch {
	states, unlisted, useful := c.listed.Find(b)
	if !useful || c.listed.RegisterBytes() > c.share/16 || c.HeapSize() > c.buffer.account.Share()/8 {
		c.listed, c.bypassed = nil, 0
		return b
	}
	if len(unlisted) < b.Len {
		step := fewRows
		if len(c.rows) > cachedBytes {
			step = 256 // as many as the cache can be asked for
		}
		c.Load(b)
		for first := 0; first < b.Len; first += step {
			some := states[first:min(first+step, b.Len)]
			c.prefetch(some)
			c.update(first, some)
		}
		c.bypassed += b.Len - len(unlisted)
		b = c.selection.Of(b, unlisted)
	}
	return b
}

// cachedBytes is the size up to which states are likely to be in the cache.
const cachedBytes = 256 << 10

func (c *Combiner) prefetch(states []uint32) {
	if len(c.rows) <= cachedBytes || c.plan.words == 0 {
		return
	}
	c.offsets = reuse.Slice(c.offsets, len(states))
	for i, state := range states {
		c.offsets[i] = 8 * state
	}
	const cacheLine = 64
	for at := 0; at < 8*c.plan.words; at += cacheLine {
		memory.Prefetch(c.rows[at:], c.offsets)
	}
}

// Fold implements [shuffle.Combiner].
func (c *Combiner) Fold(first int, states shuffle.States) {
	rows, width, starts := states.Rows()
	c.use(rows, width)
	first, starts = c.runs.expand(first, starts)
	if c.update(first, starts); c.listed != nil {
		c.listed.Add(first, starts)
	}
}

// AppendAll fills values, which is empty, with the encoding of each state.
func (c *Combiner) AppendAll(values *shuffle.Batch, states shuffle.States) {
	rows, width, starts := states.Rows()
	c.use(rows, width)
	c.encodeAll(values, starts)
}

// Reset implements [shuffle.Combiner].
func (c *Combiner) Reset() {
	c.States.Reset()
	c.listed, c.paused, c.bypassed = nil, c.paused || c.listed != nil, 0
}

// Bypassed returns how many rows were folded without the table since the last Reset.
func (c *Combiner) Bypassed() int { return c.bypassed }

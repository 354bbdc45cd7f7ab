package rdd

import (
	"reflect"
	"slices"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/shuffle"
)

// largestInline is the size of the largest state that the table holds itself.
const largestInline = 64

// A combiner batches one task's pairs, and folds their values into the states
// of the shuffle's table. It implements [shuffle.Combiner].
type combiner[K, V, C any] struct {
	codecs[K, C]
	task     *Task
	operator *node
	writer   *shuffle.Writer
	create   func(V) C
	add      func(C, V) C
	failure  error

	key        K
	keyBatch   shuffle.Batch
	flatKeys   []K // if they have no pointers, they are encoded all at once
	pending    []V
	batchLimit int
	measure    *codec.ValueCodec[V] // if values have memory of their own
	batchHeap  int

	inline  bool // whether a state is the C itself, rather than an index in held
	held    pile[C]
	folded  []C     // inline states on their way out
	found   []*C    // the held states of a batch
	targets []*byte // and what those point to

	heap         heapEstimate // of what the held states refer to
	sharedBefore int64
}

func newCombiner[K, V, C any](t *Task, operator *node, w *shuffle.Writer, codecs codecs[K, C], create func(V) C, add func(C, V) C) *combiner[K, V, C] {
	c := &combiner[K, V, C]{codecs: codecs, task: t, operator: operator, writer: w, create: create, add: add, held: newPile[C](), batchLimit: batchRecords}
	c.inline = codecs.values.Flat() && reflect.TypeFor[C]().Size() <= largestInline
	if values, err := codec.Value[V](); err != nil {
		c.batchLimit = 1 // it may be a group, which cannot wait
	} else if !values.Weightless() {
		c.measure = values
	}
	c.sharedBefore = t.shared()
	return c
}

// receiver returns the function that takes the pairs. The commonest kinds have
// one of their own, since this is the innermost loop of many jobs.
func (c *combiner[K, V, C]) receiver() func(Pair[K, V]) bool {
	general := func(pair Pair[K, V]) bool {
		c.key, c.pending = pair.Key, append(c.pending, pair.Value)
		return c.push()
	}
	switch keysWait := canWait(reflect.TypeFor[K]()); {
	case c.batchLimit == 1 || c.measure != nil && !keysWait:
		return general
	case c.measure != nil:
		return func(pair Pair[K, V]) bool {
			c.flatKeys, c.pending = append(c.flatKeys, pair.Key), append(c.pending, pair.Value)
			c.batchHeap += c.measure.HeapSize(&c.pending[len(c.pending)-1])
			return len(c.pending) < batchRecords && c.batchHeap < batchBytes || c.flush()
		}
	case keysWait:
		return func(pair Pair[K, V]) bool {
			c.flatKeys = append(c.flatKeys, pair.Key)
			c.pending = append(c.pending, pair.Value)
			return len(c.pending) < batchRecords || c.flush()
		}
	}
	batch := &c.keyBatch
	if text, ok := any(func(pair Pair[string, V]) bool {
		start, end := len(batch.Data), len(batch.Data)+len(pair.Key)
		if end > cap(batch.Data) {
			batch.Data = slices.Grow(batch.Data, len(pair.Key))
		}
		batch.Data = batch.Data[:end] // unlike an append, this stores no pointer
		batch.Bounds = append(batch.Bounds, uint32(start), uint32(end))
		c.pending = append(c.pending, pair.Value)
		copy(batch.Data[start:], pair.Key) // which is its encoding
		return len(c.pending) < batchRecords && len(batch.Data) < batchBytes || c.flush()
	}).(func(Pair[K, V]) bool); ok {
		return text
	}
	return general
}

// push adds c.key to the batch, for the last value that is pending.
func (c *combiner[K, V, C]) push() bool {
	c.keyBatch.Extend(c.keys.Append(c.keyBatch.Data, &c.key))
	if c.measure != nil {
		c.batchHeap += c.measure.HeapSize(&c.pending[len(c.pending)-1])
	}
	return len(c.pending) < c.batchLimit && len(c.keyBatch.Data)+c.batchHeap < batchBytes || c.flush()
}

// flush folds the batch, and reports whether it could.
func (c *combiner[K, V, C]) flush() bool {
	if c.failure == nil {
		c.task.operator = c.operator
		c.keyBatch.Data, c.keyBatch.Bounds = c.keys.AppendAll(c.keyBatch.Data, c.keyBatch.Bounds, c.flatKeys)
		c.failure = c.writer.Combine(&c.keyBatch, c)
	}
	c.keyBatch.Reset()
	c.flatKeys, c.pending, c.batchHeap = c.flatKeys[:0], c.pending[:0], 0
	return c.failure == nil
}

func (c *combiner[K, V, C]) Fold(first int, states shuffle.States) {
	values := c.pending[first : first+states.Len()]
	if c.inline {
		for i, value := range values {
			word, fresh := states.At(i)
			if sum := memory.InWord[C](word); fresh {
				*sum = c.create(value)
			} else {
				*sum = c.add(*sum, value)
			}
		}
		return
	}
	for i, sum := range c.findHeld(&states) {
		if _, fresh := states.At(i); fresh {
			*sum = c.create(values[i])
		} else {
			*sum = c.add(*sum, values[i])
		}
	}
	if !c.values.Weightless() {
		c.heap.add(len(values), c.batchHeap, c.measureHeld)
	}
}

// findHeld returns the held states, and asks for them so that their cache misses overlap.
func (c *combiner[K, V, C]) findHeld(states *shuffle.States) []*C {
	c.found = reuse.Slice(c.found, states.Len())
	for i := range c.found {
		word, fresh := states.At(i)
		if fresh {
			*word = uint64(c.held.add())
		}
		c.found[i] = c.held.at(int(*word))
	}
	memory.PrefetchEach(c.found)
	return c.found
}

func (c *combiner[K, V, C]) measureHeld() (bytes int64) {
	for i := range c.held.len {
		bytes += int64(c.values.HeapSize(c.held.at(i)))
	}
	return bytes
}

func (c *combiner[K, V, C]) StateWords() int {
	if !c.inline {
		return 1
	}
	return max(1, int(reflect.TypeFor[C]().Size()+7)/8)
}

func (c *combiner[K, V, C]) Bypassed() int { return 0 }

func (c *combiner[K, V, C]) AppendAll(values *shuffle.Batch, states shuffle.States) {
	if !c.inline {
		c.appendHeld(values, &states)
		return
	}
	c.folded = c.folded[:0]
	for i := range states.Len() {
		word, _ := states.At(i)
		c.folded = append(c.folded, *memory.InWord[C](word))
	}
	values.Data, values.Bounds = c.values.AppendAll(values.Data, values.Bounds, nil, c.folded)
}

// appendHeld encodes states that are held. They leave in another order than they came
// in, so they and what they point to are asked for first.
func (c *combiner[K, V, C]) appendHeld(values *shuffle.Batch, states *shuffle.States) {
	c.found = reuse.Slice(c.found, states.Len())
	for i := range c.found {
		word, _ := states.At(i)
		c.found[i] = c.held.at(int(*word))
	}
	memory.PrefetchEach(c.found)
	c.targets = c.values.Targets(c.targets[:0], c.found)
	memory.PrefetchEach(c.targets)
	clear(c.targets)
	for _, state := range c.found {
		values.Extend(c.values.Append(values.Data, state))
	}
}

// Append encodes a state that is held.
func (c *combiner[K, V, C]) Append(dst []byte, state uint64) []byte {
	return c.values.Append(dst, c.held.at(int(state)))
}

func (c *combiner[K, V, C]) HeapSize() int64 {
	size := c.heap.bytes + int64(c.held.len)*int64(reflect.TypeFor[C]().Size())
	if !c.values.Weightless() {
		size += min(c.task.shared()-c.sharedBefore, int64(c.held.len)*2*chunkBytes)
	}
	return size
}

func (c *combiner[K, V, C]) Reset() {
	c.held.reset()
	c.heap, c.sharedBefore = heapEstimate{}, c.task.shared()
}

// A heapEstimate follows the size of states that grow as only a user's function
// knows. Measuring walks them all, so it is done when the estimate or the number
// of records has grown by half. In between, they are taken to grow as they have
// so far, or by the size of the values if that is more.
type heapEstimate struct {
	bytes, records                 int64
	measuredBytes, measuredRecords int64
}

func (h *heapEstimate) add(records, valueBytes int, measure func() int64) {
	h.records += int64(records)
	h.bytes += max(int64(valueBytes), h.measuredBytes*int64(records)/max(h.measuredRecords, 1))
	if 2*h.records > 3*h.measuredRecords || 2*h.bytes > 3*h.measuredBytes+1<<20 {
		h.bytes = measure()
		h.measuredBytes, h.measuredRecords = h.bytes, h.records
	}
}

package rdd

import (
	"cmp"
	"reflect"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/shuffle"
)

// ReduceByKey folds the values of each key into one with f, which must be
// associative. It need not be commutative.
func ReduceByKey[K, V any](d *Dataset[Pair[K, V]], f func(V, V) V, opts ...Option) *Dataset[Pair[K, V]] {
	return combineAs("ReduceByKey", d, func(v V) V { return v }, f, f, opts)
}

// AggregateByKey folds runs of each key's values into a new zero with add, and
// then those results into one with merge.
func AggregateByKey[K, V, C any](d *Dataset[Pair[K, V]], zero func() C, add func(C, V) C, merge func(C, C) C, opts ...Option) *Dataset[Pair[K, C]] {
	return combineAs("AggregateByKey", d, func(v V) C { return add(zero(), v) }, add, merge, opts)
}

// CombineByKey is like [AggregateByKey], but create starts each run from its
// first value.
func CombineByKey[K, V, C any](d *Dataset[Pair[K, V]], create func(V) C, add func(C, V) C, merge func(C, C) C, opts ...Option) *Dataset[Pair[K, C]] {
	return combineAs("CombineByKey", d, create, add, merge, opts)
}

// Distinct keeps one of each record. Records are compared as keys are.
func Distinct[T any](d *Dataset[T], opts ...Option) *Dataset[T] {
	first := func(a, _ struct{}) struct{} { return a }
	return mapAs("Distinct", combineAs("Distinct", asKeys("Distinct", d), func(v struct{}) struct{} { return v }, first, first, opts),
		func(p Pair[T, struct{}]) T { return p.Key })
}

func asKeys[T any](op string, d *Dataset[T]) *Dataset[Pair[T, struct{}]] {
	return mapAs(op, d, func(record T) Pair[T, struct{}] { return Pair[T, struct{}]{Key: record} })
}

func combineAs[K, V, C any](op string, d *Dataset[Pair[K, V]], create func(V) C, add func(C, V) C, merge func(C, C) C, opts []Option) *Dataset[Pair[K, C]] {
	o, codecs := parseOptions(opts, plainOptions), codecsFor[K, C]()
	x := &exchange{wanted: Partitioner{partitions: o.partitions}, mayAdopt: true, keepsKeys: true}
	x.inputs = []input{{parent: d.node, write: func(t *Task, partition int, w *shuffle.Writer) error {
		c := newCombiner(t, x.node, w, codecs, create, add)
		err := d.each(t, partition, c.push)
		if err == nil {
			c.flush()
		}
		return cmp.Or(c.failure, err)
	}}}
	out := newWide(op, x, func(t *Task, r *shuffle.Reader, yield func(Pair[K, C]) bool) error {
		decode := codecs.decoder(t)
		for groups := r.Groups(); groups.NextKey() && groups.NextValue(); {
			t.operator = x.node
			sum := decode.value(groups.Value())
			for groups.NextValue() {
				sum = merge(sum, decode.value(groups.Value()))
			}
			if r.Err() != nil || !yield(Pair[K, C]{decode.key(groups.Key()), sum}) {
				break
			}
		}
		return nil
	})
	out.refuse(cmp.Or(o.mistake, codecs.err))
	return out
}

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
	pending    []V
	batchLimit int
	measure    *codec.ValueCodec[V] // if values have memory of their own
	batchHeap  int

	inline bool // whether a state is the C itself, rather than an index in held
	held   []C
	word   uint64

	// An upper bound on what the held states refer to, which is cheaper to keep
	// than they are to measure: all that was folded in, and the chunks it shares.
	heap, sharedBefore int64
}

func newCombiner[K, V, C any](t *Task, operator *node, w *shuffle.Writer, codecs codecs[K, C], create func(V) C, add func(C, V) C) *combiner[K, V, C] {
	c := &combiner[K, V, C]{codecs: codecs, task: t, operator: operator, writer: w, create: create, add: add, batchLimit: batchRecords}
	c.inline = codecs.values.Flat() && reflect.TypeFor[C]().Size() <= 8
	if values, err := codec.Value[V](); err != nil {
		c.batchLimit = 1 // it may be a group, which cannot wait
	} else if !values.Flat() {
		c.measure = values
	}
	c.sharedBefore = t.shared()
	return c
}

func (c *combiner[K, V, C]) push(pair Pair[K, V]) bool {
	c.key = pair.Key
	c.keyBatch.Extend(c.keys.Append(c.keyBatch.Data, &c.key))
	c.pending = append(c.pending, pair.Value)
	if c.measure != nil {
		c.batchHeap += c.measure.HeapSize(&c.pending[len(c.pending)-1])
	}
	if len(c.pending) < c.batchLimit && len(c.keyBatch.Data)+c.batchHeap < batchBytes {
		return true
	}
	c.flush()
	return c.failure == nil
}

func (c *combiner[K, V, C]) flush() {
	if c.failure == nil {
		c.task.operator = c.operator
		c.failure = c.writer.Combine(&c.keyBatch, c)
	}
	c.keyBatch.Reset()
	c.pending, c.batchHeap = c.pending[:0], 0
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
	flat := c.values.Flat()
	for i, value := range values {
		word, fresh := states.At(i)
		if !fresh {
			c.held[*word] = c.add(c.held[*word], value)
			continue
		}
		*word = uint64(len(c.held))
		if c.held = append(c.held, c.create(value)); !flat {
			c.heap += int64(c.values.HeapSize(&c.held[*word]))
		}
	}
	if !flat {
		c.heap += int64(c.batchHeap) + 2*int64(len(values))*int64(reflect.TypeFor[V]().Size())
	}
}

func (c *combiner[K, V, C]) Append(dst []byte, state uint64) []byte {
	if c.inline {
		c.word = state
		return c.values.Append(dst, memory.InWord[C](&c.word))
	}
	return c.values.Append(dst, &c.held[state])
}

func (c *combiner[K, V, C]) HeapSize() int64 {
	size := c.heap + int64(len(c.held))*int64(reflect.TypeFor[C]().Size())
	if !c.values.Flat() {
		size += min(c.task.shared()-c.sharedBefore, int64(len(c.held))*2*chunkBytes)
	}
	return size
}

func (c *combiner[K, V, C]) Reset() {
	clear(c.held)
	c.held, c.heap, c.sharedBefore = c.held[:0], 0, c.task.shared()
}

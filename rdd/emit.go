package rdd

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A batch goes to the shuffle when it has this many records or bytes.
const (
	batchRecords = 256
	batchBytes   = 64 << 10
)

// canWait reports whether a batch of a type may be held, to be encoded all at once.
func canWait(t reflect.Type) bool { return codec.IsFlat(t) && t.Size() <= batchBytes/batchRecords }

// codecs encodes the keys and values of pairs.
type codecs[K, V any] struct {
	keys   *codec.KeyCodec[K]
	values *codec.ValueCodec[V]
	err    error
}

func codecsFor[K, V any]() codecs[K, V] {
	keys, keyErr := codec.Key[K]()
	values, valueErr := codec.Value[V]()
	return codecs[K, V]{keys, values, cmp.Or(keyErr, valueErr)}
}

// An encoding says how pairs become the records of a shuffle.
type encoding[K, V any] struct {
	codecs[K, V]

	// side, if set, goes before each value.
	side []byte

	// sortKey, if set, makes a task's function that encodes keys in its own way.
	sortKey func() func(dst []byte, p *Pair[K, V]) []byte
}

// pairsOf returns the input that writes the pairs of d to x.
func pairsOf[K, V any](x *exchange, d *Dataset[Pair[K, V]], e encoding[K, V]) input {
	return input{parent: d.node, write: func(t *Task, partition int, w *shuffle.Writer) error {
		out := &emitter[K, V]{encoding: e, task: t, exchange: x, writer: w}
		out.assign = x.layout.assign
		if e.sortKey != nil {
			out.appendKey = e.sortKey()
		}
		err := d.each(t, partition, out.receiver())
		if err == nil {
			out.flush()
		}
		return cmp.Or(out.failure, err)
	}}
}

// An emitter fills batches with one task's pairs.
type emitter[K, V any] struct {
	encoding[K, V]
	task      *Task
	exchange  *exchange
	writer    *shuffle.Writer
	assign    func(key any) int
	appendKey func([]byte, *Pair[K, V]) []byte

	// Pairs that wait to be encoded, if they can.
	flatKeys   []K
	flatValues []V
	waiting    int

	pair                 Pair[K, V]
	keyBatch, valueBatch shuffle.Batch
	partitions           []uint32
	failure              error
}

// receiver returns the function that takes the pairs.
func (e *emitter[K, V]) receiver() func(Pair[K, V]) bool {
	if e.assign != nil || e.appendKey != nil || !canWait(reflect.TypeFor[Pair[K, V]]()) {
		return func(pair Pair[K, V]) bool {
			e.pair = pair
			return e.add()
		}
	}
	e.flatKeys, e.flatValues = make([]K, batchRecords), make([]V, batchRecords)
	return func(pair Pair[K, V]) bool {
		e.flatKeys[e.waiting], e.flatValues[e.waiting] = pair.Key, pair.Value
		e.waiting++
		return e.waiting < batchRecords || e.flush()
	}
}

// add encodes e.pair.
func (e *emitter[K, V]) add() bool {
	e.task.operator = e.exchange.node
	if e.appendKey != nil {
		e.keyBatch.Extend(e.appendKey(e.keyBatch.Data, &e.pair))
	} else {
		e.keyBatch.Extend(e.keys.Append(e.keyBatch.Data, &e.pair.Key))
	}
	e.valueBatch.Extend(e.values.Append(append(e.valueBatch.Data, e.side...), &e.pair.Value))
	if e.assign != nil {
		partition, count := e.assign(&e.pair.Key), e.exchange.layout.partitions
		if partition < 0 || partition >= count {
			err := fmt.Errorf("the partitioner put the key %v in partition %d, but there are only %d", e.pair.Key, partition, count)
			e.failure = Permanent(e.task.blame(e.exchange.node, err))
			return false
		}
		e.partitions = append(e.partitions, uint32(partition))
	}
	return e.keyBatch.Len() < batchRecords && len(e.keyBatch.Data)+len(e.valueBatch.Data) < batchBytes || e.flush()
}

// flush writes the batch, and reports whether it could.
func (e *emitter[K, V]) flush() bool {
	if keys, values := &e.keyBatch, &e.valueBatch; e.failure == nil {
		e.task.operator = e.exchange.node
		keys.Data, keys.Bounds = e.keys.AppendAll(keys.Data, keys.Bounds, e.flatKeys[:e.waiting])
		values.Data, values.Bounds = e.values.AppendAll(values.Data, values.Bounds, e.side, e.flatValues[:e.waiting])
		e.failure = e.writer.WriteTo(e.partitions, keys, values)
	}
	e.keyBatch.Reset()
	e.valueBatch.Reset()
	e.partitions, e.waiting = e.partitions[:0], 0
	return e.failure == nil
}

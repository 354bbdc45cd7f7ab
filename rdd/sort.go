package rdd

import (
	"cmp"
	"errors"

	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// PartitionBy moves each pair to the partition that p gives its key. Within a
// partition, equal keys are together and in input order.
func PartitionBy[K, V any](d *Dataset[Pair[K, V]], p *Partitioner) *Dataset[Pair[K, V]] {
	if p == nil {
		out := newDataset[Pair[K, V]](d.session, "PartitionBy", d.node)
		out.refuse(errors.New("the partitioner is nil"))
		return out
	}
	x := &exchange{wanted: *p, keepsKeys: true}
	if p.kind == byCustom {
		x.custom = p
	}
	out := movePairs("PartitionBy", x, d, false)
	out.refuse(p.suits(new(K)))
	return out
}

// SortByKey sorts pairs by key, across all partitions. It is stable.
func SortByKey[K, V any](d *Dataset[Pair[K, V]], opts ...Option) *Dataset[Pair[K, V]] {
	return sortAs("SortByKey", d, opts)
}

// SortBy sorts records by the key that f gives them, across all partitions. It
// is stable. To sort by several fields, return a struct of them.
func SortBy[T, K any](d *Dataset[T], f func(T) K, opts ...Option) *Dataset[T] {
	if texts, ok := any(d).(*Dataset[string]); ok {
		if f, ok := any(f).(func(string) string); ok {
			return any(sortTexts(texts, f, opts)).(*Dataset[T])
		}
	}
	return mapAs("SortBy", sortAs("SortBy", keyAs("SortBy", d, f), opts), func(p Pair[K, T]) T { return p.Value })
}

// sortTexts is SortBy for strings, which are often their own keys. Such a one is shuffled once.
func sortTexts(d *Dataset[string], f func(string) string, opts []Option) *Dataset[string] {
	type keyed = Pair[string, Optional[string]]
	pairs := mapAs("SortBy", d, func(text string) keyed {
		if key := f(text); key != text {
			return keyed{key, Optional[string]{text, true}}
		}
		return keyed{Key: text}
	})
	return mapAs("SortBy", sortAs("SortBy", pairs, opts), func(p keyed) string {
		if p.Value.OK {
			return p.Value.Value
		}
		return p.Key
	})
}

func sortAs[K, V any](op string, d *Dataset[Pair[K, V]], opts []Option) *Dataset[Pair[K, V]] {
	o := parseOptions(opts, sortOptions)
	// Falling ranges are of no use to other operators, whose keys rise.
	x := &exchange{wanted: Partitioner{kind: byRange, partitions: o.partitions}, keepsKeys: !o.descending}
	out := movePairs(op, x, d, o.descending)
	out.refuse(o.mistake)
	return out
}

// movePairs sends pairs through an exchange unchanged.
func movePairs[K, V any](op string, x *exchange, d *Dataset[Pair[K, V]], descending bool) *Dataset[Pair[K, V]] {
	e := encoding[K, V]{codecs: codecsFor[K, V]()}
	if descending {
		e.sortKey = func() func([]byte, *Pair[K, V]) []byte {
			return func(dst []byte, p *Pair[K, V]) []byte {
				encoded := e.keys.AppendDelimited(dst, &p.Key)
				sortpartition.Invert(encoded[len(dst):])
				return encoded
			}
		}
	}
	x.inputs = []input{pairsOf(x, d, e)}
	out := newWide(op, x, func(t *Task, r *shuffle.Reader, yield func(Pair[K, V]) bool) error {
		decode := e.decoder(t)
		var rising []byte
		for keys, encoded := range r.Batches(batchRecords) {
			var values []V
			if e.values.Immutable() {
				values = decode.all(*encoded, 0)
			}
			for i := range keys.Len() {
				value := &decode.v
				if t.operator = x.node; values != nil {
					value = &values[i]
				} else {
					e.values.Decode(encoded.At(i), value, &t.arena)
				}
				if descending {
					rising = append(rising[:0], keys.At(i)...)
					sortpartition.Invert(rising)
					e.keys.DecodeDelimited(rising, &decode.k, &t.arena)
				} else {
					e.keys.Decode(keys.At(i), &decode.k, &t.arena)
				}
				if !t.alive() || !yield(Pair[K, V]{decode.k, *value}) {
					return nil
				}
			}
		}
		return nil
	})
	out.refuse(e.err)
	return out
}

// Repartition cuts the records into n partitions whose counts differ by at most
// one, and keeps their order.
func Repartition[T any](d *Dataset[T], n int) *Dataset[T] {
	e := encoding[struct{}, T]{codecs: codecsFor[struct{}, T]()}
	x := &exchange{wanted: Partitioner{partitions: n}, sequence: true}
	x.inputs = []input{pairsOf(x, mapAs("Repartition", d, func(record T) Pair[struct{}, T] { return Pair[struct{}, T]{Value: record} }), e)}
	out := newWide[T]("Repartition", x, nil)
	out.compute = func(t *Task, partition int, yield func(T) bool) error {
		return x.read(t, partition, func(r *shuffle.Reader, outputs []*shuffle.Output) error {
			var total int64
			for _, output := range outputs {
				total += output.Records()
			}
			start, end := total*int64(partition)/int64(n), total*int64(partition+1)/int64(n)
			r.Skip(start)
			for decode, more := e.decoder(t), true; more && start < end && t.alive() && r.Next(); start++ {
				more = yield(decode.value(r.Value()))
			}
			return nil
		})
	}
	out.refuse(cmp.Or(checkPartitions(n), e.err))
	return out
}

package rdd

import (
	"cmp"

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
	x.inputs = []input{{parent: d.node, combines: true, write: func(t *Task, task int, w *shuffle.Writer) error {
		c := newCombiner(t, x.node, w, codecs, create, add)
		for _, partition := range x.inputs[0].partitionsOf(task) {
			if err := d.each(t, partition, c.receiver()); err != nil || !c.flush() {
				return cmp.Or(c.failure, err)
			}
		}
		return nil
	}}}
	out := newWide(op, x, func(t *Task, r *shuffle.Reader, yield func(Pair[K, C]) bool) error {
		decode := codecs.decoder(t)
		mergeAll := func(key K, parts []C) bool {
			t.operator = x.node
			sum := parts[0]
			for i := 1; i < len(parts); i++ {
				sum = merge(sum, parts[i])
			}
			return yield(Pair[K, C]{key, sum}) && t.alive()
		}
		for groups := r.Groups(); t.alive() && groups.NextKey() && groups.NextValue(); {
			t.operator = x.node
			sum := decode.value(groups.Value())
			for groups.NextValue() {
				sum = merge(sum, decode.value(groups.Value()))
			}
			if r.Err() != nil || !yield(Pair[K, C]{decode.key(groups.Key()), sum}) || !decode.eachWhole(groups, mergeAll) {
				break
			}
		}
		return r.Err()
	})
	out.refuse(cmp.Or(o.mistake, codecs.err))
	return out
}

package rdd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
)

// Map applies f to each record.
func Map[T, U any](d *Dataset[T], f func(T) U) *Dataset[U] { return mapAs("Map", d, f) }

func mapAs[T, U any](op string, d *Dataset[T], f func(T) U) *Dataset[U] {
	out := newDataset[U](d.session, op, d.node)
	out.compute = func(t *Task, partition int, yield func(U) bool) error {
		state, n := t.taskState, out.node
		return d.each(t, partition, func(record T) bool {
			state.operator = n
			return yield(f(record))
		})
	}
	return out
}

// MapErr applies f to each record. An error fails the task; see [Permanent].
func MapErr[T, U any](d *Dataset[T], f func(T) (U, error)) *Dataset[U] {
	out := newDataset[U](d.session, "MapErr", d.node)
	out.compute = func(t *Task, partition int, yield func(U) bool) error {
		var failure error
		err := d.each(t, partition, func(record T) bool {
			t.operator = out.node
			mapped, err := f(record)
			if err != nil {
				failure = t.blame(out.node, err)
				return false
			}
			return yield(mapped)
		})
		return cmp.Or(failure, err)
	}
	return out
}

// MapToPair makes a key and a value of each record.
func MapToPair[T, K, V any](d *Dataset[T], f func(T) (K, V)) *Dataset[Pair[K, V]] {
	out := newDataset[Pair[K, V]](d.session, "MapToPair", d.node)
	out.compute = func(t *Task, partition int, yield func(Pair[K, V]) bool) error {
		state, n := t.taskState, out.node
		return d.each(t, partition, func(record T) bool {
			state.operator = n
			key, value := f(record)
			return yield(Pair[K, V]{key, value})
		})
	}
	return out
}

// KeyBy pairs each record with the key that f gives it.
func KeyBy[T, K any](d *Dataset[T], f func(T) K) *Dataset[Pair[K, T]] { return keyAs("KeyBy", d, f) }

// keyAs is not built on mapAs, since each call that a struct passes through copies it.
func keyAs[T, K any](op string, d *Dataset[T], f func(T) K) *Dataset[Pair[K, T]] {
	out := newDataset[Pair[K, T]](d.session, op, d.node)
	out.compute = func(t *Task, partition int, yield func(Pair[K, T]) bool) error {
		state, n := t.taskState, out.node
		return d.each(t, partition, func(record T) bool {
			state.operator = n
			return yield(Pair[K, T]{f(record), record})
		})
	}
	return out
}

// Keys keeps the key of each pair.
func Keys[K, V any](d *Dataset[Pair[K, V]]) *Dataset[K] {
	return mapAs("Keys", d, func(p Pair[K, V]) K { return p.Key })
}

// Values keeps the value of each pair.
func Values[K, V any](d *Dataset[Pair[K, V]]) *Dataset[V] {
	out := mapAs("Values", d, func(p Pair[K, V]) V { return p.Value })
	out.lends = d.lends
	return out
}

// MapValues applies f to each value, and keeps the partitioner.
func MapValues[K, V, W any](d *Dataset[Pair[K, V]], f func(V) W) *Dataset[Pair[K, W]] {
	return keepsKeys(mapAs("MapValues", d, func(p Pair[K, V]) Pair[K, W] { return Pair[K, W]{p.Key, f(p.Value)} }))
}

// FlatMap replaces each record with those that f gives. For a slice, return
// [slices.Values] of it.
func FlatMap[T, U any](d *Dataset[T], f func(T) iter.Seq[U]) *Dataset[U] {
	out := newDataset[U](d.session, "FlatMap", d.node)
	out.compute = func(t *Task, partition int, yield func(U) bool) error {
		state, n := t.taskState, out.node
		return produce(t, n, yield, func(yield func(U) bool, more *bool) error {
			return d.each(t, partition, func(record T) bool {
				state.operator = n
				if records := f(record); records != nil {
					records(yield)
				}
				return *more
			})
		})
	}
	return out
}

// Filter keeps the records for which keep is true, and the partitioner.
func Filter[T any](d *Dataset[T], keep func(T) bool) *Dataset[T] {
	return filterAs("Filter", d, func(int) func(T) bool { return keep })
}

func filterAs[T any](op string, d *Dataset[T], test func(partition int) func(T) bool) *Dataset[T] {
	out := keepsKeys(newDataset[T](d.session, op, d.node))
	out.lends = d.lends
	out.compute = func(t *Task, partition int, yield func(T) bool) error {
		state, n, keep := t.taskState, out.node, test(partition)
		return d.each(t, partition, func(record T) bool {
			state.operator = n
			return !keep(record) || yield(record)
		})
	}
	return out
}

// Sample keeps each record with the given probability. The choice depends only
// on the seed and on the record's place in its partition.
func Sample[T any](d *Dataset[T], probability float64, seed uint64) *Dataset[T] {
	out := filterAs("Sample", d, func(partition int) func(T) bool {
		random := rand.New(rand.NewPCG(seed, uint64(partition)))
		return func(T) bool { return random.Float64() < probability }
	})
	if !(probability >= 0 && probability <= 1) {
		out.refuse(fmt.Errorf("the probability %v is not between 0 and 1", probability))
	}
	return out
}

// MapPartitions calls f once for each partition, to turn its records into those
// that f yields. It suits work with a set-up, such as opening a connection. f
// should return when yield gives false, and must not change what it has yielded.
//
// If reading the records fails, the loop over them does not end as if they were
// all there: f is unwound as by a panic, and its deferred calls run.
func MapPartitions[T, U any](d *Dataset[T], f func(t *Task, records iter.Seq[T], yield func(U) bool) error) *Dataset[U] {
	out := newDataset[U](d.session, "MapPartitions", d.node)
	out.compute = func(t *Task, partition int, yield func(U) bool) error {
		if !out.builtIn {
			defer t.readWhole()()
		}
		return produce(t, out.node, yield, func(yield func(U) bool, _ *bool) error {
			return consume(t, out.node, d, partition, func(t *Task, records iter.Seq[T]) error { return f(t, records, yield) })
		})
	}
	return out
}

var errRecounted = errors.New("its input has changed in size since it was counted, so indexes would repeat or be missing: Checkpoint the input first")

// ZipWithIndex pairs each record with its place in the dataset, from 0. To learn
// where each partition starts, it computes all but the last one extra time, and
// fails if one then has another number of records.
func ZipWithIndex[T any](d *Dataset[T]) *Dataset[Pair[T, int64]] {
	out := newDataset[Pair[T, int64]](d.session, "ZipWithIndex", d.node)
	out.lends = d.lends
	var starts []int64
	out.prepare.do = func(ctx context.Context) (err error) {
		starts, err = decide(out.node, func() ([]int64, error) {
			counts, err := gather(ctx, countJob(d.node).on(0, max(d.vertex.Partitions-1, 0)).uncounted())
			starts := make([]int64, len(counts)+1)
			for i, n := range counts {
				starts[i+1] = starts[i] + n
			}
			return starts, err
		})
		return err
	}
	out.compute = func(t *Task, partition int, yield func(Pair[T, int64]) bool) error {
		defer t.readWhole()()
		next, more := starts[partition], true
		err := d.each(t, partition, func(record T) bool {
			more = yield(Pair[T, int64]{record, next})
			next++
			return more
		})
		if err == nil && more && partition+1 < len(starts) && next != starts[partition+1] {
			return Permanent(t.blame(out.node, errRecounted))
		}
		return err
	}
	return out
}

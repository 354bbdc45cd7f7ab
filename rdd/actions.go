package rdd

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/codec"
)

// ErrEmpty is the error of [First] and [Reduce] on a dataset with no records.
var ErrEmpty = errors.New("the dataset is empty")

// NumPartitions returns the number of partitions. It lists files but reads none.
func NumPartitions[T any](ctx context.Context, d *Dataset[T]) (int, error) {
	if err := d.planned(ctx); err != nil {
		return 0, err
	}
	return d.vertex.Partitions, nil
}

// Count returns the number of records.
func Count[T any](ctx context.Context, d *Dataset[T]) (int64, error) {
	counts, err := run(ctx, countJob(d))
	if err != nil {
		return 0, err
	}
	var total int64
	for _, n := range counts {
		total += n
	}
	return total, nil
}

func countJob[T any](d *Dataset[T]) job[int64] {
	return job[int64]{node: d.node, request: request{Kind: toCount}, work: func(t *Task) (count int64, err error) {
		err = d.each(t, t.partition, func(T) bool {
			count++
			return true
		})
		return count, err
	}}
}

// CountByKey returns the number of records that have each key.
func CountByKey[K comparable, V any](ctx context.Context, d *Dataset[Pair[K, V]]) (map[K]int64, error) {
	counted, err := keyCounter[K, V]().call(d.session, d)
	if err != nil {
		return nil, err
	}
	pairs, err := Collect(ctx, counted)
	if err != nil {
		return nil, err
	}
	counts := make(map[K]int64, len(pairs))
	for _, p := range pairs {
		counts[p.Key] = p.Value
	}
	return counts, nil
}

func keyCounter[K, V any]() *builder[*Dataset[Pair[K, V]], *Dataset[Pair[K, int64]]] {
	return ownBuilder[Pair[K, V]]("CountByKey", func(_ *Session, d *Dataset[Pair[K, V]]) *Dataset[Pair[K, int64]] {
		add := func(a, b int64) int64 { return a + b }
		return combineAs("CountByKey", d, func(V) int64 { return 1 }, func(n int64, _ V) int64 { return n + 1 }, add, nil)
	})
}

// Collect returns all records, which must fit in memory. See also [All].
func Collect[T any](ctx context.Context, d *Dataset[T]) ([]T, error) {
	parts, err := run(ctx, collectJob("Collect", d, -1))
	if err != nil {
		return nil, err
	}
	return slices.Concat(parts...), nil
}

// Take returns the first n records, and computes no more than it must.
func Take[T any](ctx context.Context, d *Dataset[T], n int) ([]T, error) {
	return act(ctx, d.node, func(ctx context.Context) (taken []T, _ error) {
		changed := d.watch()
		// One partition is often enough. If not, look at ever more of them.
		for start, width := 0, 1; len(taken) < n && start < d.vertex.Partitions; {
			j := collectJob("Take", d, n-len(taken)).on(start, min(start+width, d.vertex.Partitions))
			if j.node.mistake != nil {
				return nil, j.node.mistake
			}
			parts, err := gather(ctx, j)
			if err != nil {
				return nil, err
			}
			if changed() && start > 0 {
				taken, start = nil, 0
				continue
			}
			for _, part := range parts {
				taken = append(taken, part[:min(len(part), n-len(taken))]...)
			}
			start, width = start+width, 4*width
		}
		return taken, nil
	})
}

// First returns the first record, or [ErrEmpty].
func First[T any](ctx context.Context, d *Dataset[T]) (first T, err error) {
	taken, err := Take(ctx, d, 1)
	if err != nil {
		return first, err
	} else if len(taken) == 0 {
		return first, ErrEmpty
	}
	return taken[0], nil
}

// collectJob gives at most limit records of each partition, or all if it is negative.
func collectJob[T any](op string, d *Dataset[T], limit int) job[[]T] {
	return job[[]T]{node: sending(op, d), request: request{Kind: toCollect, Number: limit}, work: func(t *Task) (records []T, err error) {
		detach := detacher[T](t)
		err = d.each(t, t.partition, func(record T) bool {
			records = append(records, detach(record))
			return len(records) != limit
		})
		return records, err
	}}
}

// keeping returns d's node for an action that keeps records, or one with a
// mistake if they cannot be kept.
func keeping[T any](op string, d *Dataset[T]) *node {
	if !d.lends {
		return d.node
	}
	n := forAction(op, d)
	n.refuse(errors.New("a group lasts only for the call that gets it: map it first, for example with slices.Collect"))
	return n
}

// sending is like keeping, for records that may have to come from workers.
func sending[T any](op string, d *Dataset[T]) *node {
	if _, err := codec.Value[T](); err != nil && !d.lends && d.session.cluster != nil {
		n := forAction(op, d)
		n.refuse(err)
		return n
	}
	return keeping(op, d)
}

// detacher returns a function that copies a record out of the chunks that it
// shares with others, so that keeping a few records does not keep them all.
func detacher[T any](t *Task) func(T) T {
	values, err := codec.Value[T]()
	if err != nil || values.Flat() {
		return func(record T) T { return record }
	}
	var (
		original, copied T
		encoded          []byte
		arena            codec.Arena
	)
	return func(record T) T {
		if t.shared() == 0 {
			return record
		}
		original, copied = record, *new(T)
		encoded = values.Append(encoded[:0], &original)
		values.Decode(encoded, &copied, &arena)
		return copied
	}
}

// ForEachPartition calls f once for each partition, and again if that fails. As
// in [MapPartitions], a failed read never looks like the end of the records.
//
// If a shuffle output is lost, f may be called again for every partition, and the
// last calls together have each record once. With workers, f runs on the driver:
// see [Aggregate].
func ForEachPartition[T any](ctx context.Context, d *Dataset[T], f func(t *Task, records iter.Seq[T]) error) error {
	n := forAction("ForEachPartition", d)
	_, err := runClosure(ctx, n, d, func(t *Task, d *Dataset[T]) (struct{}, error) {
		return struct{}{}, consume(t, n, d, t.partition, f)
	})
	return err
}

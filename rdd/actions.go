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
	counts, err := run(ctx, countJob(d.node))
	if err != nil {
		return 0, err
	}
	var total int64
	for _, n := range counts {
		total += n
	}
	return total, nil
}

func countJob(d *node) job[int64] {
	return job[int64]{node: d, request: request{Kind: toCount}, work: func(t *Task) (count int64, err error) {
		_, err = d.dataset.cursor().walk(t, d, t.partition, func() bool {
			count++
			return true
		})
		return count, err
	}}
}

// CountByKey returns the number of records that have each key.
func CountByKey[K comparable, V any](ctx context.Context, d *Dataset[Pair[K, V]]) (map[K]int64, error) {
	counted, err := keyCounter().call(d.session, &nodeHandle{d.node})
	if err != nil {
		return nil, err
	}
	pairs, err := Collect(ctx, counted)
	if err != nil {
		return nil, err
	}
	keys, err := codec.Key[K]()
	if err != nil {
		return nil, err
	}
	var key K
	var arena codec.Arena
	counts := make(map[K]int64, len(pairs))
	for _, p := range pairs {
		keys.Decode(p.Key, &key, &arena)
		counts[key] = p.Value
	}
	return counts, nil
}

// keyCounter counts pairs by their keys' encodings. Those are their own encodings
// in turn, and so are partitioned as the keys are.
func keyCounter() *builder[*nodeHandle, *Dataset[Pair[[]byte, int64]]] {
	return ownBuilder("CountByKey", func(s *Session, d *nodeHandle) *Dataset[Pair[[]byte, int64]] {
		open := func() (cursor, func([]byte) []byte, error) {
			pairs := d.node.dataset.cursor()
			key, _, _ := splitPair(pairs.record)
			appendKey, err := codec.KeyAt(key)
			return pairs, appendKey, err
		}
		ones := keepsKeys(newDataset[Pair[[]byte, int64]](s, "CountByKey", d.node))
		_, _, err := open()
		ones.refuse(err)
		ones.compute = func(t *Task, partition int, yield func(Pair[[]byte, int64]) bool) error {
			pairs, appendKey, _ := open()
			var key []byte // a combiner copies it at once
			_, err := pairs.walk(t, ones.node, partition, func() bool {
				key = appendKey(key[:0])
				return yield(Pair[[]byte, int64]{key, 1})
			})
			return err
		}
		add := func(a, b int64) int64 { return a + b }
		return combineAs("CountByKey", ones, func(n int64) int64 { return n }, add, add, nil)
	})
}

// Collect returns all records, which must fit in memory. See also [All].
func Collect[T any](ctx context.Context, d *Dataset[T]) ([]T, error) {
	parts, err := run(ctx, collectJob("Collect", d, -1))
	if err != nil {
		return nil, err
	}
	return slices.Concat(slices.Concat(parts...)...), nil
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
			for _, page := range slices.Concat(parts...) {
				taken = append(taken, page[:min(len(page), n-len(taken))]...)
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

// collectJob gives at most limit records of each partition, or all if it is negative. They
// come in pages, since one slice would be copied five times over as it grew.
func collectJob[T any](op string, d *Dataset[T], limit int) job[[][]T] {
	return job[[][]T]{node: sending(op, d), request: request{Kind: toCollect, Number: limit}, work: func(t *Task) ([][]T, error) {
		detach, records := detacher[T](t), newPile[T]()
		err := d.each(t, t.partition, func(record T) bool {
			*records.at(records.add()) = detach(record)
			return records.len != limit
		})
		return records.filledPages(), err
	}}
}

// collectEncoded is what a worker does for a collectJob.
func collectEncoded(d *node, r request) job[[]byte] {
	return job[[]byte]{node: d, request: r, work: func(t *Task) ([]byte, error) {
		records := d.dataset.cursor()
		record, err := codec.ValueAt(records.record)
		if err != nil {
			return nil, Permanent(err)
		}
		var encoded []byte
		count := 0
		_, err = records.walk(t, d, t.partition, func() bool {
			encoded = record.Append(encoded)
			count++
			return count != r.Number
		})
		return codec.AsSlice(codec.AsSlice(encoded, count), 1), err // one page
	}}
}

// keeping returns d's node for an action that keeps records, or one with a
// mistake if they cannot be kept.
func keeping(op string, d *node) *node {
	if !d.lends {
		return d
	}
	n := forAction(op, d)
	n.refuse(errors.New("a group lasts only for the call that gets it: map it first, for example with slices.Collect"))
	return n
}

// sending is like keeping, for records that may have to come from workers.
func sending[T any](op string, d *Dataset[T]) *node {
	if _, err := codec.Value[T](); err != nil && !d.lends && d.session.cluster != nil {
		n := forAction(op, d.node)
		n.refuse(err)
		return n
	}
	return keeping(op, d.node)
}

// detacher returns a function that copies a record's strings and slices out of the chunks
// that they share with others, so that keeping a few records does not keep them all.
func detacher[T any](t *Task) func(T) T {
	values, err := codec.Value[T]()
	if err != nil || values.Flat() {
		return func(record T) T { return record }
	}
	var copied T
	var arena codec.Arena
	return func(record T) T {
		if t.shared() == 0 {
			return record
		}
		copied = record
		values.Detach(&copied, &arena)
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
	n := forAction("ForEachPartition", d.node)
	_, err := runClosure(ctx, n, d, func(t *Task, d *Dataset[T]) (struct{}, error) {
		return struct{}{}, consume(t, n, d, t.partition, f)
	})
	return err
}

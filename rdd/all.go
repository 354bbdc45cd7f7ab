package rdd

import (
	"context"
	"iter"
	"sync"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/shuffle"
)

// All returns the records in order, for a range loop. It computes a few
// partitions at a time, within the session's memory. An error is the last pair.
//
//	for record, err := range rdd.All(ctx, d) {
//		if err != nil {
//			return err
//		}
//		...
//	}
func All[T any](ctx context.Context, d *Dataset[T]) iter.Seq2[T, error] {
	action := forAction("All", d)
	values, err := codec.Value[T]()
	action.refuse(err)
	return func(yield func(T, error) bool) {
		more := true
		forward := func(record T) bool {
			more = yield(record, nil)
			return more
		}
		partitions, err := NumPartitions(ctx, &Dataset[T]{node: action})
		for start, width := 0, d.session.parallelism(); start < partitions && more && err == nil; start += width {
			err = relay(ctx, d, values, start, min(start+width, partitions), forward)
		}
		if err != nil && more {
			yield(*new(T), err)
		}
	}
}

// relay computes some partitions side by side, and yields their records in order.
func relay[T any](ctx context.Context, d *Dataset[T], values *codec.ValueCodec[T], start, end int, yield func(T) bool) error {
	var (
		mu   sync.Mutex
		made []*shuffle.Output // by every attempt, also those that the job drops
	)
	defer func() {
		for _, output := range made {
			output.Free()
		}
	}()
	outputs, err := run(ctx, job[*shuffle.Output]{node: d.node, work: func(t *Task) (*shuffle.Output, error) {
		output, err := pack(t, values, func(yield func(T) bool) error { return d.each(t, t.partition, yield) })
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			made = append(made, output)
		}
		return output, err
	}}.on(start, end))
	var arena codec.Arena
	for more := true; len(outputs) > 0 && more && err == nil; outputs = outputs[1:] {
		err = unpack(ctx, outputs[0], values, &arena, func(record T) bool {
			more = yield(record)
			return more
		})
	}
	return err
}

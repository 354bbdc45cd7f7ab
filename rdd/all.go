package rdd

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/memory"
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
	action := forAction("All", d.node)
	return func(yield func(T, error) bool) {
		var arena codec.Arena
		more := true
		forward := func(record T) bool {
			more = yield(record, nil)
			return more
		}
		err := relay(ctx, action, d, func(w *wave[T]) (_ bool, err error) {
			for partition := w.start; partition < w.end && more && err == nil; partition++ {
				err = w.read(ctx, partition, &arena, forward)
			}
			return more, err
		})
		if err != nil && more {
			yield(*new(T), err)
		}
	}
}

// runClosure runs an action whose work holds a function of the caller's. Workers
// cannot know that, so they only compute d, and the work is done on the driver.
func runClosure[T, R any](ctx context.Context, action *node, d *Dataset[T], work func(*Task, *Dataset[T]) (R, error)) (results []R, err error) {
	jobOn := func(d *Dataset[T]) job[R] {
		return job[R]{node: d.node, onDriver: true, work: func(t *Task) (R, error) { return work(t, d) }}
	}
	if d.session.cluster == nil {
		return run(ctx, jobOn(d))
	}
	err = relay(ctx, action, d, func(w *wave[T]) (bool, error) {
		fetched := newDataset[T](d.session, action.vertex.Op)
		fetched.vertex.Partitions = d.vertex.Partitions
		fetched.compute = func(t *Task, partition int, yield func(T) bool) error { return w.read(t, partition, &t.arena, yield) }
		some, err := whileOpen(ctx, d.session, func(ctx context.Context) ([]R, error) { return gather(ctx, jobOn(fetched).on(w.start, w.end)) })
		results = append(results, some...)
		return true, err
	})
	return results, err
}

var errChanged = errors.New("a lost shuffle output may have come out different when it was computed again, and the records already delivered cannot be taken back: run the job again")

// relay computes d in waves, and hands each to use until that returns false.
func relay[T any](ctx context.Context, action *node, d *Dataset[T], use func(*wave[T]) (more bool, _ error)) error {
	if _, err := codec.Value[T](); err != nil {
		return action.blame(err)
	}
	if action.mistake != nil {
		return action.mistake
	}
	partitions, err := act(ctx, d.node, func(context.Context) (int, error) { return d.vertex.Partitions, nil })
	changed := d.watch()
	for start, more := 0, true; start < partitions && more && err == nil; {
		w := &wave[T]{session: d.session, start: start, end: min(start+d.session.parallelism(), partitions)}
		err = w.compute(ctx, d, func() (err error) {
			if !changed() {
				start = w.end
				more, err = use(w)
			} else if start > 0 {
				err = action.blame(errChanged)
			}
			return err
		})
	}
	return err
}

// A wave is partitions that were computed side by side, for the driver to read.
type wave[T any] struct {
	session    *Session
	start, end int
	packed     []packed
}

// A packed partition is a *shuffle.Output, or from a worker an *exec.Exported.
type packed any

func packJob(d *node) job[packed] {
	return job[packed]{node: d, request: request{Kind: toPack}, work: func(t *Task) (packed, error) { return pack(t, d) }}
}

// compute fills the wave for as long as use runs.
func (w *wave[T]) compute(ctx context.Context, d *Dataset[T], use func() error) (err error) {
	var made sync.Map // by every attempt, also those that the job drops
	defer func() {
		for p := range made.Range {
			if exported, ok := p.(*exec.Exported); ok {
				w.session.cluster.Remove(exported)
			} else {
				p.(*shuffle.Output).Free()
			}
		}
	}()
	j := packJob(d.node).on(w.start, w.end)
	work := j.work
	j.work = func(t *Task) (packed, error) {
		p, err := work(t)
		if err == nil {
			made.Store(p, true)
		}
		return p, err
	}
	j.adopt = func(exported *exec.Exported) packed {
		made.Store(exported, true)
		return exported
	}
	if w.packed, err = run(ctx, j); err != nil {
		return err
	}
	return use()
}

func (w *wave[T]) read(ctx context.Context, partition int, arena *codec.Arena, yield func(T) bool) (err error) {
	output, ok := w.packed[partition-w.start].(*shuffle.Output)
	if !ok {
		budget := w.session.executor.Budget()
		account := budget.Open(budget.Limit() / int64(w.session.slots()))
		defer account.Close()
		ctx = memory.WithAccount(ctx, account)
		if output, err = w.session.cluster.Open(ctx, w.packed[partition-w.start].(*exec.Exported)); err != nil {
			return err
		}
	}
	return unpack(ctx, output, decodeBlocks(arena, yield))
}

package rdd

import (
	"context"

	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/scheduler"
)

// A job runs one function on some partitions of a node, each of which gives an R.
type job[R any] struct {
	node       *node
	work       func(t *Task) (R, error)
	partitions []int // nil means all
	incidental bool  // whether it runs on an operator's behalf, so counts nothing
}

// on limits the job to the partitions from start up to end.
func (j job[R]) on(start, end int) job[R] {
	j.partitions = make([]int, end-start)
	for i := range j.partitions {
		j.partitions[i] = start + i
	}
	return j
}

func (j job[R]) uncounted() job[R] {
	j.incidental = true
	return j
}

// Run implements [exec.Action].
func (j job[R]) Run(attempt *exec.Task) (any, error) {
	return runTask(j.node.session, attempt, func(t *Task) (R, error) {
		t.rehearsal = j.incidental
		return j.work(t)
	})
}

// gather runs a job on a node that is ready, and returns the results in the
// order of the partitions.
func gather[R any](ctx context.Context, j job[R]) ([]R, error) {
	if j.partitions == nil {
		j = j.on(0, j.node.vertex.Partitions)
	}
	if len(j.partitions) == 0 {
		return nil, nil
	}
	results := make([]R, len(j.partitions))
	counters, err := j.node.session.scheduler.Run(ctx, scheduler.Job{
		Node: j.node.vertex, Partitions: j.partitions, Action: j,
		OnResult:  func(partition int, value any) { results[partition-j.partitions[0]], _ = value.(R) },
		OnRestart: func() bool { return true },
	})
	j.node.session.addCounters(counters)
	return results, err
}

// act runs f as an action on a node, once the node is ready.
func act[R any](ctx context.Context, n *node, f func(ctx context.Context) (R, error)) (result R, err error) {
	ctx, end, err := n.session.begin(ctx)
	if err != nil {
		return result, err
	}
	defer end()
	if err := n.ready(ctx); err != nil {
		return result, err
	}
	return f(ctx)
}

// run runs a job as an action.
func run[R any](ctx context.Context, j job[R]) ([]R, error) {
	return act(ctx, j.node, func(ctx context.Context) ([]R, error) { return gather(ctx, j) })
}

// forAction returns a node that stands for an action on d, so that the action's
// functions are blamed with its name and line.
func forAction[T any](op string, d *Dataset[T]) *node {
	return newDataset[T](d.session, op, d.node).node
}

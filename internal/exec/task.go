package exec

import (
	"context"
	"errors"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A Task is one running attempt. Its context carries its memory account.
type Task struct {
	context.Context
	scheduler.Task

	executor *Executor
	outcome  scheduler.Outcome

	shared *sharing // on a worker
	opened map[graph.ID][]*shuffle.Output
}

// Disk returns where the task spills.
func (t *Task) Disk() *shuffle.Disk { return t.executor.disk }

// Count adds n to a counter, which counts only if the attempt succeeds.
func (t *Task) Count(name string, n int64) {
	if t.outcome.Counters == nil {
		t.outcome.Counters = scheduler.Counters{}
	}
	t.outcome.Counters[name] += n
}

// MapOutputs returns the outputs of a shuffle that the task reads, in map order.
// It will read one of so many partitions at a time.
func (t *Task) MapOutputs(id graph.ID, partitions int) ([]*shuffle.Output, error) {
	if t.shared != nil && t.shared.inputs[id] != nil {
		return t.openShared(id, partitions)
	}
	inputs, ok := t.Inputs[id]
	if !ok {
		return nil, scheduler.FetchError{Shuffle: id, Map: -1, Err: errors.New("a cached partition was evicted")}
	}
	outputs := make([]*shuffle.Output, len(inputs))
	for i, input := range inputs {
		outputs[i] = input.Handle.(*shuffle.Output)
	}
	return outputs, nil
}

// openShared opens a shuffle's files once, however often the task reads them.
func (t *Task) openShared(id graph.ID, partitions int) (_ []*shuffle.Output, err error) {
	if t.opened == nil {
		t.opened = map[graph.ID][]*shuffle.Output{}
	}
	if t.opened[id] == nil {
		t.opened[id], err = t.shared.folder.open(t, t.shared.inputs[id], partitions)
	}
	return t.opened[id], err
}

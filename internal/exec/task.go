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
func (t *Task) MapOutputs(id graph.ID) ([]*shuffle.Output, error) {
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

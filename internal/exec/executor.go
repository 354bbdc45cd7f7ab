// Package exec runs tasks: it gives each its share of memory, and keeps the map
// outputs and cached partitions that they leave behind.
//
// An [Executor] does that within one process. A [Cluster] sends tasks over a
// stream to each of its workers, where [Serve] hands them to an Executor. Workers
// do not talk to each other: they leave map outputs in a folder that all can read.
package exec

import (
	"context"
	"errors"
	"sync"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/shuffle"
)

// An Action is the work of a task. That of a map task returns a [shuffle.Output].
type Action interface {
	Run(t *Task) (any, error)
}

// An Executor runs tasks on goroutines of this process.
type Executor struct {
	budget *memory.Budget
	disk   *shuffle.Disk
	slots  int
	cache  cache

	mu      sync.Mutex
	outputs map[*shuffle.Output]struct{}
}

// New returns an executor that uses at most so many cores and bytes, and spills
// into tempDir.
func New(cores int, bytes int64, tempDir string) *Executor {
	return &Executor{
		budget:  memory.NewBudget(bytes),
		disk:    shuffle.NewDisk(tempDir),
		slots:   Slots(cores, bytes),
		outputs: map[*shuffle.Output]struct{}{},
	}
}

// Slots returns how many tasks run at once: one for each core, unless that
// would leave one with less than its minimum of memory.
func Slots(cores int, bytes int64) int { return max(1, min(cores, int(bytes/memory.MinimumShare))) }

// Budget returns the executor's memory.
func (e *Executor) Budget() *memory.Budget { return e.budget }

// Disk returns where the executor spills.
func (e *Executor) Disk() *shuffle.Disk { return e.disk }

// Launch implements [scheduler.Executor].
func (e *Executor) Launch(ctx context.Context, spec scheduler.Task, done func(scheduler.Outcome)) {
	go func() {
		account := e.budget.Open(e.budget.Limit() / int64(e.slots))
		ctx, cancel := context.WithCancel(memory.WithAccount(ctx, account))
		t := &Task{Context: ctx, Task: spec, executor: e}
		t.outcome.Err = errors.New("the task's goroutine exited before its work was done")
		defer func() {
			cancel()
			account.Close()
			meter.From(ctx).SetSpilled(e.disk.Spilled())
			done(t.outcome)
		}()
		if spec.Shuffle == nil {
			t.outcome.Value, t.outcome.Err = spec.Action.(Action).Run(t)
			return
		}
		t.outcome.Output.Handle, t.outcome.Err = spec.Shuffle.Action.(Action).Run(t)
		if t.outcome.Err == nil {
			output := t.outcome.Output.Handle.(*shuffle.Output)
			t.outcome.Output.Sizes = output.Sizes()
			e.keep(output)
		}
	}()
}

func (e *Executor) keep(output *shuffle.Output) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.outputs[output] = struct{}{}
}

// Discard implements [scheduler.Executor].
func (e *Executor) Discard(_ graph.ID, o scheduler.MapOutput) {
	output := o.Handle.(*shuffle.Output)
	e.mu.Lock()
	delete(e.outputs, output)
	e.mu.Unlock()
	output.Free()
}

// Uncache implements [scheduler.Executor].
func (e *Executor) Uncache(node graph.ID) {
	e.cache.dropAll(func(id graph.ID) bool { return id == node })
}

// Close frees all memory and disk space. No task may be running.
func (e *Executor) Close() {
	e.cache.dropAll(func(graph.ID) bool { return true })
	e.mu.Lock()
	defer e.mu.Unlock()
	for output := range e.outputs {
		output.Free()
	}
	clear(e.outputs)
	e.budget.Trim()
}

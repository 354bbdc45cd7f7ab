package streaming

import (
	"errors"
	"fmt"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/streaming/classes"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/internal/streaming/workspace"
	"github.com/rddbatch/rddbatch/rdd"
)

// A taskID names a task as Hadoop does.
type taskID struct {
	job    string
	isMap  bool
	number int
}

func (id taskID) String() string { return "task_" + id.suffix() }

func (id taskID) attempt(n int) string { return fmt.Sprintf("attempt_%s_%d", id.suffix(), n) }

func (id taskID) suffix() string {
	return fmt.Sprintf("%s_%.1s_%06d", id.job, phaseName(id.isMap), id.number)
}

func phaseName(isMap bool) string {
	if isMap {
		return "map"
	}
	return "reduce"
}

// limits returns how often a task of a phase may fail, and how many may fail for good.
func (p *Plan) limits(isMap bool) (attempts, mostLost int) {
	if isMap {
		return p.MapRetries.Attempts, p.MapRetries.LostPercent * len(p.Splits) / 100
	}
	return p.ReduceRetries.Attempts, p.ReduceRetries.LostPercent * p.Reducers / 100
}

// An attempt is one try at a map or a reduce task.
type attempt struct {
	*graph
	task  *rdd.Task
	id    taskID
	split *inputsplit.Split // nil in a reducer

	counters map[string]*int64 // the built-in ones
	reporter reporter

	// Made when the first command starts:
	folder  workspace.Folder
	sideDir string
	env     []string
}

// attempt runs work as an attempt, and decides what follows if it fails. Where
// tasks may be lost, one whose attempts are used up gets one more, which writes
// nothing and tells the driver so.
func (g *graph) attempt(t *rdd.Task, split *inputsplit.Split, work func(*attempt) error) error {
	a := &attempt{graph: g, task: t, id: taskID{g.ID, split != nil, t.Partition()}, split: split, counters: map[string]*int64{}}
	a.reporter = reporter{Scripts: &g.Scripts, log: g.log, attempt: a.id.attempt(t.Attempt())}
	attempts, mostLost := g.limits(a.id.isMap)
	if mostLost > 0 && t.Attempt() >= attempts {
		t.Count(lostTasks, 1)
		return nil
	}
	defer func() { a.workspace.Discard(a.folder) }()

	err := errors.Join(work(a), a.reporter.overflow)
	if err == nil {
		a.addCounters()
		return nil
	}
	failure := &attemptError{id: a.id, number: t.Attempt(), input: a.describeInput(), cause: err}
	switch {
	case t.Err() != nil:
		return err
	case mostLost > 0:
		failure.cause = errors.New(err.Error()) // so that no fault is permanent, and ends the job
	case t.Attempt()+1 >= attempts:
		return rdd.Permanent(failure)
	}
	return failure
}

// An attemptError says which input an attempt failed on.
type attemptError struct {
	id     taskID
	number int
	input  string
	cause  error
}

func (e *attemptError) Error() string { return e.input + ": " + e.cause.Error() }
func (e *attemptError) Unwrap() error { return e.cause }

func (a *attempt) describeInput() string {
	if a.split == nil {
		return fmt.Sprintf("partition %d of the maps' output", a.id.number)
	}
	first := a.split.Pieces[0]
	text := first.URL
	if first.Length < first.Size {
		text += fmt.Sprintf(", bytes %d to %d", first.Offset, first.Offset+first.Length)
	}
	if more := len(a.split.Pieces) - 1; more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return text
}

// counter returns a built-in counter. Any goroutine may add to it, but only the
// task's may call this.
func (a *attempt) counter(name string) *int64 {
	if a.counters[name] == nil {
		a.counters[name] = new(int64)
	}
	return a.counters[name]
}

func (a *attempt) addCounters() {
	for name, n := range a.counters {
		a.task.Count(name, *n)
	}
	for name, n := range a.reporter.counters {
		a.task.Count(a.reporter.conceal(name), *n)
	}
}

// through returns what a step makes of records with the given schema.
func (a *attempt) through(step Step, schema record.Schema, in record.Feed) record.Feed {
	return func(emit record.Emit) error {
		if step.Command != "" {
			return a.runScript(step, in, emit)
		}
		class, err := step.class(schema)
		if err != nil {
			return err
		}
		return class.Run(classes.Task{Context: a.task, Disk: a.disk}, in, emit)
	}
}

// throughNothing runs a reducer that has no input, unless that is for an error. As
// in Hadoop, its exit status counts, and its output and counters do not.
func (a *attempt) throughNothing(step Step, err error) record.Feed {
	return func(record.Emit) error {
		if err != nil {
			return err
		}
		defer func() { a.reporter.counters = nil }()
		return a.through(step, a.mapped, func(record.Emit) error { return nil })(func(*record.Batch) error { return nil })
	}
}

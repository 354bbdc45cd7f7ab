package rdd

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/stride"
)

// A Task is one attempt at one partition. It is a context, which ends when the
// attempt is no longer wanted. Its own methods are not safe for concurrent use.
type Task struct {
	context.Context

	attempt   *exec.Task
	session   *Session
	partition int  // of the operator that has the task
	rehearsal bool // whether the work will be done again, and counts only then

	wantsMore *bool // of the [Source] that has the task: whether its records are still wanted

	// While it fills a cache, what is counted goes with the cached partition, since
	// later attempts and jobs will not do that work.
	cacheCounters scheduler.Counters

	*taskState
}

// taskState is what the operators of one pipeline share.
type taskState struct {
	operator *node       // whose function is running, or ran last
	input    string      // the file being read
	unwanted atomic.Bool // mirrors the context, which is too slow to ask for each record

	arena    codec.Arena
	carved   int64 // bytes of text made into strings, which share chunks
	sampling *sampling

	onSuccess []func()
}

type taskKey struct{}

// Partition returns the index of the partition being computed.
func (t *Task) Partition() int { return t.partition }

// Attempt returns how many attempts at this task came before.
func (t *Task) Attempt() int { return t.attempt.Attempt }

// Count adds n to one of the session's [Session.Counters].
func (t *Task) Count(name string, n int64) {
	if t.cacheCounters != nil {
		t.cacheCounters[name] += n
	} else if !t.rehearsal {
		t.attempt.Count(name, n)
	}
}

// at returns the task as the operator that computes partition sees it.
func (t *Task) at(partition int) *Task {
	view := *t
	view.partition = partition
	return &view
}

// shared returns how many bytes the task has put in chunks that several values
// share. Keeping one such value keeps its whole chunk.
func (t *taskState) shared() int64 { return t.carved + t.arena.Allocated() }

// alive is for the loops that drive a pipeline. Once it is false, the task's
// context has ended.
func (t *taskState) alive() bool { return !t.unwanted.Load() }

// runTask runs work as the body of an attempt.
func runTask[R any](s *Session, attempt *exec.Task, work func(*Task) (R, error)) (result R, err error) {
	t := &Task{attempt: attempt, session: s, partition: attempt.Partition, taskState: new(taskState)}
	t.Context = meter.WithSampling(context.WithValue(attempt.Context, taskKey{}, true), func() bool { return t.sampling != nil })
	t.Context = stride.WithTexts(t.Context, &t.arena.Texts)
	defer context.AfterFunc(t, func() { t.unwanted.Store(true) })()
	err = catch(func() (err error) {
		result, err = work(t)
		return err
	})
	if isPanic(err) {
		err = t.blame(t.operator, err)
	}
	if err == nil && t.Err() == nil {
		for _, f := range t.onSuccess {
			f()
		}
	}
	return result, err
}

// insideTask reports whether a task is the caller. An action there would wait for
// ever for the slot that the task holds. Functions such as that of [Map] have no
// context to pass on, so the stack must tell.
func insideTask(ctx context.Context) bool {
	callers := make([]uintptr, 64)
	for runtime.Callers(0, callers) == len(callers) {
		callers = make([]uintptr, 4*len(callers))
	}
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasPrefix(frame.Function, module+"rdd.runTask[") {
			return true
		} else if !more {
			return ctx.Value(taskKey{}) != nil
		}
	}
}

// interruption unwinds a user's function whose input has failed. A sequence has
// no other way to keep a failure from looking like its end.
type interruption struct{}

// interruptible runs f, which is interrupted once *cause is set. Other panics
// pass, with their stacks.
func interruptible(cause *error, f func()) {
	defer func() {
		if *cause != nil {
			_ = recover()
		}
	}()
	f()
}

// consume hands a partition to a function of operator n, as a sequence.
func consume[T any](t *Task, n *node, d *Dataset[T], partition int, f func(*Task, iter.Seq[T]) error) error {
	var upstream, own error
	records := func(yield func(T) bool) {
		upstream = d.each(t, partition, func(record T) bool {
			t.operator = n
			return yield(record)
		})
		if t.operator = n; upstream != nil {
			panic(interruption{})
		}
	}
	t.operator = n
	interruptible(&upstream, func() { own = f(t.at(partition), records) })
	switch {
	case upstream != nil:
		return upstream
	case own == nil || errors.Is(own, context.Canceled) && t.Err() != nil:
		return own
	}
	return t.blameOwn(n, own)
}

// produce runs a function of operator n that yields records of its own. It can see
// at more whether they are still wanted.
func produce[U any](t *Task, n *node, yield func(U) bool, f func(yield func(U) bool, more *bool) error) error {
	state, more := t.taskState, true
	err := f(func(record U) bool {
		if !more || !yield(record) || !state.alive() {
			more = false // and only then, since a store for each record stalls the next load
		}
		state.operator = n
		return more
	}, &more)
	if err == nil && t.Err() != nil {
		return context.Cause(t)
	}
	return err
}

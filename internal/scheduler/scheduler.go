// Package scheduler turns a graph of datasets into tasks and sees them through
// on a changing set of workers. It does no I/O.
//
// A job is cut at its shuffles into stages: a map stage for each shuffle, and a
// result stage on top. A stage runs once the shuffles that it reads are
// complete, with a task for each partition. Map outputs outlive the job, so
// later jobs start from them. When one is lost only that partition runs again,
// and if it then comes out different, everything made from the old one is
// dropped and made again.
//
// All of that is the machine, which is deterministic and single-threaded:
// plan.go decides which stages run, queue.go and dispatch.go where and when
// their tasks do, outcome.go what follows when one ends, and recovery.go what
// follows a loss. Scheduler is the concurrent front that feeds it one message
// at a time.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// Config sets up a Scheduler. The zero value is usable.
type Config struct {
	// Clock is the real one if nil.
	Clock Clock

	// LocalityWait is the longest that a stage leaves slots idle in the hope of
	// better ones. The default is 3 seconds.
	LocalityWait time.Duration

	// Attempts is how often a task may fail. The default is 4.
	Attempts int

	// Speculate starts a second copy of tasks that take far longer than their peers.
	Speculate bool

	// Observe gets every event in order, never concurrently. It must not block.
	Observe func(Event)

	// Changed is told of a shuffle whose lost output has come out different, before
	// any result that stems from the new one is delivered. It must not block.
	Changed func(shuffle graph.ID)
}

// A Clock tells the time and sets timers.
type Clock interface {
	Now() time.Time

	// AfterFunc calls f after d, unless stop is called first.
	AfterFunc(d time.Duration, f func()) (stop func() bool)
}

type realClock struct{}

func (realClock) Now() time.Time { return time.Now() }

func (realClock) AfterFunc(d time.Duration, f func()) func() bool {
	return time.AfterFunc(d, f).Stop
}

// A Scheduler runs jobs on workers. It is safe for concurrent use, also from
// its own callbacks, and has no goroutine of its own. Calls take effect in the
// order in which they were made, but may return before they have.
type Scheduler struct {
	machine *machine

	mu       sync.Mutex
	inbox    []func()
	draining bool
}

// New returns a Scheduler without workers.
func New(c Config) *Scheduler {
	if c.Clock == nil {
		c.Clock = realClock{}
	}
	c.LocalityWait = cmp.Or(c.LocalityWait, 3*time.Second)
	c.Attempts = cmp.Or(c.Attempts, 4)
	s := &Scheduler{}
	s.machine = newMachine(c, s.post)
	return s
}

// post hands the machine a message. Whoever finds the machine idle runs it
// until the inbox is empty. No lock is held meanwhile, so an executor may call
// done from inside Launch.
func (s *Scheduler) post(message func()) {
	s.mu.Lock()
	s.inbox = append(s.inbox, message)
	if s.draining {
		s.mu.Unlock()
		return
	}
	s.draining = true
	for len(s.inbox) > 0 {
		batch := s.inbox
		s.inbox = nil
		s.mu.Unlock()
		for _, message := range batch {
			s.machine.handle(message)
		}
		s.mu.Lock()
	}
	s.draining = false
	s.mu.Unlock()
}

// AddWorker offers a worker's slots. It replaces a worker with the same ID.
func (s *Scheduler) AddWorker(w Worker) {
	s.post(func() { s.machine.addWorker(w) })
}

// ErrPreempted is a cause for [Scheduler.RemoveWorker] that no task is blamed for.
var ErrPreempted = errors.New("it was preempted")

// RemoveWorker gives up on a worker. Its tasks are cancelled and run elsewhere,
// and its cached partitions and all but its durable map outputs are lost. Its
// executor must still call done for every attempt.
func (s *Scheduler) RemoveWorker(id WorkerID, cause error) {
	s.post(func() { s.machine.removeWorker(id, cause) })
}

// Forget discards a shuffle's outputs, as soon as no job uses them.
func (s *Scheduler) Forget(shuffle graph.ID) {
	s.post(func() { s.machine.forget(shuffle) })
}

// ForgetCached tells the executors that hold partitions of a node to drop them.
func (s *Scheduler) ForgetCached(node graph.ID) {
	s.post(func() { s.machine.uncache(node) })
}

// Run computes a job, and returns once all the attempts that no other job needs
// have ended. While there is no worker, it waits for one.
//
// The counters are those of the partitions that no earlier job had computed,
// each counted once. If ctx ends, the error is its cause.
func (s *Scheduler) Run(ctx context.Context, spec Job) (Counters, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	j, err := newJob(ctx, spec)
	if err != nil {
		return nil, err
	}
	abort := func(cause error) { s.post(func() { s.machine.end(j, cause) }) }
	s.post(func() { s.machine.submit(j) })
	defer context.AfterFunc(ctx, func() { abort(context.Cause(ctx)) })()
	defer func() {
		select {
		case <-j.over:
		default: // A callback panicked, and the tasks must not outlive it.
			abort(errors.New("the job's caller gave up"))
			<-j.over
		}
	}()

	for n, ok := j.nextNotice(); ok; n, ok = j.nextNotice() {
		s.deliver(j, spec, n)
	}
	return j.counters, j.err
}

func (s *Scheduler) deliver(j *job, spec Job, n notice) {
	switch {
	case n.restart == nil:
		if spec.OnResult != nil {
			spec.OnResult(n.partition, n.value)
		}
	case spec.OnRestart != nil && spec.OnRestart():
		s.post(func() { s.machine.resume(j) })
	default:
		s.post(func() { s.machine.end(j, n.restart) })
	}
}

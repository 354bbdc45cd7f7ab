package scheduler

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// A sim is a cluster in simulated time, on one goroutine.
type sim struct {
	control Control
	*Scheduler
	t      *testing.T
	now    time.Time
	timers []*timer // soonest first
	events []Event

	// work decides how long an attempt takes and how it ends.
	work      func(w *simWorker, t Task) (time.Duration, Outcome)
	discarded func(MapOutput)
}

type timer struct {
	at time.Time
	f  func()
}

func newSim(t *testing.T, c Config) *sim {
	s := &sim{t: t, now: time.Unix(1, 0), discarded: func(MapOutput) {}}
	c.Clock, c.Observe = s, func(e Event) { s.events = append(s.events, e) }
	s.Scheduler = New(c)
	s.work = func(*simWorker, Task) (time.Duration, Outcome) { return time.Second, Outcome{} }
	return s
}

func (s *sim) Now() time.Time { return s.now }

func (s *sim) AfterFunc(d time.Duration, f func()) func() bool {
	t := &timer{s.now.Add(d), f}
	i := sort.Search(len(s.timers), func(i int) bool { return s.timers[i].at.After(t.at) })
	s.timers = slices.Insert(s.timers, i, t)
	return func() bool { t.f = nil; return true }
}

type simWorker struct {
	*sim
	id    WorkerID
	cache map[CachedPartition]history
}

// addWorker adds worker i, on host i of rack i/40.
func (s *sim) addWorker(i, slots int) *simWorker {
	w := &simWorker{s, WorkerID(fmt.Sprint("w", i)), map[CachedPartition]history{}}
	s.AddWorker(Worker{ID: w.id, Host: fmt.Sprint("h", i), Rack: fmt.Sprint("r", i/40), Slots: slots, Executor: w})
	return w
}

// Launch ends a cancelled attempt within ten seconds, and with its usual outcome.
func (w *simWorker) Launch(ctx context.Context, t Task, done func(Outcome)) {
	left, outcome := w.work(w, t)
	var step func()
	step = func() {
		if left == 0 || ctx.Err() != nil {
			done(outcome)
			return
		}
		d := min(left, 10*time.Second)
		left -= d
		w.AfterFunc(d, step)
	}
	step()
}

func (w *simWorker) Discard(_ graph.ID, o MapOutput) { w.discarded(o) }

func (w *simWorker) Uncache(node graph.ID) {
	for entry := range w.cache {
		if entry.Node == node {
			delete(w.cache, entry)
		}
	}
}

// run does for several jobs what Run does for one, and returns the time they took.
func (s *sim) run(specs ...Job) (jobs []*job, took time.Duration) {
	start := s.now
	for _, spec := range specs {
		j, err := newJob(WithControl(s.t.Context(), s.control), spec)
		if err != nil {
			s.t.Fatal(err)
		}
		jobs = append(jobs, j)
		s.post(func() { s.machine.submit(j) })
	}
	for {
		for i, j := range jobs {
			for n, ok := j.takeNotice(); ok; n, ok = j.takeNotice() {
				s.deliver(j, specs[i], n)
			}
		}
		if !slices.ContainsFunc(jobs, func(j *job) bool { return j.counters == nil }) {
			return jobs, s.now.Sub(start)
		}
		if len(s.timers) == 0 || s.now.Sub(start) > 24*time.Hour {
			s.t.Fatal("the jobs hang")
		}
		next := s.timers[0]
		if s.timers = s.timers[1:]; next.f != nil {
			s.now = next.at
			next.f()
		}
	}
}

func (s *sim) count(kind EventKind, levels ...Level) (n int) {
	for _, e := range s.events {
		if e.Kind == kind && (levels == nil || slices.Contains(levels, e.Locality)) {
			n++
		}
	}
	return n
}

func node(partitions int, deps ...graph.Dependency) *graph.Node {
	return &graph.Node{ID: graph.NewID(), Op: "Op", Partitions: partitions, Deps: deps}
}

func narrow(parent *graph.Node) graph.Dependency { return graph.Dependency{Parent: parent} }

func wide(parent *graph.Node) graph.Dependency {
	return graph.Dependency{Parent: parent, Shuffle: &graph.Shuffle{ID: graph.NewID()}}
}

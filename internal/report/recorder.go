package report

import (
	"context"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scheduler"
)

// mostFailures is how many failed attempts are described: the last ones.
const mostFailures = 20

// A Recorder follows the runs of one command. It is safe for concurrent use.
type Recorder struct {
	started time.Time

	mu       sync.Mutex
	runs     []*Run
	stages   []*stage
	failures []Failure
	timeline timeline
}

// NewRecorder returns a recorder whose clock starts now.
func NewRecorder() *Recorder { return &Recorder{started: time.Now()} }

// A Run is the work of one session: the whole job, or one day of a backfill.
type Run struct {
	recorder *Recorder
	day      string
	facts    *meter.Job

	started, ended time.Time
	ending         Ending
	counters       func() map[string]int64

	stages    []*stage
	byKey     map[stageKey]*stage
	byShuffle map[graph.ID]*stage
	processes map[scheduler.WorkerID]meter.Process
}

// A session may have two schedulers, which number their stages alike.
type stageKey struct {
	number int64
	node   graph.ID
}

// RunOptions describe a run that is about to begin.
type RunOptions struct {
	Day        string // of a backfill
	CountsKeys bool
	Counters   func() map[string]int64
}

// Begin returns a context whose jobs are recorded as one run.
func (r *Recorder) Begin(ctx context.Context, options RunOptions) (context.Context, *Run) {
	run := &Run{
		recorder: r, day: options.Day, facts: &meter.Job{CountsKeys: options.CountsKeys},
		started: time.Now(), counters: options.Counters,
		byKey: map[stageKey]*stage{}, byShuffle: map[graph.ID]*stage{}, processes: map[scheduler.WorkerID]meter.Process{},
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runs = append(r.runs, run)
	return scheduler.WithObserver(meter.WithJob(ctx, run.facts), run.observe), run
}

// End notes how the run has ended, and lets go of its session.
func (run *Run) End(ending Ending) {
	run.recorder.mu.Lock()
	defer run.recorder.mu.Unlock()
	counters := publicCounters(run.counters())
	run.ending, run.ended, run.counters = ending, time.Now(), func() map[string]int64 { return counters }
	for _, st := range run.stages {
		st.trim()
	}
}

func (run *Run) observe(e scheduler.Event) {
	r := run.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	st := run.stageOf(e)
	st.Done, st.latest = e.Done, e.Time
	if e.Kind == scheduler.TaskStarted {
		st.begin(e, r.timeline.occupy(workerName(e)))
		return
	}

	usage, before := e.Meter.Usage(), run.processes[e.Worker]
	run.processes[e.Worker] = meter.Process{
		Spilled: max(before.Spilled, usage.Process.Spilled), PeakMemory: max(before.PeakMemory, usage.Process.PeakMemory),
	}
	r.timeline.vacate(st.end(e, usage), span{
		start: e.Started.Sub(r.started), end: e.Time.Sub(r.started),
		stage: st.ID, partition: e.Partition, attempts: 1, outcome: e.Kind,
	})
	if e.Kind == scheduler.TaskFailed {
		failure := Failure{st.ID, e.Partition, e.Attempt + 1, workerName(e), e.Err.Error()}
		r.failures = append(r.failures[max(len(r.failures)+1-mostFailures, 0):], failure)
	}
}

func (run *Run) stageOf(e scheduler.Event) *stage {
	key := stageKey{e.Stage, e.Outline.Node}
	if st := run.byKey[key]; st != nil {
		return st
	}
	st := newStage(len(run.recorder.stages)+1, run.day, e)
	for _, shuffle := range e.Outline.Reads {
		if parent := run.byShuffle[shuffle]; parent != nil {
			st.parents = append(st.parents, parent)
		}
	}
	run.byKey[key], run.byShuffle[e.Shuffle] = st, st
	run.stages, run.recorder.stages = append(run.stages, st), append(run.recorder.stages, st)
	return st
}

func workerName(e scheduler.Event) string {
	switch {
	case e.Worker == "local":
		return "local"
	case e.Host == "":
		return "worker " + string(e.Worker)
	}
	return "worker " + string(e.Worker) + " on " + e.Host
}

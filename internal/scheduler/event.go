package scheduler

import (
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/report/meter"
)

// An EventKind says what happened.
type EventKind int

// Every StageStarted is followed by a StageFinished, and a stage starts again
// when it has lost outputs. Every TaskStarted is followed by one of the other
// three task events.
const (
	StageStarted  EventKind = iota
	StageFinished           // with Err if it stopped short
	TaskStarted
	TaskFinished
	TaskFailed
	TaskCancelled // it was no longer needed; Err says why
)

// An Event reports progress. It keeps no node reachable.
type Event struct {
	Kind EventKind
	Time time.Time

	Stage    int64    // unique within the scheduler
	Shuffle  graph.ID // what the stage writes; 0 for a result stage
	Op, Site string   // of the stage's last node
	Tasks    int      // the stage's partitions
	Done     int      // how many of them are finished

	// Started is when the stage or the attempt began.
	Started time.Time
	Err     error

	// Inputs has, when a stage starts, the hosts that store the input of each
	// waiting task, if any do.
	Inputs [][]string

	// The rest describes an attempt.
	Task               int64
	Partition, Attempt int
	Worker             WorkerID
	Host               string
	Locality           Level
	Located            bool // whether any host is known to store its input
	Speculative        bool
	Counters           Counters

	// These are set only for the observer of a context; see [WithObserver].
	Outline *Outline
	Meter   *meter.Task
}

func (m *machine) stageEvent(kind EventKind, st *stage, err error) Event {
	return Event{
		Kind: kind, Time: m.now, Started: st.started, Err: err,
		Stage: st.id, Shuffle: st.shuffleID, Op: st.node.Op, Site: st.node.Site,
		Tasks: len(st.parts), Done: len(st.parts) - st.remaining,
	}
}

func (m *machine) reportStage(kind EventKind, st *stage, err error) {
	if m.Observe == nil {
		return
	}
	e := m.stageEvent(kind, st, err)
	for i := 0; kind == StageStarted && i < len(st.parts); i++ {
		if hosts := st.parts[i].placement.hosts(); st.parts[i].queued && hosts != nil {
			e.Inputs = append(e.Inputs, hosts)
		}
	}
	m.Observe(e)
}

func (m *machine) reportTask(kind EventKind, a *attempt, counters Counters, err error) {
	onTask, observe := controlOf(a.owner.ctx).OnTask, observerOf(a.owner.ctx)
	if m.Observe == nil && onTask == nil && observe == nil {
		return
	}
	e := m.stageEvent(kind, a.stage, err)
	e.Task, e.Partition, e.Attempt = a.id, a.stage.parts[a.index].partition, a.number
	e.Worker, e.Host, e.Locality = a.worker.ID, a.worker.Host, a.level
	e.Located = a.stage.parts[a.index].placement.hosts() != nil
	e.Started, e.Speculative, e.Counters = a.started, a.speculative, counters
	if m.Observe != nil {
		m.Observe(e)
	}
	if onTask != nil {
		onTask(e)
	}
	if observe != nil {
		e.Outline, e.Meter = a.stage.describeToPeople(), a.meter
		observe(e)
	}
}

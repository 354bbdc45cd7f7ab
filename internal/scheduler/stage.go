package scheduler

import (
	"context"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/report/meter"
)

// A stage computes one node, and all that is fused into it, for a shuffle or
// for a job. A map stage lasts until its shuffle is forgotten, but refers to
// the graph only while a job holds it.
type stage struct {
	id        int64
	shuffleID graph.ID // 0 in a result stage
	job       *job     // nil in a map stage
	remaining int      // partitions that are not done

	outputs   []output    // of a map stage, by partition
	published []MapOutput // what tasks get, while none remains
	reading   int         // running attempts that have its outputs as inputs
	doomed    []output    // to discard when reading falls to 0
	forgotten bool

	// What was made from its outputs, and the stages that it was made from.
	readers, sources map[*stage]bool
	caches           map[graph.ID]bool

	holders int
	*activity
}

// An output is what is known of one partition of a map stage.
type output struct {
	MapOutput
	worker   *worker // nil if it is not available
	since    int64   // attempts with greater IDs were given this output
	lost     bool    // Digest is that of an output that is gone
	creditor int64   // the job that first computed it
}

// An activity is the part of a stage that exists only while a job holds it.
type activity struct {
	node    *graph.Node
	shuffle *graph.Shuffle
	parts   []part
	outline *Outline // nil until an observer needs it

	fused   []*graph.Node      // the stage's nodes, parents first
	reads   []graph.Dependency // the shuffles that they read
	parents []*stage           // the stages that write those
	forced  map[graph.ID]bool  // shuffles that tasks asked for in spite of a cache

	wantedBy []*job   // the jobs that wait for it, oldest first
	blockers []*stage // the parents that it had to wait for when planned
	unmet    int      // how many of them are still incomplete
	waiters  []*stage // the stages that have it as a blocker

	queue     *queue // nil unless it has started
	started   time.Time
	inputs    *inputs // nil until a task needs them
	attempts  map[int64]*attempt
	durations []time.Duration
}

// inputs are the complete parents of a stage at one moment.
type inputs struct {
	outputs map[graph.ID][]MapOutput
	stages  []*stage
}

// A part is the state of one task.
type part struct {
	partition int
	done      bool
	queued    bool
	live      []*attempt // running, and not stopped
	placement placement
	weight    int64 // set while nothing is queued

	launches, failures, crashes, losses int

	notBefore time.Time // the end of its backoff
	shunned   *worker   // where it last failed
}

func (p *part) idle() bool { return !p.done && len(p.live) == 0 }

// An attempt is a launched task that has not called done.
type attempt struct {
	id          int64
	stage       *stage
	index       int // in stage.parts
	number      int
	worker      *worker
	owner       *job
	inputs      *inputs
	level       Level
	speculative bool
	started     time.Time
	meter       *meter.Task

	cancel    context.CancelCauseFunc
	stopped   error // why its result is no longer wanted
	tainted   bool
	awaitedBy []*job
}

// stop cancels an attempt, whose result will be ignored.
func (a *attempt) stop(why error) {
	if a.stopped == nil {
		a.stopped = why
		a.cancel(why)
		p := &a.stage.parts[a.index]
		p.live = without(p.live, a)
	}
}

// mapStage returns the stage that writes a dependency's shuffle.
func (m *machine) mapStage(dep graph.Dependency) *stage {
	st := m.shuffles[dep.Shuffle.ID]
	if st == nil {
		n := dep.Parent.Partitions
		st = &stage{id: m.newID(), shuffleID: dep.Shuffle.ID, remaining: n, outputs: make([]output, n)}
		m.shuffles[st.shuffleID] = st
	}
	return st
}

// hold keeps a stage active until the job is over.
func (j *job) hold(st *stage, node *graph.Node, shuffle *graph.Shuffle) {
	if j.holds[st] {
		return
	}
	j.holds[st] = true
	j.held = append(j.held, st)
	if st.holders++; st.holders > 1 {
		return
	}
	st.activity = &activity{node: node, shuffle: shuffle, attempts: map[int64]*attempt{}}
	if st.job != nil {
		st.parts = make([]part, len(j.Partitions))
		for i, p := range j.Partitions {
			st.parts[i].partition = p
		}
		return
	}
	st.parts = make([]part, len(st.outputs))
	for i, o := range st.outputs {
		st.parts[i] = part{partition: i, done: o.worker != nil}
	}
}

func (m *machine) release(st *stage) {
	if st.holders--; st.holders > 0 {
		return
	}
	st.activity = nil
	if st.job != nil {
		st.unlink()
	} else if st.forgotten {
		m.forget(st.shuffleID)
	}
}

// isOpen reports whether the stage has started and not yet finished.
func (st *stage) isOpen() bool { return st.activity != nil && st.queue != nil }

// open queues the tasks of a stage that can run.
func (m *machine) open(st *stage) {
	st.inputs = nil
	m.offerAll = true
	if st.isOpen() {
		return
	}
	st.queue, st.started, st.durations = newQueue(), m.now, nil
	l := m.newLocator(st)
	for _, i := range st.heaviestFirst() {
		st.parts[i].queued = false
		m.enqueue(st, i, l)
	}
	m.reportStage(StageStarted, st, nil)
	if m.Speculate {
		m.watchForStragglers(st, st.queue)
	}
}

// shut stops a stage, which is complete if why is nil.
func (m *machine) shut(st *stage, why error) {
	if st.isOpen() {
		for _, a := range st.attempts {
			a.stop(why) // in a complete stage, all have been stopped already
		}
		st.queue = nil
		m.reportStage(StageFinished, st, why)
	}
}

// currentInputs returns what a task launched now reads, and notes that the
// stage depends on its parents: through a cache, even on the incomplete ones.
func (st *stage) currentInputs() *inputs {
	if st.inputs != nil {
		return st.inputs
	}
	st.inputs = &inputs{outputs: map[graph.ID][]MapOutput{}}
	for _, parent := range st.parents {
		parent.readers, st.sources = with(parent.readers, st), with(st.sources, parent)
		if parent.remaining == 0 {
			st.inputs.outputs[parent.shuffleID] = parent.publish()
			st.inputs.stages = append(st.inputs.stages, parent)
		}
	}
	return st.inputs
}

func (st *stage) publish() []MapOutput {
	if st.published == nil {
		st.published = make([]MapOutput, len(st.outputs))
		for i, o := range st.outputs {
			st.published[i] = o.MapOutput
		}
	}
	return st.published
}

// unlink takes a stage out of the record of what was made from what.
func (st *stage) unlink() {
	for source := range st.sources {
		delete(source.readers, st)
	}
	for reader := range st.readers {
		delete(reader.sources, st)
	}
	st.sources, st.readers = nil, nil
}

// with adds x to a set, which may be nil.
func with[T comparable](set map[T]bool, x T) map[T]bool {
	if set == nil {
		set = map[T]bool{}
	}
	set[x] = true
	return set
}

package scheduler

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// A Job asks for an action on some partitions of a node.
type Job struct {
	Node       *graph.Node
	Partitions []int  // nil means all
	Action     any    // handed to the result tasks
	Goal       string // what the action does, as in [Outline]

	// Attempts is how often a task may fail, if not the scheduler's default.
	// Losing a worker or a map output is not the task's failure.
	Attempts int

	// OnResult gets each partition's value once. Like OnRestart it runs on the
	// goroutine that called Run. Tasks go on while it does.
	OnResult func(partition int, value any)

	// OnRestart is called when the results so far came from data that has since
	// changed. It reports whether it dropped them, in which case every partition
	// is delivered again. Otherwise, or if it is nil, the job fails.
	OnRestart func() bool
}

type job struct {
	Job
	ctx    context.Context // for its values alone
	id     int64
	result *stage

	held  []*stage // the stages that it has needed or read, in order
	holds map[*stage]bool
	ready []*stage // the stages that it needs and that can run now

	running    int   // attempts started on its behalf
	lastLaunch int64 // the latest of them
	credits    map[credit]Counters

	paused    bool // until the caller has dropped its results
	ended     bool
	lingering int // cancelled attempts that it still waits for

	// What follows is shared with Run, which reads err and counters once over is closed.
	mu       sync.Mutex
	notices  []notice
	noticed  chan struct{}
	over     chan struct{}
	err      error
	counters Counters
}

// A credit names a partition whose counters belong to a job: that of a stage, or
// a cached one.
type credit struct {
	stage  int64
	index  int
	cached CachedPartition
}

// A notice is a result for the caller, or the reason to drop those before it.
type notice struct {
	partition int
	value     any
	restart   error
}

func newJob(ctx context.Context, spec Job) (*job, error) {
	if spec.Partitions == nil {
		spec.Partitions = upTo(spec.Node.Partitions)
	} else {
		spec.Partitions = slices.Compact(slices.Sorted(slices.Values(spec.Partitions)))
	}
	for _, p := range spec.Partitions {
		if p < 0 || p >= spec.Node.Partitions {
			return nil, fmt.Errorf("%s has %d partitions, so none is number %d", describe(spec.Node), spec.Node.Partitions, p)
		}
	}
	return &job{
		Job:     spec,
		ctx:     context.WithoutCancel(ctx),
		holds:   map[*stage]bool{},
		credits: map[credit]Counters{},
		noticed: make(chan struct{}, 1),
		over:    make(chan struct{}),
	}, nil
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func describe(n *graph.Node) string {
	if n.Site == "" {
		return n.Op
	}
	return n.Op + " at " + n.Site
}

func (j *job) notify(n notice) {
	j.mu.Lock()
	j.notices = append(j.notices, n)
	j.mu.Unlock()
	select {
	case j.noticed <- struct{}{}:
	default:
	}
}

// nextNotice waits for a notice, and reports false when none will come.
func (j *job) nextNotice() (notice, bool) {
	for {
		if n, ok := j.takeNotice(); ok {
			return n, true
		}
		select {
		case <-j.noticed:
		case <-j.over:
			return j.takeNotice()
		}
	}
}

func (j *job) takeNotice() (n notice, ok bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.notices) == 0 {
		return n, false
	}
	n, j.notices[0] = j.notices[0], n
	j.notices = j.notices[1:]
	return n, true
}

func (m *machine) submit(j *job) {
	j.id = m.newID()
	j.result = &stage{id: m.newID(), job: j, remaining: len(j.Partitions)}
	j.hold(j.result, j.Node, nil)
	m.jobs = append(m.jobs, j)
	m.turns = append(m.turns, j)
	m.stale = true
	if j.result.remaining == 0 {
		m.end(j, nil)
	}
}

func (m *machine) resume(j *job) {
	j.paused = false
	m.offerAll = true
}

// end settles a job's fate. It is over once the attempts that this stops have ended.
func (m *machine) end(j *job, err error) {
	if j.ended {
		return
	}
	j.ended, j.err = true, err
	m.jobs, m.turns = without(m.jobs, j), without(m.turns, j)
	m.ending = append(m.ending, j)
	m.stale = true
}

// windDown makes an ended job wait for the stopped attempts that are its concern.
func (m *machine) windDown(j *job) {
	for _, st := range j.held {
		for _, a := range st.attempts {
			if a.stopped != nil && (a.owner == j || len(st.wantedBy) == 0) {
				a.awaitedBy = append(a.awaitedBy, j)
				j.lingering++
			}
		}
	}
	if j.lingering == 0 {
		m.retire(j)
	}
}

// retire lets Run return, and lets go of the job's graph.
func (m *machine) retire(j *job) {
	j.counters = Counters{}
	for _, counters := range j.credits {
		for name, n := range counters {
			j.counters[name] += n
		}
	}
	for _, st := range j.held {
		m.release(st)
	}
	j.Job, j.ctx, j.result = Job{}, nil, nil
	j.held, j.holds, j.ready, j.credits = nil, nil, nil, nil
	close(j.over)
}

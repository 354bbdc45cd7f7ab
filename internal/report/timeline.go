package report

import (
	"slices"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/scheduler"
)

// mostSpans bounds the memory of a timeline, and the size of its picture.
const mostSpans = 4000

// A timeline holds what each slot of each worker did when. As it fills, short
// neighbours are joined.
type timeline struct {
	workers map[string][]*lane
	lanes   int
	spans   int
	grain   time.Duration // the longest span that joining has been allowed to make
}

// A lane is one slot of a worker.
type lane struct {
	worker string
	busy   bool
	spans  []span
}

// A span is one attempt, or several that followed each other.
type span struct {
	start, end       time.Duration // since the command started
	stage, partition int
	attempts         int
	outcome          scheduler.EventKind // TaskFailed if that of any attempt was
}

// occupy returns a free lane of a worker.
func (t *timeline) occupy(worker string) *lane {
	for _, l := range t.workers[worker] {
		if !l.busy {
			l.busy = true
			return l
		}
	}
	if t.workers == nil {
		t.workers = map[string][]*lane{}
	}
	l := &lane{worker: worker, busy: true}
	t.workers[worker] = append(t.workers[worker], l)
	t.lanes++
	return l
}

func (t *timeline) vacate(l *lane, s span) {
	l.busy, l.spans = false, append(l.spans, s)
	if t.spans++; t.spans > mostSpans+t.lanes {
		t.coarsen()
	}
}

// coarsen joins spans until half of the room is free.
func (t *timeline) coarsen() {
	for t.grain = max(t.grain, time.Microsecond); ; t.grain *= 2 {
		t.spans = 0
		for _, lanes := range t.workers {
			for _, l := range lanes {
				l.join(t.grain)
				t.spans += len(l.spans)
			}
		}
		if t.spans <= mostSpans/2+t.lanes {
			return
		}
	}
}

func (l *lane) join(grain time.Duration) {
	joined := l.spans[:0]
	for _, s := range l.spans {
		if len(joined) == 0 || s.end-joined[len(joined)-1].start > grain {
			joined = append(joined, s)
			continue
		}
		last := &joined[len(joined)-1]
		if last.end, last.attempts = s.end, last.attempts+s.attempts; s.outcome == scheduler.TaskFailed {
			last.outcome = s.outcome
		}
	}
	l.spans = joined
}

// snapshot returns a copy of the lanes, worker by worker.
func (t *timeline) snapshot() (all []lane) {
	for _, lanes := range t.workers {
		for _, l := range lanes {
			all = append(all, lane{worker: l.worker, spans: slices.Clone(l.spans)})
		}
	}
	slices.SortStableFunc(all, func(a, b lane) int { return strings.Compare(a.worker, b.worker) })
	return all
}

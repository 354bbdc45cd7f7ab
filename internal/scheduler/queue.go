package scheduler

import (
	"slices"
	"time"
)

// A queue holds the tasks of a stage that wait for a slot, in a line for each
// place that they would like. A task stands in several lines, and when it
// leaves one the others drop it as they come to it.
type queue struct {
	lines  map[line][]int // indexes of parts: the heaviest first, and otherwise ascending
	length int

	// refused is when the stage first turned down a slot. Each later slot does
	// not restart the wait, which is what bounds it.
	refused time.Time

	stragglers []*attempt
}

// A line holds the tasks that take a slot in one place: at once, because no
// live worker is better for them, or else reluctantly, after a wait.
type line struct {
	place
	reluctant bool
}

func newQueue() *queue { return &queue{lines: map[line][]int{}} }

func (st *stage) join(l line, index int) {
	lines := st.queue.lines
	if i, found := slices.BinarySearchFunc(lines[l], index, st.compareParts); !found {
		lines[l] = slices.Insert(lines[l], i, index)
	}
}

// enqueue queues a task of an open stage, if it is due to run.
func (m *machine) enqueue(st *stage, index int, l *locator) {
	p := &st.parts[index]
	if !p.idle() || p.queued || p.notBefore.After(m.now) {
		return
	}
	if st.queue.length == 0 {
		st.queue.refused = time.Time{}
	}
	p.queued, p.placement = true, l.locate(p.partition)
	st.queue.length++
	m.file(st, index)
	m.offerAll = true
}

// file puts a queued task in its lines, as the live workers now are.
func (m *machine) file(st *stage, index int) {
	placement := st.parts[index].placement
	best := m.bestLevel(placement)
	for _, at := range placement {
		st.join(line{at, at.level > best}, index)
	}
	st.join(line{everywhere, best != Any}, index)
}

// refile ends the wait of the tasks that were waiting for a place that has no worker left.
func (m *machine) refile(st *stage, gone place) {
	for _, index := range slices.Clone(st.queue.lines[line{place: gone}]) {
		if st.parts[index].queued {
			m.file(st, index)
		}
	}
}

// first returns the first task in a line that may run on w.
func (m *machine) first(st *stage, l line, w *worker) (index int, ok bool) {
	q := st.queue
	waiting := q.lines[l]
	for len(waiting) > 0 && !m.belongs(st, waiting[0], l) {
		waiting = waiting[1:]
		q.lines[l] = waiting
	}
	for _, index := range waiting {
		if p := &st.parts[index]; p.queued && (p.shunned != w || len(m.workers) == 1) {
			return index, true
		}
	}
	return 0, false
}

// belongs reports whether a task is still in the right line. One for which a
// better worker has come is moved.
func (m *machine) belongs(st *stage, index int, l line) bool {
	p := &st.parts[index]
	if p.queued && !l.reluctant && m.bestLevel(p.placement) < l.level {
		m.file(st, index)
		return false
	}
	return p.queued
}

// choose returns the stage's best task for a slot on w, and whether the task
// would rather run elsewhere. A stage that has waited half of LocalityWait
// settles for its tasks' hosts and racks, and after all of it for any worker.
func (m *machine) choose(st *stage, w *worker) (index int, reluctant, ok bool) {
	q := st.queue
	if q.length == 0 {
		return 0, false, false
	}
	at := w.places()
	process, host, rack := at[0], at[1], at[2]
	lines := []line{{process, false}, {host, false}, {rack, false}, {everywhere, false}, {host, true}, {rack, true}, {everywhere, true}}
	switch waited := m.now.Sub(q.refused); {
	case q.refused.IsZero() || waited < m.LocalityWait/2:
		lines = lines[:4]
	case waited < m.LocalityWait:
		lines = lines[:6]
	}
	for _, l := range lines {
		if index, ok := m.first(st, l, w); ok {
			return index, l.reluctant, true
		}
	}
	if q.refused.IsZero() {
		q.refused = m.now
		m.offerAfter(m.LocalityWait / 2)
		m.offerAfter(m.LocalityWait)
	}
	return 0, false, false
}

package scheduler

import (
	"slices"
	"time"
)

// A task is a straggler when three quarters of its stage are done and it has
// run for half as long again as their median, and for at least a second.
const (
	stragglerInterval = 250 * time.Millisecond
	stragglerMinimum  = time.Second
)

// watchForStragglers looks a stage over at intervals, for as long as q is its queue.
func (m *machine) watchForStragglers(st *stage, q *queue) {
	m.after(stragglerInterval, func() {
		if !st.isOpen() || st.queue != q {
			return
		}
		q.stragglers = m.findStragglers(st)
		m.offerAll = m.offerAll || len(q.stragglers) > 0
		m.watchForStragglers(st, q)
	})
}

func (m *machine) findStragglers(st *stage) (stragglers []*attempt) {
	done := len(st.parts) - st.remaining
	if len(st.durations) == 0 || done < len(st.parts)*3/4 || st.queue.length > 0 {
		return nil
	}
	slices.Sort(st.durations)
	limit := max(st.durations[len(st.durations)/2]*3/2, stragglerMinimum)
	for _, a := range st.attempts {
		if m.now.Sub(a.started) > limit && m.mayCopy(a) {
			stragglers = append(stragglers, a)
		}
	}
	slices.SortFunc(stragglers, func(a, b *attempt) int { return int(a.id - b.id) })
	return stragglers
}

// mayCopy reports whether a second attempt may run beside a.
func (m *machine) mayCopy(a *attempt) bool {
	st := a.stage
	p := &st.parts[a.index]
	return len(p.live) == 1 && p.live[0] == a && p.failures+1 < m.allowedAttempts(st) &&
		!slices.ContainsFunc(st.wantedBy, func(j *job) bool { return controlOf(j.ctx).NoSpeculation }) &&
		!slices.ContainsFunc(st.parents, incomplete)
}

// offerToStragglers uses a slot that no queued task took for a copy of a
// straggler: one with its data on w, unless settle is set.
func (m *machine) offerToStragglers(w *worker, settle bool) bool {
	for _, j := range m.turns {
		for _, st := range j.ready {
			for i, a := range st.queue.stragglers {
				p := &st.parts[a.index]
				if a.worker != w && p.shunned != w && (settle || p.placement.levelOn(w) <= NoPref) && m.mayCopy(a) {
					st.queue.stragglers = slices.Delete(st.queue.stragglers, i, i+1)
					m.launch(j, st, a.index, w)
					return true
				}
			}
		}
	}
	return false
}

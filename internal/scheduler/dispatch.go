package scheduler

import (
	"cmp"
	"context"
	"slices"

	"github.com/rddbatch/rddbatch/internal/report/meter"
)

// dispatch fills free slots. It looks only at the workers for which something
// has changed, so that a finished task costs the same on any size of cluster.
func (m *machine) dispatch() {
	// A tainted attempt may yet cache stale records, which a new task could read.
	if m.tainted > 0 {
		return
	}
	candidates := m.freed
	if m.offerAll {
		candidates = m.workers
	}
	m.freed, m.offerAll = nil, false
	if len(m.jobs) == 0 {
		return
	}
	// Every worker gets the tasks that want it before any gets those that do not.
	m.fill(candidates, false)
	m.fill(candidates, true)
}

// fill offers one slot of each worker in turn, which spreads small stages out.
func (m *machine) fill(workers []*worker, settle bool) {
	for len(workers) > 0 {
		var took []*worker
		for _, w := range workers {
			if w.hasRoom() && (m.offer(w, settle) || m.offerToStragglers(w, settle)) {
				took = append(took, w)
			}
		}
		workers = took
	}
}

// offer gives a slot to the job with the fewest that has a task for it. Unless
// settle is set, a task that would rather run elsewhere leaves the slot free.
func (m *machine) offer(w *worker, settle bool) bool {
	slices.SortFunc(m.turns, func(a, b *job) int {
		return cmp.Or(cmp.Compare(a.running, b.running), cmp.Compare(a.lastLaunch, b.lastLaunch), cmp.Compare(a.id, b.id))
	})
	for _, j := range m.turns {
		for _, st := range j.ready {
			if j.paused && st == j.result {
				continue
			}
			index, reluctant, ok := m.choose(st, w)
			if !ok {
				continue
			}
			if reluctant && !settle {
				return false
			}
			st.parts[index].queued = false
			st.queue.length--
			m.launch(j, st, index, w)
			return true
		}
	}
	return false
}

func (m *machine) launch(j *job, st *stage, index int, w *worker) {
	p := &st.parts[index]
	ctx, cancel := context.WithCancelCause(j.ctx)
	a := &attempt{
		id: m.newID(), stage: st, index: index, number: p.launches,
		worker: w, owner: j, inputs: st.currentInputs(), level: p.placement.levelOn(w),
		speculative: len(p.live) > 0, started: m.now, cancel: cancel,
	}
	if a.meter = meter.JobOf(ctx).NewTask(); a.meter != nil {
		ctx = meter.WithTask(ctx, a.meter)
	}
	p.launches++
	p.live = append(p.live, a)
	st.attempts[a.id] = a
	w.attempts = append(w.attempts, a)
	j.running++
	j.lastLaunch = a.id
	for _, parent := range a.inputs.stages {
		parent.reading++
	}

	t := Task{
		ID: a.id, Node: st.node, Shuffle: st.shuffle,
		Partition: p.partition, Attempt: a.number, Locality: a.level, Inputs: a.inputs.outputs,
	}
	if st.job != nil {
		t.Action = j.Action
	}
	m.reportTask(TaskStarted, a, nil, nil)
	w.Executor.Launch(ctx, t, func(o Outcome) { m.post(func() { m.finish(a, o) }) })
}

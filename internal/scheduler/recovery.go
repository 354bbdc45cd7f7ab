package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// Recovery is not the task's fault and spends none of its attempts, so it has
// limits of its own, for each partition while jobs hold its stage.
const (
	maxCrashes = 5 // workers lost while running it
	maxLosses  = 8 // outputs of it lost
)

func asFetchError(err error) (FetchError, bool) {
	if e, ok := errors.AsType[*FetchError](err); ok {
		return *e, true
	}
	return errors.AsType[FetchError](err)
}

// fetchFailed reports whether err blames one of the attempt's inputs, and if so
// has that made again and the task run after it.
func (m *machine) fetchFailed(a *attempt, err error) bool {
	st := a.stage
	fetch, ok := asFetchError(err)
	parent := m.shuffles[fetch.Shuffle]
	if !ok || !slices.Contains(st.parents, parent) {
		return false
	}
	switch given, wasGiven := a.inputs.outputs[fetch.Shuffle]; {
	case !wasGiven:
		st.forced = with(st.forced, fetch.Shuffle)
		m.stale = true
	case fetch.Map < 0 || fetch.Map >= len(given):
		return false
	case parent.outputs[fetch.Map].since < a.id: // Otherwise it has been replaced already.
		m.lose(parent, fetch.Map, err)
	}
	m.requeue(st, a.index)
	return true
}

// lose gives up a map output. It is made again when a task needs it.
func (m *machine) lose(st *stage, index int, cause error) {
	if st.outputs[index].worker == nil {
		return
	}
	st.drop(index)
	st.outputs[index].lost = true
	m.stale = true
	if st.activity == nil {
		return
	}
	m.requeue(st, index)
	if st.parts[index].losses++; st.parts[index].losses < maxLosses {
		return
	}
	err := fmt.Errorf("the shuffle output of %s was lost %d times: %w", st.describe(index), maxLosses, cause)
	for _, j := range slices.Clone(m.jobs) {
		if j.needs(st) {
			m.end(j, err)
		}
	}
}

// needs reports whether the job waits for st, or for a stage that reads it.
func (j *job) needs(st *stage) bool {
	return slices.ContainsFunc(j.held, func(held *stage) bool {
		return slices.Contains(held.wantedBy, j) && (held == st || slices.Contains(held.parents, st))
	})
}

// drop discards a map output, if there is one, and keeps its digest.
func (st *stage) drop(index int) {
	o := &st.outputs[index]
	if o.worker == nil {
		return
	}
	st.doomed = append(st.doomed, *o)
	o.worker, o.Handle = nil, nil
	st.published = nil
	st.remaining++
	if st.activity != nil {
		st.parts[index].done = false
	}
	st.discardDoomed()
}

func (st *stage) discardDoomed() {
	if st.reading == 0 {
		for _, o := range st.doomed {
			o.worker.Executor.Discard(st.shuffleID, o.MapOutput)
		}
		st.doomed = nil
	}
}

func (m *machine) forget(shuffle graph.ID) {
	st := m.shuffles[shuffle]
	if st == nil {
		return
	}
	if st.forgotten = true; st.holders > 0 {
		return
	}
	for index := range st.outputs {
		st.drop(index)
	}
	st.unlink()
	delete(m.shuffles, shuffle)
}

func (m *machine) removeWorker(id WorkerID, cause error) {
	if m.live[place{ProcessLocal, string(id)}] == 0 {
		return
	}
	w := m.workers[slices.IndexFunc(m.workers, func(w *worker) bool { return w.ID == id })]
	cause = fmt.Errorf("worker %s is lost: %w", id, cmp.Or(cause, errors.New("it was removed")))
	w.removed = true
	m.workers = without(m.workers, w)
	m.stale = true
	for _, at := range w.places() {
		m.leave(at)
	}
	for node, c := range m.caches {
		for partition := range c.holders {
			m.evict(CachedPartition{node, partition}, w)
		}
	}
	for _, a := range w.attempts {
		m.crashed(a, cause)
	}
	for _, st := range inOrder(maps.Values(m.shuffles)) {
		for index, o := range st.outputs {
			if o.worker == w && !o.Durable {
				m.lose(st, index, cause)
			}
		}
	}
}

// leave counts one worker fewer in a place.
func (m *machine) leave(at place) {
	if m.live[at]--; m.live[at] > 0 {
		return
	}
	delete(m.live, at)
	for _, j := range m.jobs {
		for _, st := range j.held {
			if st.isOpen() {
				m.refile(st, at)
			}
		}
	}
}

// crashed runs a task again whose worker is lost, unless it seems to be the killer.
func (m *machine) crashed(a *attempt, cause error) {
	if a.stopped != nil {
		return
	}
	a.stop(cause)
	st := a.stage
	p := &st.parts[a.index]
	if !errors.Is(cause, ErrPreempted) {
		p.crashes++
	}
	if p.crashes >= maxCrashes {
		m.fail(st, fmt.Errorf("%d workers were lost while they ran %s, which may be what kills them: %w", p.crashes, st.describe(a.index), cause))
	}
	m.requeue(st, a.index)
}

// restartReaders drops all that was made, at any remove, from a stage one of
// whose outputs has come out different. Old and new results would not add up:
// a record could be in both or in neither.
func (m *machine) restartReaders(changed *stage, index int) {
	why := fmt.Errorf("the shuffle output of %s was lost and may have come out different when computed again", changed.describe(index))
	if m.Changed != nil {
		m.Changed(changed.shuffleID)
	}
	for todo := []*stage{changed}; len(todo) > 0; todo = todo[1:] {
		source := todo[0]
		for _, node := range slices.Sorted(maps.Keys(source.caches)) {
			m.uncache(node)
			m.stale = true
		}
		for _, reader := range inOrder(maps.Keys(source.readers)) {
			for s := range reader.sources {
				delete(s.readers, reader)
			}
			reader.sources = nil
			m.restart(reader, why)
			todo = append(todo, reader)
		}
	}
}

// restart takes a stage back to before its first task.
func (m *machine) restart(st *stage, why error) {
	m.stale = true
	for index := range st.outputs {
		st.drop(index)
		st.outputs[index].lost = false // Its readers restart whatever comes out.
	}
	if st.activity == nil {
		return
	}
	m.shut(st, why)
	for _, a := range st.attempts {
		if !a.tainted && !a.worker.removed {
			a.tainted = true
			m.tainted++
		}
	}
	if j := st.job; j != nil && !j.ended && st.remaining < len(st.parts) {
		for i := range st.parts {
			st.parts[i].done = false
		}
		st.remaining = len(st.parts)
		j.paused = true
		j.notify(notice{restart: fmt.Errorf("%w, and the results already delivered cannot be taken back: run the job again", why)})
	}
}

// inOrder lists stages by age, since the order of a map would make runs differ.
func inOrder(stages iter.Seq[*stage]) []*stage {
	return slices.SortedFunc(stages, func(a, b *stage) int { return cmp.Compare(a.id, b.id) })
}

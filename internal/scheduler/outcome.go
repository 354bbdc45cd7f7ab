package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// The pause before a failed task's next attempt doubles from the first to the longest.
const (
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = 10 * time.Second
)

var errOvertaken = errors.New("another attempt finished first")

// finish takes in the outcome of an attempt.
func (m *machine) finish(a *attempt, o Outcome) {
	st, stopped := a.stage, a.stopped
	m.noteCacheChanges(a, o)
	for cached, counters := range o.CacheCounters {
		m.credit(a.creditor(), credit{cached: cached}, counters)
	}
	m.detach(a)
	switch {
	case stopped != nil:
		if o.Err == nil && st.job == nil {
			a.worker.Executor.Discard(st.shuffleID, o.Output)
		}
		m.reportTask(TaskCancelled, a, o.Counters, stopped)
	case o.Err != nil:
		m.reportTask(TaskFailed, a, o.Counters, o.Err)
		if !m.fetchFailed(a, o.Err) {
			m.taskFailed(a, o.Err)
		}
	default:
		m.taskSucceeded(a, o)
	}
	for _, j := range a.awaitedBy {
		if j.lingering--; j.lingering == 0 {
			m.retire(j)
		}
	}
}

// detach gives back all that an attempt held.
func (m *machine) detach(a *attempt) {
	a.stop(errNotNeeded)
	delete(a.stage.attempts, a.id)
	a.owner.running--
	a.worker.attempts = without(a.worker.attempts, a)
	m.freed = append(m.freed, a.worker)
	if a.tainted {
		m.tainted--
	}
	for _, parent := range a.inputs.stages {
		parent.reading--
		parent.discardDoomed()
	}
}

func (m *machine) taskSucceeded(a *attempt, o Outcome) {
	st := a.stage
	p := &st.parts[a.index]
	for len(p.live) > 0 {
		p.live[0].stop(errOvertaken)
	}
	p.done = true
	st.remaining--
	if m.Speculate {
		st.durations = append(st.durations, m.now.Sub(a.started))
	}
	m.reportTask(TaskFinished, a, o.Counters, nil)
	m.credit(a.creditor(), credit{stage: st.id, index: a.index}, o.Counters)

	if st.job != nil {
		st.job.notify(notice{partition: p.partition, value: o.Value})
	} else {
		m.keepOutput(a, o)
	}
	if st.remaining == 0 {
		m.complete(st)
	}
}

func (m *machine) keepOutput(a *attempt, o Outcome) {
	st := a.stage
	old := st.outputs[a.index]
	st.outputs[a.index] = output{MapOutput: o.Output, worker: a.worker, since: m.lastID, creditor: a.creditor()}
	if old.lost && (old.Digest == 0 || old.Digest != o.Output.Digest) {
		m.restartReaders(st, a.index)
	}
}

// creditor returns the job that the attempt's counters belong to: the first that
// computed its partition.
func (a *attempt) creditor() int64 {
	switch st := a.stage; {
	case st.job == nil && st.outputs[a.index].creditor != 0:
		return st.outputs[a.index].creditor
	case len(st.wantedBy) > 0:
		return st.wantedBy[0].id
	}
	return a.owner.id
}

// credit gives a partition's counters to a job, if that is still running. They
// replace those of an earlier attempt, whose records may have been others.
func (m *machine) credit(jobID int64, partition credit, counters Counters) {
	if i, ok := slices.BinarySearchFunc(m.jobs, jobID, func(j *job, id int64) int { return cmp.Compare(j.id, id) }); ok {
		m.jobs[i].credits[partition] = counters
	}
}

// allowedAttempts returns how often a task of a wanted stage may fail.
func (m *machine) allowedAttempts(st *stage) (most int) {
	for _, j := range st.wantedBy {
		most = max(most, cmp.Or(j.Attempts, controlOf(j.ctx).Attempts, m.Attempts))
	}
	return most
}

func (m *machine) taskFailed(a *attempt, err error) {
	st := a.stage
	p := &st.parts[a.index]
	p.failures++
	m.shun(st, a.index, a.worker)
	switch {
	case len(p.live) > 0: // Its other attempt decides.
	case !retry.IsPermanent(err) && p.failures < m.allowedAttempts(st):
		pause := min(firstBackoff<<min(p.failures-1, 16), longestBackoff)
		p.notBefore = m.now.Add(pause)
		m.after(pause, func() { m.requeue(st, a.index) })
	case p.failures == 1:
		m.fail(st, fmt.Errorf("%s failed: %w", st.describe(a.index), err))
	default:
		m.fail(st, fmt.Errorf("%s failed %d times: %w", st.describe(a.index), p.failures, err))
	}
}

// shun keeps a task off a worker, which may be the one at fault. That lasts
// long enough for the others to get over their reluctance, and no longer, since
// they may stay busy.
func (m *machine) shun(st *stage, index int, w *worker) {
	st.parts[index].shunned = w
	failures := st.parts[index].failures
	m.after(2*m.LocalityWait, func() {
		if st.activity != nil && st.parts[index].failures == failures {
			st.parts[index].shunned = nil
			m.offerAll = true
		}
	})
}

// requeue has a task run again, if its stage is still at work.
func (m *machine) requeue(st *stage, index int) {
	if st.isOpen() {
		m.enqueue(st, index, m.newLocator(st))
		m.stale = m.stale || slices.ContainsFunc(st.parents, incomplete)
	}
}

func (st *stage) describe(index int) string {
	return fmt.Sprintf("partition %d of %s", st.parts[index].partition, describe(st.node))
}

package yarn

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/yarn/api"
)

const (
	// Unless their number is given, workers come a few at first. They double for as
	// long as tasks wait, so a small job does not take a large cluster.
	firstWorkers = 8
	doubling     = 2 * time.Second

	// secondThoughts is how old an ask must be to be withdrawn. The pause between
	// two stages should not lose it its place in the queue.
	secondThoughts = 10 * time.Second

	// startingTime is how long a granted container is worth waiting for. Its node
	// may have to fetch the binary.
	startingTime = 15 * time.Second

	// falseStarts is how many workers in a row, beyond one for each that is wanted,
	// may fail before they are ready.
	falseStarts = 2 * mostStrikes
)

// A pool decides how many workers the open stages need, and where. It does no I/O.
type pool struct {
	most, slots int
	idle        time.Duration

	changed  chan struct{} // the wishes may have
	hopeless chan error

	mu        sync.Mutex
	hosts     *hosts
	stages    map[int64]*stage
	workers   map[int64]*worker
	numbered  int64
	ceiling   int
	raised    time.Time
	failures  int
	progress  float32
	verdict   *verdict
	concluded bool
}

type stage struct {
	tasks, done int
	inputs      [][]string // the hosts of each task's
}

type worker struct {
	number int64
	wanted place
	since  time.Time // it was asked for, and then granted

	host          string
	conn          io.Closer // once it has arrived
	loss          loss
	granted, lost chan struct{} // are closed once host and loss are set
}

func newPool(s Sizing, size api.Resource, nodes []api.Node, idle time.Duration, gradual bool) *pool {
	p := &pool{
		most: s.Workers, ceiling: s.Workers, slots: exec.Slots(s.Cores, s.Memory), idle: idle, hosts: newHosts(nodes, size),
		changed: make(chan struct{}, 1), hopeless: make(chan error, 1),
		stages: map[int64]*stage{}, workers: map[int64]*worker{},
	}
	if gradual {
		p.ceiling = min(p.most, firstWorkers)
	}
	return p
}

func (p *pool) observe(e scheduler.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch st := p.stages[e.Stage]; {
	case e.Kind == scheduler.StageStarted:
		p.stages[e.Stage] = &stage{e.Tasks, e.Done, e.Inputs}
		offer(p.changed, struct{}{})
	case st == nil:
	case e.Kind == scheduler.StageFinished:
		p.progress = p.progressNow()
		delete(p.stages, e.Stage)
	case e.Kind == scheduler.TaskFailed:
		if _, isInputLost := errors.AsType[scheduler.FetchError](e.Err); !isInputLost {
			p.blame(e.Host)
		}
	case e.Kind == scheduler.TaskFinished:
		st.done = e.Done
		p.hosts.pardon(e.Host)
	}
}

// progressNow gives each stage half of what is left, as the number to come is unknown.
func (p *pool) progressNow() float32 {
	tasks, done := p.load()
	return p.progress + (1-p.progress)/2*float32(done)/float32(max(tasks, 1))
}

func (p *pool) load() (tasks, done int) {
	for _, st := range p.stages {
		tasks, done = tasks+st.tasks, done+st.done
	}
	return tasks, done
}

func (p *pool) wishes() wishes {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resize(time.Now())
	w := wishes{Workers: map[int64]place{}, Avoid: p.hosts.avoided(), Progress: p.progressNow(), Verdict: p.verdict}
	for number, worker := range p.workers {
		w.Workers[number] = worker.wanted
	}
	return w
}

func (p *pool) resize(now time.Time) {
	tasks, done := p.load()
	useful := (tasks - done + p.slots - 1) / p.slots
	if len(p.workers) < p.ceiling || !p.allArrived() {
		p.raised = now
	} else if useful > p.ceiling && now.Sub(p.raised) >= doubling {
		p.ceiling = min(2*p.ceiling, p.most)
	}
	target := min(useful, p.ceiling)
	var taken []string
	for _, w := range p.workers {
		switch waited := now.Sub(w.since); {
		case w.host == "" && waited > secondThoughts && len(p.workers) > target:
			p.remove(w)
		case w.host != "" && waited > silence && w.conn == nil: // YARN takes ten minutes to miss a node
			p.retire(w, false, errors.New("it has not called"))
		default:
			taken = append(taken, cmp.Or(w.host, w.wanted.Host))
		}
	}
	if target <= len(taken) {
		return
	}
	var inputs [][]string
	for _, st := range p.stages {
		inputs = append(inputs, st.inputs...)
	}
	for _, at := range p.hosts.choose(inputs, taken, target-len(taken)) {
		p.numbered++
		p.workers[p.numbered] = &worker{number: p.numbered, wanted: at, since: now, granted: make(chan struct{}), lost: make(chan struct{})}
	}
}

func (p *pool) allArrived() bool {
	for _, w := range p.workers {
		if w.conn == nil {
			return false
		}
	}
	return true
}

// expectsMore reports whether a worker that has waited so long should wait on for
// the others. Alone, it would take the tasks whose input is on their hosts.
func (p *pool) expectsMore(waited time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.workers {
		if w.conn == nil && w.wanted.Host != "" && (waited < insistence || w.host != "" && waited < startingTime) {
			return true
		}
	}
	return false
}

func (p *pool) hear(n news) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for number, host := range n.Granted {
		if w := p.workers[number]; w != nil {
			w.host, w.since = host, time.Now()
			close(w.granted)
		}
	}
	for _, l := range n.Losses {
		if w := p.workers[l.Worker]; w != nil && w.loss.Cause == "" {
			w.loss = l
			close(w.lost)
			if w.conn == nil {
				p.retire(w, false, errors.New(l.Cause))
			} else {
				go w.conn.Close() // its node may be cut off
			}
		}
	}
	if n.Failure != "" {
		offer(p.hopeless, errors.New(n.Failure))
	}
	p.concluded = n.Concluded
}

func (p *pool) worker(number int64) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.workers[number]
}

// arrive returns where a worker runs, if it is still wanted.
func (p *pool) arrive(w *worker, conn io.Closer) (_ place, wanted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.workers[w.number] == nil || w.conn != nil {
		return place{}, false
	}
	w.conn = conn
	return p.hosts.place(w.host), true
}

func (p *pool) causeOfLoss(w *worker) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.loss.Preempted {
		return fmt.Errorf("on %s, %w", w.host, scheduler.ErrPreempted)
	}
	return fmt.Errorf("on %s, %s", w.host, cmp.Or(w.loss.Cause, "it has hung up"))
}

func (p *pool) leave(w *worker, wasReady bool, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.workers[w.number] != nil {
		p.retire(w, wasReady, cause)
	}
}

func (p *pool) retire(w *worker, wasReady bool, cause error) {
	p.remove(w)
	if wasReady {
		p.failures = 0
	}
	if w.loss.Preempted || errors.Is(cause, exec.ErrIdle) {
		return
	}
	p.blame(w.host)
	if !wasReady && !slices.ContainsFunc(slices.Collect(maps.Values(p.workers)), func(w *worker) bool { return w.conn != nil }) {
		if p.failures++; p.failures >= falseStarts+len(p.workers) {
			offer(p.hopeless, fmt.Errorf("a worker could not start on %s: %w", w.host, cause))
		}
	}
}

func (p *pool) remove(w *worker) {
	delete(p.workers, w.number)
	if w.conn != nil {
		go w.conn.Close()
	}
	offer(p.changed, struct{}{})
}

// blame counts a failure against a host, and gives up the workers of one that keeps failing.
func (p *pool) blame(host string) {
	if p.hosts.strike(host) {
		for _, w := range p.workers {
			if cmp.Or(w.host, w.wanted.Host) == host {
				p.remove(w)
			}
		}
	}
}

// startOver forgets every worker, since a new master has come.
func (p *pool) startOver(master arrival, size api.Resource) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.hosts.seat(master, size); err != nil {
		offer(p.hopeless, err)
	}
	for _, w := range p.workers {
		p.remove(w)
	}
}

func (p *pool) conclude(v verdict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.verdict = &v
	offer(p.changed, struct{}{})
}

func (p *pool) isConcluded() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.concluded
}

package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/secret"
)

// patience is how long a cancelled attempt may go on. Only the end of its worker
// stops a function that never looks at its context.
const patience = 10 * time.Second

// ErrIdle is why a worker is ended after [Connection.Idle].
var ErrIdle = errors.New("it was idle")

var (
	errSilent = errors.New("it has stopped answering")
	errStuck  = errors.New("a cancelled task would not stop")
)

// A link is the [scheduler.Executor] for one worker in another process.
type link struct {
	cluster *Cluster
	wire    *wire
	cut     context.CancelCauseFunc

	// Only the functions in the outbox use told, inputs and secrets.
	outbox  *queue
	told    Told
	inputs  map[graph.ID][]scheduler.MapOutput
	secrets int // how many the worker has

	mu       sync.Mutex
	attempts map[int64]*remoteAttempt
	lost     error
	cached   map[graph.ID]map[int]bool // the partitions of each node
}

type remoteAttempt struct {
	scheduler.Task
	done    func(scheduler.Outcome)
	meter   *meter.Task
	unwatch func() bool
	reaper  *time.Timer // once it is cancelled
}

// Serve gives a worker tasks until it is lost, and returns why.
func (c *Cluster) Serve(connection Connection) (wasReady bool, _ error) {
	ctx, cut := context.WithCancelCause(c.ctx)
	l := &link{
		cluster: c, wire: newWire(connection.Stream), cut: cut, outbox: newQueue(),
		told: Told{}, inputs: map[graph.ID][]scheduler.MapOutput{}, attempts: map[int64]*remoteAttempt{},
		cached: map[graph.ID]map[int]bool{}, secrets: connection.Secrets,
	}
	c.mu.Lock()
	c.started++
	c.links[l] = true
	id := scheduler.WorkerID(fmt.Sprint(c.started))
	c.mu.Unlock()

	var both sync.WaitGroup
	both.Go(func() {
		if err := send(l.wire, c.setup); err != nil {
			cut(err)
		}
		l.outbox.run(ctx)
	})
	both.Go(func() {
		cut(l.listen(connection.Idle, func() {
			wasReady = true
			c.scheduler.AddWorker(scheduler.Worker{ID: id, Host: connection.Host, Rack: connection.Rack, Slots: c.slots, Executor: l})
		}))
	})
	<-ctx.Done()
	cause, ending := context.Cause(ctx), connection.Stream.Close()
	if errors.Is(cause, io.EOF) {
		cause = cmp.Or(ending, errors.New("it has exited"))
	}
	both.Wait()

	c.mu.Lock()
	delete(c.links, l)
	for _, readers := range c.readers {
		delete(readers, l)
	}
	c.mu.Unlock()
	// The scheduler hears of the loss first, so that it does not blame the tasks.
	c.scheduler.RemoveWorker(id, cause)
	l.abandon(cause)
	return wasReady, cause
}

func (l *link) listen(idle time.Duration, ready func()) error {
	ready = sync.OnceFunc(ready)
	watchdog := time.AfterFunc(silence, func() { l.cut(errSilent) })
	defer watchdog.Stop()
	for lastUsed := time.Now(); ; {
		r, err := receive[report](l.wire)
		if err != nil {
			return err
		}
		if r.Task == 0 && r.Err != nil {
			return r.Err
		}
		watchdog.Reset(silence)
		ready()
		if l.noteUse(r) {
			lastUsed = time.Now()
		} else if idle > 0 && time.Since(lastUsed) > idle {
			return ErrIdle
		}
		l.noteTraffic(r.Running)
		if a := l.take(r.Task); a != nil {
			a.done(a.outcome(r))
		}
	}
}

// noteUse follows the worker's cache, and reports whether it has that or a task.
func (l *link) noteUse(r report) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range r.Cached {
		if l.cached[p.Node] == nil {
			l.cached[p.Node] = map[int]bool{}
		}
		l.cached[p.Node][p.Partition] = true
	}
	for _, p := range r.Evicted {
		if delete(l.cached[p.Node], p.Partition); len(l.cached[p.Node]) == 0 {
			delete(l.cached, p.Node)
		}
	}
	return len(l.attempts)+len(l.cached) > 0
}

func (l *link) noteTraffic(running map[int64]meter.Traffic) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, traffic := range running {
		if a := l.attempts[id]; a != nil {
			a.meter.Adopt(meter.Usage{Traffic: traffic})
		}
	}
}

func (a *remoteAttempt) outcome(r report) scheduler.Outcome {
	a.meter.Adopt(r.Usage)
	o := scheduler.Outcome{Err: r.Err.restore(), Counters: r.Counters, Cached: r.Cached, Evicted: r.Evicted, CacheCounters: r.CacheCounters}
	switch {
	case o.Err != nil:
	case a.Shuffle != nil:
		o.Output = scheduler.MapOutput{Handle: r.Output, Digest: r.Output.Digest, Durable: true}
	default:
		o.Value, o.Err = a.action().Receive(r.Value, r.Output)
	}
	return o
}

func (a *remoteAttempt) action() Portable {
	if a.Shuffle != nil {
		return a.Shuffle.Action.(Portable)
	}
	return a.Action.(Portable)
}

// take returns an attempt that has not ended, for the caller to end.
func (l *link) take(id int64) *remoteAttempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.attempts[id]
	if a != nil {
		delete(l.attempts, id)
		if a.unwatch(); a.reaper != nil {
			a.reaper.Stop()
		}
	}
	return a
}

// abandon ends all attempts, and any that are yet to be launched.
func (l *link) abandon(cause error) {
	l.mu.Lock()
	// Map outputs keep the link reachable, and it must not do so for the graph.
	l.lost, l.told, l.inputs = cause, nil, nil
	l.outbox.take()
	ids := slices.Collect(maps.Keys(l.attempts))
	l.mu.Unlock()
	for _, id := range ids {
		l.take(id).done(scheduler.Outcome{Err: cause})
	}
}

// Launch implements [scheduler.Executor].
func (l *link) Launch(ctx context.Context, t scheduler.Task, done func(scheduler.Outcome)) {
	l.cluster.noteReader(l, t.Inputs)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost != nil {
		go done(scheduler.Outcome{Err: l.lost})
		return
	}
	a := &remoteAttempt{Task: t, done: done, meter: meter.From(ctx)}
	l.attempts[t.ID] = a
	l.outbox.add(func() { l.launch(a) })
	a.unwatch = context.AfterFunc(ctx, func() { l.cancel(t.ID) })
}

func (l *link) launch(a *remoteAttempt) {
	if news := secret.Noted(l.secrets); len(news) > 0 {
		l.secrets += len(news)
		l.send(order{Secrets: news})
	}
	work, err := a.action().Describe(l.told)
	if err == nil {
		if err = checkSize("a task's arguments and broadcasts", work); err != nil {
			defer l.cut(err) // it was not told what has been noted
		}
	}
	if err != nil {
		if l.take(a.ID) != nil {
			a.done(scheduler.Outcome{Err: retry.Permanent(err)})
		}
		return
	}
	inputs := make(map[graph.ID][]*Exported, len(a.Inputs))
	for id, outputs := range a.Inputs {
		// Tasks share one list of outputs for as long as it holds.
		if known := l.inputs[id]; len(known) > 0 && &known[0] == &outputs[0] {
			inputs[id] = nil
			continue
		}
		l.inputs[id], inputs[id] = outputs, make([]*Exported, len(outputs))
		for i, o := range outputs {
			inputs[id][i] = o.Handle.(*Exported)
		}
	}
	l.send(order{Launch: &launch{a.ID, a.Partition, a.Attempt, work, inputs, a.meter.CountsKeys()}})
}

func (l *link) cancel(id int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.attempts[id]; a != nil {
		a.reaper = time.AfterFunc(patience, func() { l.cut(errStuck) })
		l.outbox.add(func() { l.send(order{Cancel: id}) })
	}
}

func (l *link) send(o order) {
	if err := send(l.wire, o); err != nil {
		l.cut(err)
	}
}

func (l *link) forget(id graph.ID) {
	l.outbox.add(func() {
		if _, ok := l.told[id]; ok {
			delete(l.told, id)
			l.send(order{Forget: id})
		}
	})
}

// Uncache implements [scheduler.Executor].
func (l *link) Uncache(node graph.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.cached, node)
	l.outbox.add(func() { l.send(order{Uncache: node}) })
}

// Discard implements [scheduler.Executor]. It also works once the worker is lost.
func (l *link) Discard(shuffle graph.ID, o scheduler.MapOutput) {
	c := l.cluster
	c.Remove(o.Handle.(*Exported))
	c.mu.Lock()
	defer c.mu.Unlock()
	for reader := range c.readers[shuffle] {
		reader.outbox.add(func() {
			delete(reader.inputs, shuffle)
			reader.send(order{Drop: shuffle})
		})
	}
	delete(c.readers, shuffle)
}

func (c *Cluster) noteReader(l *link, inputs map[graph.ID][]scheduler.MapOutput) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, outputs := range inputs {
		if len(outputs) == 0 {
			continue
		}
		if c.readers[id] == nil {
			c.readers[id] = map[*link]bool{}
		}
		c.readers[id][l] = true
	}
}

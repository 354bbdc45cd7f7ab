package exec

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/source"
)

// A Portable is an action that a worker can do.
type Portable interface {
	// Describe returns what [Program.Action] needs to find the action. It leaves
	// out what told shows that the worker knows, and notes there what it adds.
	Describe(told Told) ([]byte, error)

	// Receive returns a result task's value, from the bytes or the output that
	// the action gave on the worker. It is called for every attempt that succeeds.
	Receive(value []byte, output *Exported) (any, error)
}

// Told is what one worker has been told. An entry lasts until [Cluster.Forget]
// is called with its ID.
type Told map[graph.ID]any

// A Connection leads to a worker that is running [Serve].
type Connection struct {
	// Stream must be authenticated and private. Close ends the worker and any
	// Read or Write, may be called again, and says how the worker ended.
	Stream io.ReadWriteCloser

	Host, Rack string

	// Idle, if it is set, is how long the worker is kept with no task and no cache.
	Idle time.Duration

	// Secrets is how many of [secret.Noted] the worker was started with. Later ones
	// follow on the stream.
	Secrets int
}

// A Launcher starts one worker.
type Launcher func(ctx context.Context) (Connection, error)

// A Cluster is the driver's side of its workers. It offers them to a scheduler.
type Cluster struct {
	scheduler *scheduler.Scheduler
	setup     Setup
	folder    folder
	slots     int

	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
	removals *queue

	mu      sync.Mutex
	started int
	links   map[*link]bool
	readers map[graph.ID]map[*link]bool // that know the outputs of each shuffle
}

// NewCluster returns a cluster without workers. Each will run so many tasks at once.
func NewCluster(s *scheduler.Scheduler, stores source.Resolver, setup Setup, slots int) *Cluster {
	c := &Cluster{
		scheduler: s, setup: setup, folder: folder{stores, setup.Folder}, slots: slots,
		removals: newQueue(), links: map[*link]bool{}, readers: map[graph.ID]map[*link]bool{},
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.running.Go(func() { c.removals.run(c.ctx) })
	return c
}

// falseStarts is how many workers in a row may fail before they are ready.
const falseStarts = 3

// Keep keeps one more worker running, and replaces it whenever it is lost. If
// none will start, it calls giveUp.
func (c *Cluster) Keep(start Launcher, giveUp func(error)) {
	c.running.Go(func() {
		for failures := 0; c.ctx.Err() == nil; {
			connection, err := start(c.ctx)
			wasReady := false
			if err == nil {
				wasReady, err = c.Serve(connection)
			}
			if failures++; wasReady {
				failures = 0
			} else if failures == falseStarts {
				giveUp(fmt.Errorf("a worker could not start: %w", err))
				return
			}
		}
	})
}

// Forget has the workers drop what they were told under an ID.
func (c *Cluster) Forget(id graph.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for l := range c.links {
		l.forget(id)
	}
}

// Open returns a result task's output, for ctx's task on the driver to read.
func (c *Cluster) Open(ctx context.Context, e *Exported) (*shuffle.Output, error) {
	outputs, err := c.folder.open(ctx, []*Exported{e}, 1)
	if err != nil {
		return nil, err
	}
	return outputs[0], nil
}

// Remove deletes an output soon. One that cannot be deleted goes with the folder.
func (c *Cluster) Remove(e *Exported) {
	c.removals.add(func() {
		if store, _, err := c.folder.stores.Resolve(c.ctx, c.folder.url); err == nil {
			_ = store.RemoveAll(c.ctx, e.File.Path)
		}
	})
}

// Close ends the workers. The folder is the caller's to delete.
func (c *Cluster) Close() {
	c.cancel()
	c.running.Wait()
}

// A queue runs functions one by one, and never keeps their senders waiting.
type queue struct {
	mu    sync.Mutex
	todo  []func()
	added chan struct{}
}

func newQueue() *queue { return &queue{added: make(chan struct{}, 1)} }

func (q *queue) add(f func()) {
	q.mu.Lock()
	q.todo = append(q.todo, f)
	q.mu.Unlock()
	select {
	case q.added <- struct{}{}:
	default:
	}
}

func (q *queue) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-q.added:
		}
		for _, f := range q.take() {
			f()
		}
	}
}

// take empties the queue.
func (q *queue) take() (todo []func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	todo, q.todo = q.todo, nil
	return todo
}

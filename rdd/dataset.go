package rdd

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/sink"
)

// A Dataset is a partitioned list of records that is computed when an action
// needs it. It is safe for concurrent use.
type Dataset[T any] struct {
	*node

	// compute pushes a partition's records to yield, until it returns false.
	compute func(t *Task, partition int, yield func(T) bool) error
}

// Session returns the session that the dataset belongs to.
func (d *Dataset[T]) Session() *Session { return d.session }

// A Pair is a record with a key.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// A node is the part of a dataset that does not depend on its type. It becomes
// ready in two steps, each taken once, when an action first needs it.
type node struct {
	vertex  *graph.Node
	session *Session
	parents []*node
	dataset anyDataset // unless it stands for an action
	builtIn bool       // whether one of our commands made it, rather than a user's code
	mistake error      // in how this node or an ancestor was built

	// plan sets the vertex's partitions and dependencies, and the fields below.
	// It may list files, but reads none.
	plan    step
	bytes   int64         // a rough size, which shapes the shuffles downstream
	layout  *partitioning // if the keys are known to be partitioned
	details string        // for Explain

	// prepare, if the node has one, runs the jobs that it depends on.
	prepare step

	exchange *exchange                        // if it is wide
	write    func(*Task, *sink.Attempt) error // if it stands for [Files]
	decision any                              // see decide
	lends    bool                             // whether records hold groups, which last only for the call
	storage  atomic.Int32
	misuse   atomic.Pointer[error] // a mistake that was made later, by Persist

	// What follows serves sessions with workers.
	origin          *call // that made it, on the driver
	encodedDecision atomic.Pointer[[]byte]
	layoutFrom      *node // whose layout it has, though it is no parent
	checksPlan      bool  // against the driver's, on a worker
}

// A step is work that succeeds at most once.
type step struct {
	do   func(ctx context.Context) error
	turn chan struct{}
	done atomic.Bool
}

// newDataset returns a dataset with a node from newNode.
func newDataset[T any](s *Session, op string, parents ...*node) *Dataset[T] {
	d := &Dataset[T]{node: newNode(s, op, parents...)}
	d.dataset = d
	return d
}

// newNode returns a node whose partitions are those of its first parent, until
// the caller gives it another plan.
func newNode(s *Session, op string, parents ...*node) *node {
	site, builtIn := callSite()
	n := &node{vertex: &graph.Node{ID: graph.NewID(), Op: op, Site: site}, session: s, parents: parents, builtIn: builtIn}
	n.plan.turn, n.prepare.turn = make(chan struct{}, 1), make(chan struct{}, 1)
	for _, parent := range parents {
		if n.mistake == nil {
			n.mistake = parent.mistake
		}
		if parent.session != s {
			n.refuse(errors.New("its inputs belong to different sessions"))
		}
	}
	n.plan.do = func(context.Context) error {
		n.vertex.Partitions, n.bytes = parents[0].vertex.Partitions, parents[0].bytes
		n.vertex.Deps = []graph.Dependency{{Parent: parents[0].vertex}}
		return nil
	}
	return n
}

// keepsKeys marks a narrow dataset that cannot change a key or its partition.
func keepsKeys[T any](d *Dataset[T]) *Dataset[T] {
	d.inheritLayout()
	return d
}

func (n *node) inheritLayout() {
	plan := n.plan.do
	n.plan.do = func(ctx context.Context) error {
		n.layout = n.parents[0].layout
		return plan(ctx)
	}
}

// refuse notes a mistake, if err is one, for the action to return.
func (n *node) refuse(err error) {
	if err != nil && n.mistake == nil {
		n.mistake = n.blame(err)
	}
}

func (n *node) blame(err error) error {
	return fmt.Errorf("%s at %s: %w", n.vertex.Op, n.vertex.Site, err)
}

// planned plans the node and its ancestors.
func (n *node) planned(ctx context.Context) error {
	if n.mistake != nil {
		return n.mistake
	}
	return n.take(ctx, func(n *node) *step { return &n.plan })
}

// ready plans and prepares the node and its ancestors.
func (n *node) ready(ctx context.Context) error {
	if err := n.planned(ctx); err != nil {
		return err
	}
	return n.take(ctx, func(n *node) *step { return &n.prepare })
}

// take takes one step for the node, after its ancestors have taken theirs.
func (n *node) take(ctx context.Context, of func(*node) *step) (err error) {
	if misuse := n.misuse.Load(); misuse != nil {
		return *misuse
	}
	s := of(n)
	if s.done.Load() {
		return nil
	}
	for _, parent := range n.parents {
		if err := parent.take(ctx, of); err != nil {
			return err
		}
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if s.do != nil && !s.done.Load() {
		if err := catch(func() error { return s.do(ctx) }); isPanic(err) {
			return n.blame(err)
		} else if err != nil {
			return err
		}
	}
	s.done.Store(true)
	return nil
}

// decide returns what only the driver can know about a node, such as a listing
// or a sample. A node makes at most one decision, which is plain data.
func decide[D any](n *node, onDriver func() (D, error)) (D, error) {
	if n.session.isWorker {
		return codec.Unmarshal[D](*n.encodedDecision.Load())
	}
	decision, err := onDriver()
	if n.decision = decision; err != nil || n.session.cluster == nil {
		return decision, err
	}
	encoded, err := codec.Marshal(decision)
	if err != nil {
		return decision, n.blame(fmt.Errorf("its partitions cannot be sent to workers: %w", err))
	}
	n.encodedDecision.Store(&encoded)
	return decision, nil
}

// each computes a partition, or reads it from the cache.
func (d *Dataset[T]) each(t *Task, partition int, yield func(T) bool) error {
	if level := StorageLevel(d.storage.Load()); level != 0 {
		return eachCached(d, t, partition, level, yield)
	}
	return d.compute(t, partition, yield)
}

package rdd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/source"
)

// A replica is a worker's copy of the driver's graph, under the driver's IDs. It
// implements [exec.Program].
type replica struct {
	session    *Session
	calls      map[graph.ID][]nodeRecord
	twins      map[graph.ID]twin
	broadcasts map[graph.ID]any // encoded, until a call tells their type
}

// A twin is a node, or the reason why the worker could not build it.
type twin struct {
	node *node
	err  error
}

func (w *replica) Executor() *exec.Executor { return w.session.executor }

func (w *replica) Stores() source.Resolver { return w.session.stores }

func (w *replica) Forget(id graph.ID) {
	for _, r := range w.calls[id] {
		delete(w.twins, r.ID)
		w.session.executor.Uncache(r.ID)
	}
	delete(w.calls, id)
	delete(w.broadcasts, id)
}

func (w *replica) node(id graph.ID) (*node, error) {
	t, ok := w.twins[id]
	if !ok {
		return nil, fmt.Errorf("the worker was not told of dataset %d", id)
	}
	return t.node, t.err
}

func (w *replica) Action(ctx context.Context, description []byte) (exec.Action, error) {
	b, err := codec.Unmarshal[briefing](description)
	if err != nil {
		return nil, err
	}
	w.learn(&b)
	n, err := w.node(b.Request.Node)
	if err != nil {
		return nil, err
	}
	if err := n.planned(ctx); err != nil {
		return nil, err
	}
	// An exchange is sampled in order to become ready.
	needed := []*node{n}
	if b.Request.Kind == toSample {
		needed = n.parents
	}
	for _, n := range needed {
		if err := n.ready(ctx); err != nil {
			return nil, err
		}
	}
	return n.action(b.Request), nil
}

func (w *replica) learn(b *briefing) {
	for id, encoded := range b.Broadcasts {
		w.broadcasts[id] = encoded
	}
	for _, c := range b.Calls {
		var made []*node
		err := catch(func() (err error) {
			made, err = w.replay(c)
			return err
		})
		w.calls[c.ID] = c.Made
		for i, r := range c.Made {
			if w.twins[r.ID] = (twin{err: err}); err == nil {
				w.twins[r.ID] = twin{node: made[i]}
			}
		}
	}
	for _, state := range b.Nodes {
		if n := w.twins[state.ID].node; n != nil {
			n.storage.Store(state.Storage)
			if state.Decision != nil {
				n.encodedDecision.Store(&state.Decision)
			}
			n.expect(state.Partitions)
		}
	}
}

// expect has a node that is yet to be planned check its number of partitions.
func (n *node) expect(partitions int) {
	if n.checksPlan {
		return
	}
	plan := n.plan.do
	n.checksPlan, n.plan.do = true, func(ctx context.Context) error {
		err := plan(ctx)
		if err == nil && n.vertex.Partitions != partitions {
			n.refuse(fmt.Errorf("%w: this has %d partitions on the driver and %d on a worker", errDiffers, partitions, n.vertex.Partitions))
			return n.mistake
		}
		return err
	}
}

var errDiffers = errors.New("a builder must make the same graph from the same argument")

// replay repeats a call, and gives its nodes the driver's IDs if they agree.
func (w *replica) replay(c *callRecord) ([]*node, error) {
	d, err := findDefinition(c.Builder)
	if err != nil {
		return nil, err
	}
	made, err := d.replay(w, c)
	if err != nil {
		return nil, fmt.Errorf("%q failed on a worker: %w", c.Builder.Name, err)
	}
	for i, want := range c.Made[:min(len(made), len(c.Made))] {
		n := made[i]
		if n.vertex.ID = want.ID; c.Builder.Own {
			n.vertex.Site = want.Site // the user's line is not on this stack
		}
		if got := n.record(); got.Op != want.Op || got.Site != want.Site || got.Type != want.Type || !slices.Equal(got.Parents, want.Parents) {
			return nil, fmt.Errorf("%w: where %q made %s at %s on the driver, it made %s at %s on a worker, or gave it other inputs",
				errDiffers, c.Builder.Name, want.Op, want.Site, got.Op, got.Site)
		}
	}
	if len(made) != len(c.Made) {
		return nil, fmt.Errorf("%w: %q made %d datasets on the driver and %d on a worker", errDiffers, c.Builder.Name, len(c.Made), len(made))
	}
	return made, nil
}

package scheduler

import (
	"context"
	"slices"

	"github.com/rddbatch/rddbatch/internal/graph"
)

type observerKey struct{}

// WithObserver returns a context whose jobs pass the events of their attempts to
// observe, with their outlines and meters. It must not block, and is called
// concurrently only by different schedulers.
func WithObserver(ctx context.Context, observe func(Event)) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

func observerOf(ctx context.Context) func(Event) {
	observe, _ := ctx.Value(observerKey{}).(func(Event))
	return observe
}

// An Outline describes a stage to people.
type Outline struct {
	Node graph.ID

	// Sources are the operators from which its records come: those that read
	// files or shuffles. Goal is the operator or the action that they are for.
	Sources []string
	Goal    string

	Reads      []graph.ID // shuffles
	InputBytes int64      // in the files that it reads
}

func (st *stage) describeToPeople() *Outline {
	if st.outline != nil {
		return st.outline
	}
	o := &Outline{Node: st.node.ID}
	if st.job != nil {
		o.Goal = st.job.Goal
	} else {
		o.Goal = st.shuffle.Op
	}
	for _, n := range st.fused {
		isWide := slices.ContainsFunc(n.Deps, func(d graph.Dependency) bool { return d.Shuffle != nil })
		if (isWide || len(n.Deps) == 0) && !slices.Contains(o.Sources, n.Op) {
			o.Sources = append(o.Sources, n.Op)
		}
		o.InputBytes += n.InputBytes
	}
	for _, read := range st.reads {
		o.Reads = append(o.Reads, read.Shuffle.ID)
	}
	st.outline = o
	return o
}

package aggregate

import (
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
)

// An Accumulator folds rows into one group within a task, such as while they are
// being written. Its state can be sent to another that has the same calls.
type Accumulator struct {
	states  *States
	total   uint32
	targets []uint32
}

// NewAccumulator returns an accumulator for calls that are all [Call.Mergeable].
func NewAccumulator(ctx context.Context, schema column.Schema, calls []Call) (*Accumulator, error) {
	for _, call := range calls {
		if !call.Mergeable() {
			return nil, fmt.Errorf("%s needs a grouping of its own", call.Name)
		}
	}
	plan, err := NewPlan(schema, calls)
	if err != nil {
		return nil, err
	}
	states := plan.NewStates(ctx)
	return &Accumulator{states: states, total: states.add(1)}, nil
}

// Add folds rows in.
func (a *Accumulator) Add(b *column.Batch) {
	a.targets = reuse.Slice(a.targets, b.Len)
	for i := range a.targets {
		a.targets[i] = a.total
	}
	a.states.Load(b)
	a.states.update(0, a.targets)
}

// Partial returns the encoded state.
func (a *Accumulator) Partial() []byte { return a.states.Append(nil, uint64(a.total)) }

// Merge folds in the Partial of rows that come after those so far.
func (a *Accumulator) Merge(partial []byte) {
	a.states.merge(a.total, a.states.decode(partial))
	a.total = a.states.keepOnly(a.total)
}

// Result returns one row, with a column for each call.
func (a *Accumulator) Result() (*column.Batch, error) {
	columns := make([]*column.Vector, len(a.states.plan.Results))
	return &column.Batch{Len: 1, Columns: columns}, a.states.results(columns, []uint32{a.total})
}

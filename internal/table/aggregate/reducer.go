package aggregate

import (
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
)

// A Reducer finishes groups one after the other. A group takes its partial
// states in the order of their rows, and then the values of its lanes.
type Reducer struct {
	states     *States
	collectors []*collector
	out        []*column.Vector

	closed         []uint32
	open, incoming uint32 // states
	isOpen, empty  bool
	carried        []byte
}

// NewReducer returns a reducer that draws on the memory of ctx's task.
func (p *Plan) NewReducer(ctx context.Context) *Reducer {
	r := &Reducer{states: p.NewStates(ctx), out: make([]*column.Vector, len(p.Results))}
	r.incoming = r.states.add(1)
	for _, l := range p.Lanes {
		r.collectors = append(r.collectors, p.newCollector(l))
	}
	return r
}

// Free gives the memory back before the task ends.
func (r *Reducer) Free() { r.states.Free() }

// Open starts a group, and closes the one before.
func (r *Reducer) Open() {
	r.Close()
	r.open, r.isOpen, r.empty = r.states.add(1), true, true
}

// Close ends the open group, if any.
func (r *Reducer) Close() {
	if !r.isOpen {
		return
	}
	r.closed, r.isOpen = append(r.closed, r.open), false
	for _, c := range r.collectors {
		c.close(r.states.words[r.open:])
	}
}

// Merge adds an encoded state to the open group.
func (r *Reducer) Merge(partial []byte) {
	if r.empty {
		r.states.decode(r.open, partial)
		r.empty = false
		return
	}
	r.states.decode(r.incoming, partial)
	r.states.merge(r.open, r.incoming)
}

// Collect adds the next value of a lane, with its order, to the open group.
func (r *Reducer) Collect(lane int, order, value []byte) {
	r.collectors[lane].add(r.states.words[r.open:], order, value)
}

// Results returns the columns of the closed groups, which last until Forget.
func (r *Reducer) Results() ([]*column.Vector, error) {
	for _, c := range r.collectors {
		r.out[c.result] = c.results()
	}
	return r.out, r.states.results(r.out, r.closed)
}

// Forget drops the closed groups.
func (r *Reducer) Forget() {
	for _, c := range r.collectors {
		c.forgetClosed()
	}
	r.closed = r.closed[:0]
	r.carried = r.states.Append(r.carried[:0], uint64(r.open))
	r.states.Reset()
	r.incoming, r.open = r.states.add(1), r.states.add(1)
	r.states.decode(r.open, r.carried)
}

// An Accumulator folds rows into one group within a task, such as while they are
// being written. Its state can be sent to another that has the same calls.
type Accumulator struct {
	reducer *Reducer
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
	a := &Accumulator{reducer: plan.NewReducer(ctx)}
	a.reducer.Open()
	a.reducer.empty = false
	return a, nil
}

// Add folds rows in.
func (a *Accumulator) Add(b *column.Batch) {
	a.targets = resize(a.targets, b.Len)
	for i := range a.targets {
		a.targets[i] = a.reducer.open
	}
	a.reducer.states.Load(b)
	a.reducer.states.update(0, a.targets)
}

// Partial returns the encoded state.
func (a *Accumulator) Partial() []byte { return a.reducer.states.Append(nil, uint64(a.reducer.open)) }

// Merge folds in the Partial of rows that come after those so far.
func (a *Accumulator) Merge(partial []byte) { a.reducer.Merge(partial) }

// Result ends the accumulator, and returns one row with a column for each call.
func (a *Accumulator) Result() (*column.Batch, error) {
	a.reducer.Close()
	columns, err := a.reducer.Results()
	return &column.Batch{Len: 1, Columns: columns}, err
}

// Running computes a plan of one mergeable call row by row.
type Running struct {
	states  *States
	rows    []uint32
	last    uint32 // the state of the last row so far
	carried []byte
	out     [1]*column.Vector
}

// NewRunning returns a running aggregate that draws on the memory of ctx's task.
func (p *Plan) NewRunning(ctx context.Context) *Running { return &Running{states: p.NewStates(ctx)} }

// Next returns the aggregate up to each row of b. It starts anew at each row
// whose number is 1.
func (r *Running) Next(b *column.Batch, numbers []int64) (*column.Vector, error) {
	s, width := r.states, uint32(r.states.plan.words)
	r.carried = s.Append(r.carried[:0], uint64(r.last))
	s.Reset()
	total := s.add(1)
	s.decode(total, r.carried)

	// Each row gets a state of its own, which is then replaced by the total.
	r.rows = r.rows[:0]
	for state := s.add(b.Len); len(r.rows) < b.Len; state += width {
		r.rows = append(r.rows, state)
	}
	s.Load(b)
	s.update(0, r.rows)
	for i, state := range r.rows {
		if numbers[i] == 1 {
			clear(s.words[total:][:width])
		}
		s.merge(total, state)
		copy(s.words[state:], s.words[total:][:width])
	}
	r.last = total
	err := s.results(r.out[:], r.rows)
	return r.out[0], err
}

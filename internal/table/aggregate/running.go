package aggregate

import (
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
)

// A Running gives an aggregate up to each row of b. It starts anew at each row
// whose number is 1.
type Running func(b *column.Batch, numbers []int64) (*column.Vector, error)

// PlanRunning returns the type of a call that needs no distinct values, and a
// function with which a task starts running it.
func PlanRunning(schema column.Schema, call Call) (*column.Type, func(context.Context) Running, error) {
	p, err := NewPlan(schema, []Call{call})
	switch {
	case err != nil:
		return nil, nil, err
	case len(p.Lanes) == 0:
		return p.Results[0].Type, func(ctx context.Context) Running { return (&runningFold{states: p.NewStates(ctx)}).next }, nil
	case len(p.Lanes[0].Order) > 0 || p.Lanes[0].Pooled():
		return nil, nil, fmt.Errorf("%s sorts its values, so it cannot run row by row: a window without an order gives it for the whole key", call.Name)
	}
	t := p.Results[0].Type
	return t, func(context.Context) Running {
		return (&runningLane{Lane: p.Lanes[0], out: column.NewVector(t), spare: column.NewVector(t)}).next
	}, nil
}

type runningFold struct {
	states *States
	rows   []uint32
	total  uint32 // the state of the last row so far
	out    [1]*column.Vector
}

func (r *runningFold) next(b *column.Batch, numbers []int64) (*column.Vector, error) {
	s, width := r.states, uint32(r.states.plan.words)
	r.total = s.keepOnly(r.total)

	// Each row gets a state of its own, which is then replaced by the total.
	r.rows = r.rows[:0]
	for state := s.add(b.Len); len(r.rows) < b.Len; state += width {
		r.rows = append(r.rows, state)
	}
	s.Load(b)
	s.update(0, r.rows)
	total := s.words[r.total:][:width]
	for i, state := range r.rows {
		if numbers[i] == 1 {
			clear(total)
		}
		s.merge(r.total, state)
		copy(s.words[state:], total)
	}
	err := s.results(r.out[:], r.rows)
	return r.out[0], err
}

// runningLane runs list or string_agg. The results for one key overlap: each is
// the one before with more at its end.
type runningLane struct {
	*Lane
	out, spare *column.Vector
	start      int  // of the key's elements or text in out
	started    bool // whether the key has had a value
	skipped    []bool
}

func (r *runningLane) next(b *column.Batch, numbers []int64) (*column.Vector, error) {
	r.keepLast()
	r.skipped = skipped(r.skipped, b, r.call.Filter, r.notNull)
	for row, skips := range r.skipped {
		if numbers[row] == 1 {
			r.start, r.started = r.end(), false
		}
		if !skips {
			r.add(b.Columns[r.call.Args[0]], row)
		}
		if r.started {
			r.out.AppendRange(r.start, r.end())
		} else {
			r.out.AppendNull()
		}
	}
	return r.out, nil
}

// keepLast empties out, but for the elements or text of its last value.
func (r *runningLane) keepLast() {
	if r.start > 0 {
		r.spare.Reset()
		r.spare.AppendFrom(r.out, r.out.Len-1)
		r.out, r.spare, r.start = r.spare, r.out, 0
	}
	r.out.Resize(0)
}

func (r *runningLane) end() int {
	if r.out.Type.Kind == column.List {
		return r.out.Children[0].Len
	}
	return len(r.out.Data)
}

func (r *runningLane) add(values *column.Vector, row int) {
	switch {
	case r.out.Type.Kind == column.List:
		r.out.Children[0].AppendFrom(values, row)
	case r.started:
		r.out.Data = append(append(r.out.Data, r.call.Separator...), values.Bytes(row)...)
	default:
		r.out.Data = append(r.out.Data, values.Bytes(row)...)
	}
	r.started = true
}

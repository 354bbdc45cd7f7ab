package aggregate

import (
	"context"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A Reducer finishes groups one after the other. A group takes its partial
// states in the order of their rows, and then the values of its lanes.
type Reducer struct {
	states     *States
	collectors []collector
	collecting collector // that got the latest record, until it is settled
	selector   selector
	out        []*column.Vector

	closed        []uint32
	open, next    uint32 // the open group's state, and the next loaded one
	isOpen, empty bool

	groups  []uint32
	repeats [][2]uint32
}

// NewReducer returns a reducer that draws on the memory of ctx's task. Only a plan
// with lanes needs spools.
func (p *Plan) NewReducer(ctx context.Context, newSpool func() *shuffle.Spool) *Reducer {
	r := &Reducer{states: p.NewStates(ctx), selector: selector{newSpool: newSpool}, out: make([]*column.Vector, len(p.Results))}
	for _, l := range p.Lanes {
		if l.Pooled() {
			r.collectors = append(r.collectors, p.newPool(l, &r.selector))
		} else {
			r.collectors = append(r.collectors, p.newLister(l))
		}
	}
	return r
}

// Free gives the memory back before the task ends.
func (r *Reducer) Free() {
	r.states.Free()
	r.selector.free()
}

// Load takes encoded states, for MergeNext to hand out.
func (r *Reducer) Load(partials *shuffle.Batch) { r.next = r.states.decodeAll(partials) }

// Open starts a group, and closes the one before.
func (r *Reducer) Open() {
	r.Close()
	r.open, r.isOpen, r.empty = 0, true, true // a reducer's state 0 stays empty
}

// Close ends the open group, if any.
func (r *Reducer) Close() {
	if !r.isOpen {
		return
	}
	r.closed, r.isOpen = append(r.closed, r.open), false
	r.collect(nil)
	for _, c := range r.collectors {
		c.close()
	}
}

// MergeNext adds the next loaded state to the open group.
func (r *Reducer) MergeNext() {
	if r.empty {
		r.open, r.empty = r.next, false
	} else {
		r.states.merge(r.open, r.next)
	}
	r.next += uint32(r.states.plan.words)
}

// MergeAll does without lanes what Open and MergeNext would with all n loaded
// states, if groups open at the given ones.
func (r *Reducer) MergeAll(n int, opens []uint32) {
	first, width := r.next, uint32(r.states.plan.words)
	// Each state's group is the last to have opened, which takes no branch to find.
	groups := reuse.Slice(r.groups, n)
	clear(groups)
	if r.isOpen {
		r.closed = append(r.closed, r.open)
	}
	for _, i := range opens {
		groups[i], r.closed = first+i*width, append(r.closed, first+i*width)
	}
	r.groups, r.repeats = groups, reuse.Slice(r.repeats, n)
	open, count := r.open, 0
	for i, group := range groups {
		open = max(open, group)
		if r.repeats[count] = [2]uint32{open, first + uint32(i)*width}; group == 0 {
			count++
		}
	}
	r.states.mergeAll(r.repeats[:count])
	r.closed, r.open, r.isOpen = r.closed[:len(r.closed)-1], open, true
}

// FoldAll folds rows instead, which come group by group. Groups open at the given
// rows. The plan must have no lanes.
func (r *Reducer) FoldAll(b *column.Batch, opens []uint32) {
	state, width := r.states.add(len(opens)), uint32(r.states.plan.words)
	r.groups = reuse.Slice(r.groups, b.Len)
	groups, open := r.groups, r.open
	clear(groups)
	for _, row := range opens {
		if r.isOpen {
			r.closed = append(r.closed, r.open)
		}
		groups[row], r.open, r.isOpen, state = state, state, true, state+width
	}
	for row, group := range groups {
		open = max(open, group)
		groups[row] = open
	}
	r.states.Load(b)
	r.states.update(0, groups)
}

// Collect adds the next record of a lane to the open group, whose lanes come in turn.
func (r *Reducer) Collect(lane int, record []byte) {
	r.collect(r.collectors[lane])
	r.collecting.add(record)
}

func (r *Reducer) collect(next collector) {
	if r.collecting != nil && r.collecting != next {
		r.collecting.settle()
	}
	r.collecting = next
}

// Results returns the columns of the closed groups, which last until Forget.
func (r *Reducer) Results() ([]*column.Vector, error) {
	if r.selector.err != nil {
		return nil, r.selector.err
	}
	for _, c := range r.collectors {
		c.results(r.out)
	}
	return r.out, r.states.results(r.out, r.closed)
}

// Forget drops the closed groups.
func (r *Reducer) Forget() {
	for _, c := range r.collectors {
		c.forgetClosed()
	}
	r.closed, r.open = r.closed[:0], r.states.keepOnly(r.open)
}

package aggregate

import (
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/shuffle"
)

// runs lets consecutive rows of one key, as in a file that is sorted by it, go to the
// shuffle's table as one record.
type runs struct {
	starts  []uint32 // the row at which each starts, and then the end; none if rows go singly
	heads   shuffle.Batch
	states  []uint32
	resting int // batches
}

// restingBatches go unexamined after one that has too few runs.
const restingBatches = 30

// collapse returns the key of each run, or else of each row.
func (r *runs) collapse(keys *shuffle.Batch) *shuffle.Batch {
	if r.starts, r.resting = r.starts[:0], r.resting-1; r.resting >= 0 || keys.Len() == 0 || len(keys.At(0)) == 0 {
		return keys
	}
	if r.starts = keys.Changes(r.starts, nil); 3*len(r.starts) > 2*keys.Len() {
		r.starts, r.resting = r.starts[:0], restingBatches
		return keys
	}
	r.heads = shuffle.Batch{Data: keys.Data, Bounds: reuse.Slice(r.heads.Bounds, 2*len(r.starts))}
	for i, row := range r.starts {
		*(*[2]uint32)(r.heads.Bounds[2*i:]) = [2]uint32(keys.Bounds[2*row:])
	}
	r.starts = append(r.starts, uint32(keys.Len()))
	return &r.heads
}

// expand turns the states of some records, from the first on, into those of their rows.
func (r *runs) expand(first int, states []uint32) (firstRow int, _ []uint32) {
	if len(r.starts) == 0 {
		return first, states
	}
	starts := r.starts[first:][:len(states)+1]
	r.states = reuse.Slice(r.states, int(starts[len(states)]-starts[0]))
	// Adding up the steps from state to state takes no branch on the length of a run.
	clear(r.states)
	var state uint32
	for i, next := range states {
		r.states[starts[i]-starts[0]], state = next-state, next
	}
	state = 0
	for i, step := range r.states {
		state += step
		r.states[i] = state
	}
	return int(starts[0]), r.states
}

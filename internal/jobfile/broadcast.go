package jobfile

import (
	"math"

	"github.com/rddbatch/rddbatch/internal/table"
)

// Which side a join broadcasts shapes the order of its rows, so the choice follows from
// the inputs alone, and is cautious. But where that order is unused, it follows the
// memory. If a side then does not fit, the job is computed again with a shuffle.

// smallSide is the size up to which the right side of a join is always broadcast. Tests
// lower it.
var smallSide int64 = 64 << 20

// A joinSide is what a join guesses of one input's size.
type joinSide struct {
	bytes, needed int64 // of all columns, and of those that it needs
	shrinks       int64 // by how many times filters may cut that down
}

func (r *relation) asSide(columns int) joinSide {
	const perTest, most = 3, 32
	part := min(max(float64(columns)/float64(max(r.width, 1)), 1.0/8), 1)
	return joinSide{r.bytes, int64(float64(r.bytes) * part), int64(min(math.Pow(perTest, float64(r.testsSoFar())), most))}
}

func (r *relation) testsSoFar() int {
	if len(r.inputs) == 0 {
		return r.tested
	}
	return r.tested + r.inputs[0].testsSoFar()
}

// A broadcastRule says when a side is worth broadcasting.
type broadcastRule struct {
	largest int64
	times   int64 // how many times as large the other side must be
}

var cautiously = broadcastRule{256 << 20, 2}

// tentatively returns the rule for a side that may turn out too large.
func tentatively(memory int64, keyIsNumber bool) broadcastRule {
	const mostUseful = 4 << 30 // an index has a limit of its own
	if memory = min(memory, mostUseful); keyIsNumber {
		return broadcastRule{memory / 2, 1}
	}
	return broadcastRule{memory / 8, 1}
}

// allows lets filters decide which side is smaller, but does not trust them to make it fit.
func (r broadcastRule) allows(own, other joinSide) bool {
	return own.needed <= r.largest &&
		(other.bytes*own.shrinks >= r.times*own.bytes*other.shrinks || other.needed*own.shrinks >= max(r.times, 2)*own.needed*other.shrinks)
}

func (r broadcastRule) choose(kind table.JoinKind, left, right joinSide) table.Side {
	reversed := r
	if kind != table.Inner {
		reversed.times = 8 // it takes further steps to learn which left rows have a partner
	}
	switch {
	case r.allows(right, left):
		return table.RightSide
	case kind != table.Lookup && reversed.allows(left, right):
		return table.LeftSide
	case left.shrinks != right.shrinks:
		left.shrinks = right.shrinks
		return r.choose(kind, left, right)
	}
	return table.NeitherSide
}

// chooseBroadcast sets the Broadcast and Tentative of a join.
func (p *planner) chooseBroadcast(spec *table.JoinSpec, left, right joinSide, keyIsNumber, isOrderUnused bool) {
	switch config := p.session.Config(); {
	case right.bytes <= smallSide:
		spec.Broadcast = table.RightSide
	case !isOrderUnused || config.Workers > 0: // each worker would fetch and index all of it
		spec.Broadcast = cautiously.choose(spec.Kind, left, right)
	case !p.LargeSides:
		spec.Broadcast, spec.Tentative = tentatively(config.Memory, keyIsNumber).choose(spec.Kind, left, right), true
	}
}

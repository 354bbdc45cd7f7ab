package jobfile

import (
	"fmt"
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/table"
)

// Which side a join broadcasts shapes the order of its rows, so the choice follows from
// the data alone, and is cautious. But where that order is unused, it follows the
// memory. If a side then does not fit, the job is computed again with a shuffle.

// smallSide is the size up to which the right side of a join is always broadcast. Tests
// lower it.
var smallSide int64 = 64 << 20

// chooseBroadcast sets the Broadcast, UpTo and TooLarge of r, which is the join with that number.
func (p *planner) chooseBroadcast(r *relation, number int, spec *table.JoinSpec, left, right joinSide) {
	largest := int64(table.LargestMeasured)
	switch config := p.session.Config(); {
	case right.bytes <= smallSide:
		spec.Broadcast = table.RightSide
	case !r.isOrderUnused() || config.Workers > 0: // each worker would fetch and index all of it
		spec.Broadcast = chooseCautiously(spec.Kind, left, right)
	case slices.Contains(p.LargeJoins, number):
		return // it has been too large once
	default:
		spec.Broadcast = chooseTentatively(spec.Kind, left, right, indexRoom(config.Memory, table.IsNumber(r.schema(), spec.Left)))
		spec.TooLarge, largest = largeSideError{number, spec.Name}, min(largest, indexRoom(config.Memory, false))
	}
	if spec.Broadcast == table.NeitherSide {
		spec.Broadcast, spec.UpTo = chooseToMeasure(spec.Kind, left, right, largest)
		spec.TooLarge = nil // the side is computed by then, so sorting costs less than starting again
	}
}

// chooseToMeasure returns a side that may be far smaller than its inputs, and the size up to which to broadcast it.
func chooseToMeasure(kind table.JoinKind, left, right joinSide, largest int64) (side table.Side, upTo int64) {
	switch times := timesToReverse(kind, 2); {
	case right.mayShrink():
		return table.RightSide, largest
	case left.mayShrink() && times > 0 && right.bytes >= times:
		return table.LeftSide, min(largest, right.bytes/times)
	}
	return table.NeitherSide, 0
}

// chooseCautiously prefers the right side, since the left then keeps its order.
func chooseCautiously(kind table.JoinKind, left, right joinSide) table.Side {
	const largestRight, largestLeft = 256 << 20, 64 << 20
	switch {
	case right.needed <= largestRight && right.isSmaller(left, 2):
		return table.RightSide
	case left.needed <= largestLeft && isWorthReversing(kind, left, right, 2):
		return table.LeftSide
	}
	return table.NeitherSide
}

// chooseTentatively lets filters decide which side is smaller, but does not trust them to make it fit.
func chooseTentatively(kind table.JoinKind, left, right joinSide, room int64) table.Side {
	switch {
	case left.needed <= room && isWorthReversing(kind, left, right, 1) && !right.thinned().isSmaller(left.thinned(), 1):
		return table.LeftSide
	case right.needed <= room && (right.thinned().isSmaller(left.thinned(), 1) || right.isSmaller(left, 1)):
		return table.RightSide
	}
	return table.NeitherSide
}

func isWorthReversing(kind table.JoinKind, left, right joinSide, timesForInner int64) bool {
	times := timesToReverse(kind, timesForInner)
	return times > 0 && left.thinned().isSmaller(right.thinned(), times)
}

// timesToReverse returns how much larger the right side must be for the left to be broadcast, or 0 if it
// cannot be. It asks more of the kinds that take further steps to learn which left rows have a partner.
func timesToReverse(kind table.JoinKind, forInner int64) int64 {
	return map[table.JoinKind]int64{table.Inner: forInner, table.Semi: 8, table.Anti: 8, table.Left: 32}[kind]
}

// indexRoom guesses how large a side may be if its index is to fit.
func indexRoom(memory int64, keyIsNumber bool) int64 {
	const mostUseful = 4 << 30 // an index has a limit of its own
	if keyIsNumber {
		return min(memory, mostUseful) / 2
	}
	return min(memory, mostUseful) / 8
}

// A largeSideError ends a round in which a join counted on too much memory.
type largeSideError struct {
	join int
	name string
}

func (e largeSideError) Error() string {
	return fmt.Sprintf("the join with %s has too little memory for a broadcast, so the job starts again with a shuffle", e.name)
}

// A joinSide is what a join guesses of one input's size.
type joinSide struct {
	bytes, needed int64 // of all columns, and of those that it needs
	thinning      int
	grouped       bool
}

func (s joinSide) mayShrink() bool { return s.grouped || s.thinning > 0 }

func (r *relation) asSide(columns int) joinSide {
	part := min(max(float64(columns)/float64(max(r.width, 1)), 1.0/8), 1)
	return joinSide{r.bytes, int64(float64(r.bytes) * part), r.thinningSoFar(), r.isGrouped()}
}

func (r *relation) thinningSoFar() int {
	if len(r.inputs) == 0 {
		return r.thinning
	}
	return r.thinning + r.inputs[0].thinningSoFar()
}

func (r *relation) isGrouped() bool { return r.groups || len(r.inputs) > 0 && r.inputs[0].isGrouped() }

// thinned guesses what the filters leave of a side.
func (s joinSide) thinned() joinSide {
	const perTest, most = 3, 32
	times := int64(min(math.Pow(perTest, float64(s.thinning)), most))
	return joinSide{bytes: s.bytes / times, needed: s.needed / times}
}

// isSmaller reports whether the other side is so many times as large, or its needed
// columns are, and at least twice.
func (s joinSide) isSmaller(other joinSide, times int64) bool {
	return other.bytes >= times*s.bytes || other.needed >= max(times, 2)*s.needed
}

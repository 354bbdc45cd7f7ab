package jobfile

import "github.com/rddbatch/rddbatch/internal/table"

// Which side a join broadcasts shapes the order of its rows, so the choice follows from
// the inputs alone, and is cautious. But where that order is unused, it follows the
// memory. If a side then does not fit, the job is computed again with a shuffle.

// smallSide is the size up to which the right side of a join is always broadcast. Tests
// lower it.
var smallSide int64 = 64 << 20

// A joinSide is a relation, and the number of its columns that a join needs.
type joinSide struct {
	*relation
	brought int
}

// size guesses the size of those columns.
func (s joinSide) size() int64 {
	return int64(float64(s.bytes) * min(max(float64(s.brought)/float64(max(s.width, 1)), 1.0/8), 1))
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

func (r broadcastRule) allows(own, other joinSide) bool {
	return own.size() <= r.largest && (other.bytes >= r.times*own.bytes || other.size() >= max(r.times, 2)*own.size())
}

func (r broadcastRule) choose(kind table.JoinKind, left, right joinSide) table.Side {
	if r.allows(right, left) {
		return table.RightSide
	}
	if kind != table.Inner {
		r.times = 8 // it takes further steps to learn which left rows have a partner
	}
	if r.allows(left, right) {
		return table.LeftSide
	}
	return table.NeitherSide
}

// chooseBroadcast sets the Broadcast and Tentative of a join.
func (p *planner) chooseBroadcast(spec *table.JoinSpec, left, right joinSide, isOrderUnused bool) {
	switch config := p.session.Config(); {
	case right.bytes <= smallSide:
		spec.Broadcast = table.RightSide
	case !isOrderUnused || config.Workers > 0: // each worker would fetch and index all of it
		spec.Broadcast = cautiously.choose(spec.Kind, left, right)
	case !p.LargeSides:
		rule := tentatively(config.Memory, table.IsNumber(left.schema(), spec.Left))
		spec.Broadcast, spec.Tentative = rule.choose(spec.Kind, left, right), true
	}
}

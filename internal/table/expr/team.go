package expr

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// A Team is evaluators of one scope and task that are given the same batches. A call that
// is written in several places of their expressions is computed once.
type Team struct {
	room   *memory.Allowance // for memos, or nil
	shares map[string]*share // by the call's text
	turn   int
}

// NewTeam returns a team. With room it may also remember its results for texts that repeat.
func NewTeam(room *memory.Allowance) *Team { return &Team{room: room} }

// Add returns an evaluator of e.
func (t *Team) Add(e *Expr) *Evaluator {
	ev := &Evaluator{team: t}
	ev.root = ev.newNode(e, false)
	return ev
}

// NextBatch must come before its evaluators are given another batch.
func (t *Team) NextBatch() { t.turn++ }

// A share is the values of a call, once a node has computed those of all rows and none has failed.
type share struct {
	call   *Expr
	values *column.Vector
	turn   int
}

// shareOf returns nil for the steps that a check has put in, since Equal cannot tell all of those apart.
func (t *Team) shareOf(e *Expr) *share {
	const longestText = 1 << 10
	if !e.called || e.run == nil || len(e.source) > longestText {
		return nil
	}
	if t.shares == nil {
		t.shares = map[string]*share{}
	}
	if t.shares[e.source] == nil {
		t.shares[e.source] = &share{call: e}
	} else if !t.shares[e.source].call.Equal(e) {
		return nil
	}
	return t.shares[e.source]
}

func (s *share) eval(n *node, rows []uint32) *column.Vector {
	ev := n.ev
	if s.values != nil && s.turn == ev.team.turn {
		return n.valuesAt(s.values, rows)
	}
	earlier := len(ev.failures)
	values := n.recallOrCompute(rows)
	if len(rows) == ev.batch.Len && len(ev.failures) == earlier {
		s.values, s.turn = values, ev.team.turn
	}
	return values
}

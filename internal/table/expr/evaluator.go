package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// An Evaluator runs one expression in one task. What it returns is valid until
// its next call, and only as long as the batch is.
type Evaluator struct {
	root     *node
	batch    *column.Batch
	all      []uint32 // 0, 1, 2...
	failures []Failure
	kept     []uint8 // by row; see without
	team     *Team
	alone    bool // in its team, so that each call is for another batch
}

// NewEvaluator returns an evaluator of e.
func (e *Expr) NewEvaluator() *Evaluator { return e.NewEvaluatorIn(nil) }

// NewEvaluatorIn returns one that may remember its results for texts that repeat.
func (e *Expr) NewEvaluatorIn(room *memory.Allowance) *Evaluator {
	ev := NewTeam(room).Add(e)
	ev.alone = true
	return ev
}

// Eval returns a value for each row, which the caller must not change, and the
// rows that failed, in order and once each. Their values mean nothing.
func (ev *Evaluator) Eval(batch *column.Batch) (*column.Vector, []Failure) {
	values := ev.root.eval(ev.start(batch))
	return values, ev.firstFailures()
}

// Select returns the rows for which a condition is true, which the caller must
// not change, and the rows that failed. No row is in both, and both are in order.
func (ev *Evaluator) Select(batch *column.Batch) ([]uint32, []Failure) {
	rows := ev.root.filter(ev.start(batch))
	failures := ev.firstFailures()
	if len(failures) > 0 {
		rows = slices.DeleteFunc(rows, func(row uint32) bool {
			_, failed := findFailure(failures, int(row))
			return failed
		})
	}
	return rows, failures
}

// start returns all the rows of a new batch.
func (ev *Evaluator) start(batch *column.Batch) []uint32 {
	if ev.batch, ev.failures = batch, ev.failures[:0]; ev.alone {
		ev.team.NextBatch()
	}
	for len(ev.all) < batch.Len {
		ev.all = append(ev.all, uint32(len(ev.all)))
	}
	return ev.all[:batch.Len]
}

func (ev *Evaluator) firstFailures() []Failure {
	slices.SortStableFunc(ev.failures, func(a, b Failure) int { return a.Row - b.Row })
	return slices.CompactFunc(ev.failures, func(a, b Failure) bool { return a.Row == b.Row })
}

func findFailure(failures []Failure, row int) (int, bool) {
	return slices.BinarySearchFunc(failures, row, func(f Failure, row int) int { return f.Row - row })
}

// A Failure is a row that could not be computed.
type Failure struct {
	Row int

	node  *node
	index int // in the node's vectors
	cause error
}

// A problem is a cause that does not itself name the values.
type problem string

func (p problem) Error() string { return string(p) }

const (
	errOverflow     problem = "the result is out of range"
	errDivideByZero problem = "division by zero"
	errTooLong      problem = "the text of one batch of rows passes 4 GiB"
)

// Err says what went wrong, in which part of the expression and with which
// values. Call it before the evaluator or the batch is used again.
func (f Failure) Err() error {
	return fmt.Errorf("%s: %w", spelling.Excerpt([]byte(f.node.source)), f.reason())
}

func (f Failure) reason() error {
	if _, bare := errors.AsType[problem](f.cause); !bare {
		return f.cause
	}
	printer := spelling.NewPrinter(f.node.zone)
	values := make([]string, len(f.node.in))
	for i, v := range f.node.in {
		switch {
		case v.IsNull(f.index):
			values[i] = "null"
		case v.Type.InData():
			values[i] = fmt.Sprintf("%q", spelling.Excerpt(v.Bytes(f.index)))
		default:
			values[i] = spelling.Excerpt(printer.Append(nil, v, f.index))
		}
	}
	return fmt.Errorf("for %s, %s", strings.Join(values, " and "), f.cause.Error())
}

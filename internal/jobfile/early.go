package jobfile

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
)

// The parts of a "where" are tested as early as their columns allow, so that joins, sorts
// and the like get fewer rows. A part moves only if it cannot fail, and only past steps
// that cannot find a bad row either. So the same rows are bad as if it had stayed. Only a
// cheap one moves past a join or a group, after which there may be far fewer rows to test.

// hastenParts offers the parts of a condition to in, and returns those that it did not take.
func hastenParts(in *relation, condition *expr.Expr) (rest []*expr.Expr) {
	for _, part := range condition.Conjuncts() {
		if part.CanFail() || slices.ContainsFunc(rest, (*expr.Expr).CanFail) || len(part.Uses()) == 0 || !in.takesOver(part) {
			rest = append(rest, part)
		}
	}
	return rest
}

func allOf(tests []*expr.Expr) *expr.Expr { return tests[0].And(tests[1:]...) }

func (r *relation) takesOver(test *expr.Expr) bool {
	return r.hasten != nil && r.consumers == 1 && r.hasten(test)
}

// count notes tests that are done on r's own rows.
func (r *relation) count(tests ...*expr.Expr) {
	for _, test := range tests {
		if test.Thins() {
			r.thinning++
		}
	}
}

// handTo has an input give only rows that pass a test, which joins its early ones unless it
// can go further. That fails if the input has another consumer, or source misses a column.
func (p *planner) handTo(in *relation, test *expr.Expr, source func(column int) (int, bool)) bool {
	moved, ok := test.Moved(source)
	if !ok || in.consumers > 1 {
		return false
	}
	if in.takesOver(moved) {
		return true
	}
	if build := in.build; in.early == nil {
		in.build = func() rows { return p.filtered(in, build(), allOf(in.early), in.needed) }
	}
	in.early = append(in.early, moved)
	in.count(moved)
	return true
}

// handKeysTo is handTo for a step that treats each key by itself. It refuses a
// float, since the rows of one key can differ in that, as -0 does from 0.
func (p *planner) handKeysTo(in *relation, test *expr.Expr, key func(column int) (int, bool)) bool {
	return test.IsCheap() && p.handTo(in, test, func(i int) (int, bool) {
		i, ok := key(i)
		return i, ok && rowcode.KeepsExactly(in.columns[i].Type)
	})
}

// filtered returns the wanted columns of those rows of r that meet a condition.
func (p *planner) filtered(r *relation, all rows, condition *expr.Expr, wanted []bool) rows {
	return p.transformChecked(r, all, func(rejects *rejecter, room *memory.Allowance) batchStep {
		evaluator := condition.NewEvaluatorIn(room)
		var kept selector
		return func(b *column.Batch, yield func(*column.Batch) bool) (bool, error) {
			rows, failures := evaluator.Select(b)
			for _, failure := range failures {
				if !rejects.row(b, failure.Row, failure.Err) {
					return false, nil
				}
			}
			if len(rows) == b.Len {
				return yield(b), nil
			}
			return len(rows) == 0 || yield(kept.of(b, rows, wanted)), nil
		}
	})
}

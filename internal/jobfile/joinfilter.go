package jobfile

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/rdd"
)

// A scan of typed files need not decode the rows that a later join would drop. It is
// told of the join only through steps that would not notice their absence: those that
// take one row at a time, and cannot fail.

// A joinFilter is the keys of the side that a join broadcasts, as they apply to some
// relation upstream of the other.
type joinFilter struct {
	keys    *table.KeyFilter
	columns []int // the relation's column for each part of the key

	widenings []*expr.Expr // each gives one of columns the type that the join compares
}

// add adds a part of the key.
func (f *joinFilter) add(column int, widening *expr.Expr) {
	f.columns, f.widenings = append(f.columns, column), append(f.widenings, widening)
}

// offer hands the filter to the join's own input.
func (f joinFilter) offer(in *relation) {
	if !slices.ContainsFunc(f.widenings, (*expr.Expr).CanFail) {
		f.push(in, samePlace)
	}
}

// widening returns the conversion of a batch's only column.
func (p *planner) widening(from, to *column.Type, at document.Node) *expr.Expr {
	scope := expr.Scope{Columns: column.Schema{{Type: from}}, Zone: p.zone}
	e, err := scope.Convert(scope.Column(0), to)
	at.Check(err)
	return e
}

// push passes the filter on to an input, if that has no other consumer and source
// finds each column in it.
func (f joinFilter) push(in *relation, source func(column int) (int, bool)) {
	if in.sift == nil || in.consumers > 1 {
		return
	}
	moved := joinFilter{keys: f.keys, widenings: f.widenings}
	for _, c := range f.columns {
		i, ok := source(c)
		if !ok {
			return
		}
		moved.columns = append(moved.columns, i)
	}
	in.sift(moved)
}

func (s *scan) takeJoinFilter(f joinFilter) {
	if s.maySkipRows() && slices.Max(f.columns) < s.stored {
		s.joinFilters = append(s.joinFilters, f)
	}
}

// addJoins adds a test for each join that offers its keys to the task.
func (s *sieve) addJoins(t *rdd.Task) {
	for _, f := range s.reader.joinFilters {
		keys := f.keys.In(t)
		if keys == nil {
			continue
		}
		test := tabular.Test{Columns: s.reader.inRequest(f.columns), Select: f.selectWith(keys), Optional: true}
		if s.Tests = append(s.Tests, test); keys.Limits() != nil {
			s.Bounds = append(s.Bounds, tabular.Bound{Column: test.Columns[0], Limits: keys.Limits()})
		}
	}
}

func (f joinFilter) selectWith(keys *table.BroadcastKeys) func(*column.Batch) []uint32 {
	var evaluators []*expr.Evaluator
	for _, e := range f.widenings {
		evaluators = append(evaluators, e.NewEvaluator())
	}
	part, widened := column.Batch{}, column.Batch{Columns: make([]*column.Vector, len(evaluators))}
	return func(b *column.Batch) []uint32 {
		part.Len, widened.Len = b.Len, b.Len
		for i, evaluator := range evaluators {
			part.Columns = b.Columns[i : i+1]
			widened.Columns[i], _ = evaluator.Eval(&part)
		}
		return keys.Select(&widened)
	}
}

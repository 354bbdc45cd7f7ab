package jobfile

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/rdd"
)

// The tests that reach a scan of typed files are done by the scan, which offers them to the format.

func (s *scan) takeTest(test *expr.Expr) bool {
	columns := columnsOf(test)
	if !s.maySkipRows() || slices.Max(columns) >= s.stored {
		return false
	}
	if i := slices.IndexFunc(s.tests, func(e *expr.Expr) bool { return slices.Equal(columnsOf(e), columns) }); i >= 0 {
		s.tests[i] = s.tests[i].And(test)
	} else {
		s.tests = append(s.tests, test)
	}
	s.count(test)
	return true
}

// maySkipRows is false if a file's own copy of a folder's column must be checked in every row.
func (s *scan) maySkipRows() bool {
	return s.hasTypedFiles() && !slices.ContainsFunc(s.neededColumns(), func(i int) bool { return i < s.stored && s.folders[i] })
}

func columnsOf(e *expr.Expr) (columns []int) {
	for _, use := range e.Uses() {
		columns = append(columns, use.Column)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// A sieve is a scan's tests, for one piece of a file.
type sieve struct {
	tabular.Sieve
	reader *scanReader
	whole  *expr.Evaluator // of all tests, for a format that declines them
	kept   selector
	hurdle *table.Hurdle // or nil
}

func (r *scanReader) newSieve(t *rdd.Task) *sieve {
	s := &sieve{reader: r}
	for _, i := range r.requested {
		s.Spare = append(s.Spare, !r.neededAfterTests[i])
	}
	for _, condition := range r.tests {
		columns, evaluator := columnsOf(condition), condition.NewEvaluator()
		wide := column.Batch{Columns: make([]*column.Vector, len(r.columns))}
		test := tabular.Test{Columns: r.inRequest(columns), Select: func(b *column.Batch) []uint32 {
			for k, i := range columns {
				wide.Columns[i] = b.Columns[k]
			}
			wide.Len = b.Len
			rows, _ := evaluator.Select(&wide)
			return rows
		}}
		s.Tests = append(s.Tests, test)
	}
	s.addJoins(t)
	return s
}

// inRequest returns the places of some of the scan's columns in its request.
func (r *scanReader) inRequest(columns []int) (places []int) {
	for _, i := range columns {
		places = append(places, slices.Index(r.requested, i))
	}
	return places
}

// finish does to a batch of the scan's columns what the format has left undone.
func (s *sieve) finish(b *column.Batch) *column.Batch {
	r := s.reader
	if !s.Taken && len(r.tests) > 0 {
		if s.whole == nil {
			s.whole = allOf(r.tests).NewEvaluator()
		}
		rows, _ := s.whole.Select(b)
		return s.kept.of(b, rows, r.neededAfterTests)
	}
	if s.hurdle != nil && s.Taken {
		s.hurdle.Raise(&column.Batch{Len: b.Len, Columns: b.Columns[r.top.Column:][:1]})
	}
	for k, i := range r.requested {
		if s.Spare[k] {
			b.Columns[i] = nil
		}
	}
	return b
}

package jobfile

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/rdd"
)

// A scan of typed files need not decode the rows that a later join would drop. It is
// told of the join only through steps that would not notice their absence: those that
// take one row at a time, and cannot fail.

// A joinFilter is the keys of a join's right side, as they apply to some relation upstream.
type joinFilter struct {
	keys    *table.KeyFilter
	columns []int // the relation's column for each part of the key
}

// push passes the filter on to an input, if that has no other consumer and source
// finds each column in it.
func (f joinFilter) push(in *relation, source func(column int) (int, bool)) {
	if in.sift == nil || in.consumers > 1 {
		return
	}
	moved := joinFilter{keys: f.keys}
	for _, column := range f.columns {
		i, ok := source(column)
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
		test := tabular.Test{Columns: s.reader.inRequest(f.columns), Select: keys.Select, Optional: true}
		if s.Tests = append(s.Tests, test); keys.Limits() != nil {
			s.Bounds = append(s.Bounds, tabular.Bound{Column: test.Columns[0], Limits: keys.Limits()})
		}
	}
}

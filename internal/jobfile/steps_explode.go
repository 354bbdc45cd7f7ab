package jobfile

import (
	"cmp"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

// explode gives a row for each element of a list, in the list's place, or for
// each entry of a map, as two columns.
func (p *planner) explode(in *relation, s step) *relation {
	source := p.find(in, s.value())
	t, names := in.columns[source].Type, s.Get("as").List()
	if t.Kind != column.List && t.Kind != column.Map {
		s.value().Fail(`only a list or a map can be exploded; this is of type %s, so declare it in "columns"`, t)
	} else if names != nil && len(names) != len(t.Fields) {
		s.Get("as").Fail("a list takes one name here, and a map two: [key, value]")
	}
	columns := slices.Clone(in.columns)
	for i, part := range t.Fields {
		if names != nil {
			part.Name = columnName(names[i])
		} else if t.Kind == column.List {
			part.Name = in.columns[source].Name
		}
		at, repeated := in.schema().Index(part.Name), i > 0 && part.Name == columns[len(columns)-1].Name
		if at >= 0 && at != source || repeated {
			cmp.Or(s.Get("as"), s.value()).Fail(`there is already a column %q; choose another name with "as"`, part.Name)
		}
		columns = append(columns, attribute{Field: part})
	}
	r := p.derive(columns, in)
	r.demand = func() {
		in.need(slices.DeleteFunc(r.neededColumns(source), func(i int) bool { return i >= len(in.columns) })...)
	}
	r.narrow = func(f filter) { f.push(in, func(i int) (int, bool) { return i, i < len(in.columns) }) }
	keepEmpty := s.Get("keep_empty").Bool(false)
	r.build = func() rows {
		return p.transformChecked(in, func(*rejecter) batchStep {
			return (&explosion{source: source, keepEmpty: keepEmpty, needed: r.needed}).step
		})
	}
	all := p.carried(r)
	return p.project(r, slices.Concat(all[:source], all[len(in.columns):], all[source+1:len(in.columns)]))
}

// An explosion is one task's state of an explode step.
type explosion struct {
	source    int
	keepEmpty bool
	needed    []bool

	parents  selector
	rows     []uint32
	elements []*column.Vector
	out      column.Batch
}

func (e *explosion) step(b *column.Batch, yield func(*column.Batch) bool) (bool, error) {
	nested := b.Columns[e.source]
	if e.elements == nil {
		e.elements = column.NewVector(nested.Type).Children
	}
	for row := range b.Len {
		start, end := nested.Range(row)
		if nested.IsNull(row) {
			end = start
		}
		for at := start; at < end || at == start && e.keepEmpty; at++ {
			for i, element := range e.elements {
				if at < end {
					element.AppendFrom(nested.Children[i], at)
				} else {
					element.AppendNull()
				}
			}
			if e.rows = append(e.rows, uint32(row)); len(e.rows) == column.BatchRows && !e.flush(b, yield) {
				return false, nil
			}
		}
	}
	return len(e.rows) == 0 || e.flush(b, yield), nil
}

func (e *explosion) flush(b *column.Batch, yield func(*column.Batch) bool) bool {
	e.out.Len, e.out.Columns = len(e.rows), append(append(e.out.Columns[:0], e.parents.of(b, e.rows, e.needed).Columns...), e.elements...)
	more := yield(&e.out)
	e.rows = e.rows[:0]
	for _, element := range e.elements {
		element.Reset()
	}
	return more
}

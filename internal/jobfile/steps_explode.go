package jobfile

import (
	"cmp"
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/table/expr"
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
	r.passesOrder = true
	r.demand = func() {
		in.need(slices.DeleteFunc(r.neededColumns(source), func(i int) bool { return i >= len(in.columns) })...)
	}
	r.narrow = func(condition *expr.Expr) { in.narrowBy(condition, in.ownPlace) }
	r.hasten = func(test *expr.Expr) bool { return p.handTo(in, test, in.ownPlace) }
	keepEmpty := s.Get("keep_empty").Bool(false)
	r.build = func() rows {
		return p.transformChecked(in, in.rows(), func(*rejecter, *memory.Allowance) batchStep {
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

	// Of the batch being gathered.
	rows, places []uint32
	anyEmpty     bool

	parents  selector
	elements column.BatchSelection
	padded   *column.Batch
	out      column.Batch
}

// noElement is the place of the null that stands for an empty list.
const noElement = math.MaxUint32

func (e *explosion) step(b *column.Batch, yield func(*column.Batch) bool) (bool, error) {
	nested := b.Columns[e.source]
	for row := range b.Len {
		start, end := nested.Range(row)
		if start == end || nested.IsNull(row) {
			if !e.keepEmpty {
				continue
			}
			start, end, e.anyEmpty = noElement, noElement+1, true
		}
		for at := start; at < end; at++ {
			e.rows, e.places = append(e.rows, uint32(row)), append(e.places, uint32(at))
			if len(e.rows) == column.BatchRows && !e.flush(b, yield) {
				return false, nil
			}
		}
	}
	return len(e.rows) == 0 || e.flush(b, yield), nil
}

func (e *explosion) flush(b *column.Batch, yield func(*column.Batch) bool) bool {
	nested := b.Columns[e.source]
	var elements *column.Batch
	if e.anyEmpty {
		elements = e.copyElements(nested)
	} else {
		elements = e.elements.Of(&column.Batch{Columns: nested.Children}, e.places)
	}
	e.out.Len, e.out.Columns = len(e.rows), append(append(e.out.Columns[:0], e.parents.of(b, e.rows, e.needed).Columns...), elements.Columns...)
	more := yield(&e.out)
	e.rows, e.places, e.anyEmpty = e.rows[:0], e.places[:0], false
	return more
}

func (e *explosion) copyElements(nested *column.Vector) *column.Batch {
	if e.padded == nil {
		e.padded = column.NewBatch(nested.Type.Fields)
	}
	e.padded.Reset()
	for i, v := range e.padded.Columns {
		for _, place := range e.places {
			if place == noElement {
				v.AppendNull()
			} else {
				v.AppendFrom(nested.Children[i], int(place))
			}
		}
	}
	return e.padded
}

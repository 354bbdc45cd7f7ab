package jobfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// The steps here look at one row at a time.

func (p *planner) where(in *relation, s step) *relation {
	condition := compile(p, in, s.value(), p.scope(in).Condition)
	r := p.derive(in.columns, in)
	r.narrow = func(f filter) { f.push(in, samePlace) }
	r.demand = func() {
		in.need(r.neededColumns()...)
		in.needFor(condition)
	}
	p.filters = append(p.filters, func() {
		for _, conjunct := range condition.Conjuncts() {
			f := filter{conjunct, len(in.columns), map[int]int{}}
			for _, use := range conjunct.Uses() {
				f.columns[use.Column] = use.Column
			}
			if r.consumers > 0 {
				r.narrow(f)
			}
		}
	})
	r.build = func() rows {
		return p.transformChecked(in, func(rejects *rejecter) batchStep {
			evaluator := condition.NewEvaluator()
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
				return len(rows) == 0 || yield(kept.of(b, rows, r.needed)), nil
			}
		})
	}
	return r
}

func (p *planner) set(r *relation, s step) *relation {
	for _, entry := range s.value().Entries() {
		r = p.project(r, assign(p.carried(r), p.entry(r, entry, p.scope(r).Compile)))
	}
	return r
}

// entry compiles "name: EXPR".
func (p *planner) entry(r *relation, entry document.Entry, with func(string) (*expr.Expr, error)) computed {
	return named(columnName(entry.Key), compile(p, r, entry.Value, with))
}

func columnName(n document.Node) string {
	if name := n.Text(); name == "" || strings.ContainsRune(name, 0) {
		n.Fail("a column needs a name")
	}
	return n.Text()
}

// assign puts a column in the place of the one with its name, or else at the end.
func assign(columns []computed, c computed) []computed {
	if i := indexOf(columns, c.Name); i >= 0 {
		columns[i] = c
		return columns
	}
	return append(columns, c)
}

func indexOf(columns []computed, name string) int {
	schema := make(column.Schema, len(columns))
	for i, c := range columns {
		schema[i] = c.Field
	}
	return schema.Index(name)
}

// appendNew appends a column whose name must be new.
func appendNew(columns []computed, c computed, at document.Node) []computed {
	if i := indexOf(columns, c.Name); i >= 0 && columns[i].Name == c.Name {
		at.Fail("there is already a column %q", c.Name)
	}
	return append(columns, c)
}

// listed compiles a list of names and of {name: EXPR}.
func (p *planner) listed(r *relation, list document.Node) (columns []computed) {
	for _, item := range list.List() {
		if !item.IsMapping() {
			value := p.columnOrExpression(r, item)
			i, isColumn := value.Column()
			name := item.Text()[strings.LastIndexByte(item.Text(), '.')+1:]
			if isColumn {
				name = r.columns[i].Name
			} else if strings.ContainsAny(item.Text(), " ()[]'\"+-*/|") {
				item.Fail("give this a name, as in {name: EXPR}")
			}
			columns = appendNew(columns, named(name, value), item)
			continue
		}
		for _, entry := range item.Entries() {
			columns = appendNew(columns, p.entry(r, entry, p.scope(r).Compile), entry.Key)
		}
	}
	return columns
}

func (p *planner) selectColumns(in *relation, s step) *relation {
	r := p.project(in, append(p.listed(in, s.value()), p.only(in, func(c computed) bool { return c.role == origin })...))
	r.open = nil
	return r
}

func (p *planner) drop(in *relation, s step) *relation {
	var dropped []string
	for _, name := range s.value().List() {
		// What an absent input would have had cannot be known, and need not be.
		if in.schema().Index(name.Text()) >= 0 || !p.hasAbsentInput {
			dropped = append(dropped, in.columns[p.find(in, name)].Name)
		}
	}
	return p.project(in, p.only(in, func(c computed) bool { return !slices.Contains(dropped, c.Name) }))
}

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
		if at := in.schema().Index(part.Name); at >= 0 && at != source || i > 0 && part.Name == columns[len(columns)-1].Name {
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

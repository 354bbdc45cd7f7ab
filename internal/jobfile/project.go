package jobfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// A computed is one column of a projection.
type computed struct {
	attribute
	value *expr.Expr

	// guard, if set, is true in the rows for which a failure of value matters.
	guard *expr.Expr
}

// isLike reports whether two columns have the same values, and fail in the same rows.
func (c computed) isLike(other computed) bool {
	return c.value.Equal(other.value) && c.guard.Equal(other.guard)
}

func named(name string, value *expr.Expr) computed {
	return computed{attribute: attribute{Field: column.Field{Name: name, Type: value.Type}}, value: value}
}

func (p *planner) scope(r *relation) expr.Scope {
	return expr.Scope{Columns: r.schema(), Zone: p.zone, Param: p.params.Param}
}

// compile compiles the expression at n, which reads r.
func compile[T any](p *planner, r *relation, n document.Node, with func(string) (T, error)) T {
	compiled, err := with(n.Expression())
	if e, ok := errors.AsType[*expr.Error](err); ok && strings.HasPrefix(e.Message, "unknown column") {
		n.FailWithin(e.Start, e.End, "%w", p.unknownColumn(r, e.Message))
	}
	checkExpression(n, err)
	return compiled
}

// carried returns the projection that leaves r as it is.
func (p *planner) carried(r *relation) []computed {
	scope, columns := p.scope(r), make([]computed, len(r.columns))
	for i, c := range r.columns {
		columns[i] = computed{attribute: c, value: scope.Column(i)}
	}
	return columns
}

// only returns those columns of r that keep says.
func (p *planner) only(r *relation, keep func(computed) bool) []computed {
	return slices.DeleteFunc(p.carried(r), func(c computed) bool { return !keep(c) })
}

// converted returns c as another type.
func (p *planner) converted(r *relation, c computed, to *column.Type, at document.Node) computed {
	if !c.Type.Equal(to) {
		var err error
		c.value, err = p.scope(r).Convert(c.value, to)
		at.Check(err)
	}
	c.Type = to
	return c
}

// project returns the relation that computes columns from the rows of in.
func (p *planner) project(in *relation, columns []computed) *relation {
	attributes := make([]attribute, len(columns))
	for i, c := range columns {
		attributes[i] = c.attribute
	}
	r := p.derive(attributes, in)
	r.passesOrder, r.arrangements = true, in.arrangementsIn(columns)
	r.demand = func() {
		for _, i := range r.neededColumns() {
			if source, isCarried := columns[i].value.Column(); isCarried {
				in.needFields(source, r.fields[i]...)
			} else {
				in.needFor(columns[i].value)
			}
			if columns[i].guard != nil {
				in.needFor(columns[i].guard)
			}
		}
	}
	source := func(i int) (int, bool) { return columns[i].value.Column() }
	r.narrow = func(condition *expr.Expr) { in.narrowBy(condition, source) }
	canFail := func() bool {
		return slices.ContainsFunc(r.neededColumns(), func(i int) bool { return columns[i].value.CanFail() })
	}
	r.hasten = func(test *expr.Expr) bool { return !canFail() && p.handTo(in, test, source) }
	r.sift = func(f joinFilter) {
		if !canFail() {
			f.push(in, source)
		}
	}
	r.cut = func(h head) {
		if h, ok := h.moved(source); ok && !canFail() {
			in.cutTo(h)
		}
	}
	r.rereads = func() table.Rereading {
		if slices.ContainsFunc(r.neededColumns(), func(i int) bool { return !columns[i].value.IsCheap() }) {
			return min(in.rereading(), table.RereadHead)
		}
		return in.rereading()
	}
	r.build = func() rows {
		return p.transformChecked(in, in.rows(), func(rejects *rejecter, room *memory.Allowance) batchStep {
			return projection(columns, r.neededColumns(), rejects, room)
		})
	}
	return r
}

// projection returns one task's step that computes the needed columns.
func projection(columns []computed, needed []int, rejects *rejecter, room *memory.Allowance) batchStep {
	values, guards := make([]*expr.Evaluator, len(columns)), make([]*expr.Evaluator, len(columns))
	team := expr.NewTeam(room)
	for _, i := range needed {
		if values[i] = team.Add(columns[i].value); columns[i].guard != nil {
			guards[i] = columns[i].guard.NewEvaluator()
		}
	}
	out := column.Batch{Columns: make([]*column.Vector, len(columns))}
	var good selector
	return func(b *column.Batch, yield func(*column.Batch) bool) (bool, error) {
		var bad []int
		team.NextBatch()
		for _, i := range needed {
			vector, failures := values[i].Eval(b)
			if len(failures) > 0 && guards[i] != nil {
				matters, _ := guards[i].Select(b)
				failures = slices.DeleteFunc(slices.Clone(failures), func(f expr.Failure) bool {
					_, found := slices.BinarySearch(matters, uint32(f.Row))
					return !found
				})
			}
			for _, failure := range failures {
				if bad = append(bad, failure.Row); !rejects.row(b, failure.Row, failure.Err) {
					return false, nil
				}
			}
			out.Columns[i] = vector
		}
		out.Len = b.Len
		return good.yieldWithout(&out, bad, yield), nil
	}
}

// A scaffolding is a relation with the extra columns that one step works on.
type scaffolding struct {
	*planner
	in      *relation
	columns []computed
}

func (p *planner) scaffold(in *relation) *scaffolding { return &scaffolding{p, in, p.carried(in)} }

// add returns the column that holds a value.
func (s *scaffolding) add(c computed) int {
	if i, ok := c.value.Column(); ok {
		return i
	}
	if i := slices.IndexFunc(s.columns, c.isLike); i >= 0 {
		return i
	}
	c.Name, c.role = fmt.Sprint("\x00", len(s.columns)), scaffold
	s.columns = append(s.columns, c)
	return len(s.columns) - 1
}

func (s *scaffolding) value(e *expr.Expr) int { return s.add(named("", e)) }

// keys compiles a list of keys.
func (s *scaffolding) keys(list document.Node) (columns []int) {
	for _, n := range list.List() {
		columns = append(columns, s.value(s.columnOrExpression(s.in, n)))
	}
	return columns
}

// columnOrExpression lets a column be named as it is, also if SQL would need quotes.
func (p *planner) columnOrExpression(r *relation, n document.Node) *expr.Expr {
	if i := r.schema().Index(n.Text()); i >= 0 {
		return p.scope(r).Column(i)
	}
	value := compile(p, r, n, p.scope(r).Compile)
	refuseConstant(n, value)
	return value
}

// refuseConstant catches a 1 or a 'name' that was meant to stand for a column.
func refuseConstant(n document.Node, key *expr.Expr) {
	if len(key.Uses()) == 0 {
		n.Fail("this is the same in every row; name a column, without single quotes")
	}
}

// order compiles a list of things to order by.
func (s *scaffolding) order(list document.Node) (order []table.Order) {
	for _, n := range list.List() {
		key := compile(s.planner, s.in, n, func(text string) (expr.SortKey, error) {
			if s.in.schema().Index(n.Text()) >= 0 {
				text = `"` + strings.ReplaceAll(n.Text(), `"`, `""`) + `"`
			}
			return s.scope(s.in).SortKey(text)
		})
		refuseConstant(n, key.Expr)
		order = append(order, s.orderBy(key))
	}
	return order
}

func (s *scaffolding) orderBy(key expr.SortKey) table.Order {
	return table.Order{Column: s.value(key.Expr), Descending: key.Descending, NullsFirst: key.NullsFirst}
}

// relation returns the rows with all columns that were added.
func (s *scaffolding) relation() *relation {
	if len(s.columns) == len(s.in.columns) {
		return s.in
	}
	return s.project(s.in, s.columns)
}

// dismantle drops the scaffolding from r.
func (p *planner) dismantle(r *relation) *relation {
	kept := p.only(r, func(c computed) bool { return c.role != scaffold })
	if len(kept) == len(r.columns) {
		return r
	}
	return p.project(r, kept)
}

package jobfile

import (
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
	r.passesOrder, r.arrangements = true, in.arrangements
	r.narrow = func(later *expr.Expr) { in.narrowBy(later, samePlace) }
	if !condition.CanFail() {
		r.sift, r.hasten = func(f joinFilter) { f.push(in, samePlace) }, in.takesOver
	}
	r.demand = func() {
		for _, i := range r.neededColumns() {
			in.needFields(i, r.fields[i]...)
		}
		in.needFor(condition)
	}
	var rest []*expr.Expr // of its parts, which are not tested sooner
	p.filters = append(p.filters, func() {
		if r.consumers == 0 {
			return
		}
		rest = hastenParts(in, condition)
		if r.count(rest...); rest == nil {
			r.cut, r.spare = in.cutTo, in.spare
		}
		if r.spare != nil {
			r.spare(r.needed)
		}
		for _, conjunct := range condition.Conjuncts() {
			r.narrow(conjunct)
		}
	})
	r.build = func() rows {
		if rest == nil {
			return in.rows()
		}
		return p.filtered(in, in.rows(), allOf(rest), r.needed)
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
			columns = appendNew(columns, named(impliedName(r, item, value), value), item)
			continue
		}
		for _, entry := range item.Entries() {
			columns = appendNew(columns, p.entry(r, entry, p.scope(r).Compile), entry.Key)
		}
	}
	return columns
}

// impliedName names a column, or a field of one, as the job spells it. So the letter
// case in a file's header changes nothing.
func impliedName(r *relation, item document.Node, value *expr.Expr) string {
	text := item.Text()
	if i, isColumn := value.Column(); isColumn {
		if text = strings.Trim(text, `"`); strings.EqualFold(text, r.columns[i].Name) {
			return text
		}
		return r.columns[i].Name
	}
	if strings.ContainsAny(text, " ()[]'\"+-*/|%<>=:") {
		item.Fail("give this a name, as in {name: EXPR}")
	}
	return text[strings.LastIndexByte(text, '.')+1:]
}

func (p *planner) selectColumns(in *relation, s step) *relation {
	r := p.project(in, append(p.listed(in, s.value()), p.only(in, func(c computed) bool { return c.role == origin })...))
	r.open = nil
	return r
}

func (p *planner) drop(in *relation, s step) *relation {
	var dropped []string
	for _, name := range s.value().List() {
		if in.schema().Index(name.Text()) < 0 {
			p.askForSurvey(in.open)
		}
		// What an absent input would have had cannot be known, and need not be.
		if in.schema().Index(name.Text()) >= 0 || in.absentInput() == nil {
			dropped = append(dropped, in.columns[p.find(in, name)].Name)
		}
	}
	return p.project(in, p.only(in, func(c computed) bool { return !slices.Contains(dropped, c.Name) }))
}

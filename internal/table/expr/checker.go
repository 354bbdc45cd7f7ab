package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/suggest"
	"github.com/rddbatch/rddbatch/internal/table/expr/syntax"
)

// maxNodes stops forms that repeat an operand, such as between, from multiplying without end.
const maxNodes = 100_000

// A checker turns the syntax of one text into an Expr. It reports faults through
// [syntax.Span.Fail].
type checker struct {
	Scope
	source  string
	split   *Split // nil where no aggregate may stand
	guarded int    // how many enclosing forms may skip this part, or forgive its failure
}

// A call is an operator or a function that is being checked.
type call struct {
	*checker
	node     *syntax.Node
	name     string
	span     syntax.Span
	text     string
	args     []*Expr
	settings []*Expr
}

func (k *checker) compile(text string, finish func(*call, *Expr) *Expr) (*Expr, error) {
	n, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	k.source = text
	return syntax.Catch(func() *Expr { return finish(k.newCall(n), k.check(n)) })
}

func (k *checker) newCall(n *syntax.Node) *call {
	return &call{checker: k, node: n, name: n.Text, span: n.Span, text: k.source[n.Start:n.End]}
}

func (k *checker) sortKey(entry syntax.SortEntry) SortKey {
	return SortKey{k.newCall(entry.Node).sortable(k.check(entry.Node)), entry.Descending, entry.NullsFirst}
}

func (k *checker) check(n *syntax.Node) *Expr {
	c := k.newCall(n)
	if key := k.split.key(c); key != nil {
		return key
	}
	switch n.Kind {
	case syntax.Name:
		return c.column()
	case syntax.Number:
		return c.number()
	case syntax.String:
		return c.quoted(n.Text)
	case syntax.Param:
		return c.param()
	case syntax.Template:
		return c.template()
	}
	if _, ok := aggregates[c.name]; ok {
		return k.split.add(c)
	}
	return c.scalar()
}

func (c *call) column() *Expr {
	i := c.Columns.Index(c.name)
	if i < 0 {
		c.span.Fail("unknown column %q%s", c.name, c.columnHint())
	}
	return c.placed(c.Column(i))
}

func (c *call) columnHint() string {
	if hint := suggest.Hint(c.name, names(c.Columns)); hint != "" {
		return hint
	}
	if strings.HasPrefix(c.text, `"`) {
		return "; text goes in single quotes"
	}
	if known := names(c.Columns); len(known) > 0 && len(known) <= 12 {
		return "; the columns are " + strings.Join(known, ", ")
	}
	return ""
}

// names lists those that can be suggested. One that starts with a NUL is hidden.
func names(fields column.Schema) (list []string) {
	for _, f := range fields {
		if !strings.HasPrefix(f.Name, "\x00") {
			list = append(list, f.Name)
		}
	}
	return list
}

func (c *call) scalar() *Expr {
	f, ok := functions[c.name]
	switch n := c.node; {
	case c.name == "now" || c.name == "today" || c.name == "random":
		n.At.Fail("there is no %s(), since a rerun must give the same rows; use a parameter", c.name)
	case !ok:
		known := slices.AppendSeq(slices.Collect(maps.Keys(functions)), maps.Keys(aggregates))
		n.At.Fail("unknown function %q%s", c.name, suggest.Hint(c.name, known))
	case n.Star || n.Distinct || n.Filter != nil || n.Order != nil:
		n.At.Fail("%s is not an aggregate, so it takes no *, distinct, filter or order by", c.name)
	}
	guard := bit(slices.Contains(guards, c.name))
	c.guarded += guard
	c.checkArgs(f.least, f.most)
	e := f.check(c)
	c.guarded -= guard
	e = c.placed(e)
	e.called = true
	return e
}

func (c *call) checkArgs(least, most int) {
	if count := len(c.node.Args); count < least || count > most {
		wanted := fmt.Sprintf("%d to %d arguments", least, most)
		switch {
		case most == many:
			wanted = fmt.Sprintf("%d or more arguments", least)
		case least == 1 && most == 1:
			wanted = "1 argument"
		case least == most:
			wanted = fmt.Sprintf("%d arguments", least)
		}
		c.node.At.Fail("%s takes %s, not %d", c.name, wanted, count)
	}
	for _, arg := range c.node.Args {
		c.args = append(c.args, c.check(arg))
	}
}

// placed returns a copy of e that stands where the call does.
func (c *call) placed(e *Expr) *Expr {
	placed := *e
	placed.span, placed.source, placed.called = c.span, c.text, false
	return &placed
}

// as returns a call of another function, in the same place.
func (c *call) as(name string, args ...*Expr) *call {
	return &call{checker: c.checker, node: c.node, name: name, span: c.span, text: c.text, args: args}
}

// on returns a call that stands where e does, for a step that e is put through.
func (c *call) on(name string, e *Expr) *call {
	return &call{checker: c.checker, name: name, span: e.span, text: e.source}
}

// total makes a strict node that cannot fail.
func (c *call) total(t *column.Type, run kernel, args ...*Expr) *Expr {
	return c.build(&Expr{Type: t, run: run, args: args})
}

// partial makes a strict node that can fail.
func (c *call) partial(t *column.Type, run kernel, args ...*Expr) *Expr {
	return c.build(&Expr{Type: t, run: run, args: args, fallible: true})
}

// build completes a node, and folds it if its arguments are constants.
func (c *call) build(e *Expr) *Expr {
	e.op, e.settings, e.zone, e.span, e.source, e.size = c.name, c.settings, c.Zone, c.span, c.text, 1
	for _, arg := range e.args {
		e.size += arg.size
	}
	if e.size > maxNodes {
		c.span.Fail("this expression is too large")
	}
	if slices.ContainsFunc(e.args, func(arg *Expr) bool { return arg.value == nil }) {
		return e
	}
	value, failures := e.NewEvaluator().Eval(&column.Batch{Len: 1})
	if len(failures) == 0 {
		folded := c.constant(value)
		folded.numeral = e.Type.Kind == column.Int && !slices.ContainsFunc(e.args, func(arg *Expr) bool { return !arg.numeral })
		return folded
	}
	if c.guarded == 0 || e.op == opCast && e.args[0].literal {
		c.span.Fail("%v", failures[0].reason())
	}
	return e
}

// setting returns the value of an argument that must be known before any row is.
func (c *call) setting(e *Expr, what string) *column.Vector {
	if e.value == nil || e.value.IsNull(0) {
		e.span.Fail("%s must be a constant, and not null", what)
	}
	c.settings = append(c.settings, e)
	return e.value
}

func (c *call) textSetting(e *Expr, what string) string {
	return string(c.setting(c.asText(e), what).Bytes(0))
}

// excerpt returns as much of e's text as a message should show.
func excerpt(e *Expr) string { return spelling.Excerpt([]byte(e.source)) }

package expr

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/suggest"
	"github.com/rddbatch/rddbatch/internal/table/expr/syntax"
)

// A Split compiles the expressions of one group, window or list of checks. It
// takes their aggregates and window functions out as Calls, for the caller to
// compute, and leaves outer expressions over the results.
//
// An outer expression reads a batch that has first the group's keys, or for a
// window all of the scope's columns, and then a column for each of Calls.
type Split struct {
	Calls []*Call // no two alike

	inner  Scope
	outer  Scope // the keys, or the same as inner
	keys   []Key
	window bool
}

// A Key is a named value that rows are grouped by.
type Key struct {
	Name string
	Expr *Expr
}

// Group starts a split for groups with the given keys, of which there may be none.
func (s Scope) Group(keys []Key) *Split {
	outer := s
	outer.Columns = nil
	for _, key := range keys {
		outer.Columns = append(outer.Columns, column.Field{Name: key.Name, Type: key.Expr.Type})
	}
	return &Split{inner: s, outer: outer, keys: keys}
}

// Window starts a split for a window.
func (s Scope) Window() *Split { return &Split{inner: s, outer: s, window: true} }

// Compile returns the outer expression of text, and adds its calls.
func (s *Split) Compile(text string) (*Expr, error) {
	return (&checker{Scope: s.outer, split: s}).compile(text, (*call).carried)
}

// Condition is like Compile, for an expression that must be a bool.
func (s *Split) Condition(text string) (*Expr, error) {
	return (&checker{Scope: s.outer, split: s}).compile(text, (*call).condition)
}

// key returns the group's key that c spells out, if any. A key's name is found as a column is.
func (s *Split) key(c *call) *Expr {
	isName := c.node.Kind == syntax.Name
	if s == nil || s.window || isName && s.outer.Columns.Index(c.name) >= 0 || !isName && len(s.keys) == 0 {
		return nil
	}
	e, err := syntax.Catch(func() *Expr { return (&checker{Scope: s.inner, source: c.source}).check(c.node) })
	if isName && err != nil && suggest.Nearest(c.name, names(s.outer.Columns)) == "" {
		c.span.Fail("%v", err) // which suggests one of the rows' columns
	}
	if err != nil || e.value != nil {
		return nil
	}
	if i := slices.IndexFunc(s.keys, func(key Key) bool { return key.Expr.Equal(e) }); i >= 0 {
		return c.placed(s.outer.Column(i))
	}
	if isName {
		c.span.Fail("%s is not a key of the group, so it must be inside an aggregate, such as first(%[1]s)", c.text)
	}
	return nil
}

// add checks an aggregate or a window function, and returns the column of its result.
func (s *Split) add(c *call) *Expr {
	a := aggregates[c.name]
	switch {
	case a.window && (s == nil || !s.window):
		c.node.At.Fail("%s can be used only in a window step, and not inside another call of its kind", c.name)
	case s == nil:
		c.node.At.Fail("%s is an aggregate; it can be used only in aggregate, window and checks, and not inside another", c.name)
	}
	inner := *c
	inner.checker = &checker{Scope: s.inner, source: c.source, guarded: c.guarded}
	found := inner.aggregate(a)
	i := slices.IndexFunc(s.Calls, found.equal)
	if i < 0 {
		i, s.Calls = len(s.Calls), append(s.Calls, found)
	}
	return c.placed(&Expr{Type: found.Type, op: opColumn, index: len(s.outer.Columns) + i, size: 1})
}

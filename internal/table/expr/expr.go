// Package expr is the expression language of job files: a subset of SQL with
// DuckDB's names and meanings.
//
// A [Scope] compiles text to an [Expr], a tree whose types are checked, whose
// casts are explicit and whose constants are folded. Each node holds a kernel,
// which computes a whole vector. Tasks share the tree, and each runs it through
// an [Evaluator] of its own, which holds the buffers.
//
// A node is always evaluated for a list of rows. That is how case, coalesce, and
// and or keep from computing, and failing on, rows that they do not need. A row
// that fails becomes a null and a [Failure], and the rest of the batch goes on.
package expr

import (
	"slices"
	"time"
	_ "time/tzdata" // a job's zone must not depend on the host having one

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/expr/syntax"
)

// An Error is what compiling returns: a message, and the bytes of the text,
// from Start to End, that it is about.
type Error = syntax.Error

// A Scope is what the names in an expression can mean.
type Scope struct {
	Columns column.Schema
	Zone    *time.Location // nil means UTC

	// Param is given what stands inside each ${...}. It may be nil.
	Param func(inside string) (Param, error)
}

// A Param is the value of a ${...}.
type Param struct {
	Value any    // a string, int64, Date, time.Time or time.Duration
	Text  string // what it adds to a quoted string
}

// A Date is a number of days from 1970-01-01.
type Date int64

// An Expr is a checked expression. It does not change, so tasks can share it.
type Expr struct {
	Type *column.Type

	op       string
	args     []*Expr
	settings []*Expr        // constants that are built into the kernel
	index    int            // of a column
	value    *column.Vector // of a constant
	literal  bool           // quoted text, which takes the type that its place needs
	numeral  bool           // a constant made of nothing but written ints

	mode     mode
	run      kernel
	pick     picker // if set, selects rows by the values of args[0]
	fallible bool   // whether run itself can fail

	zone   *time.Location
	span   syntax.Span
	source string // the text of span
	called bool   // whether it is the whole of the call that source spells
	size   int    // of the tree, in nodes
}

// The ops that code other than their own kernel looks for.
const (
	opColumn = "column"
	opField  = "field"
	opCast   = "cast"
	opRetag  = "retag" // a cast that leaves the values as they are held
)

// A SortKey is an expression to order rows by.
type SortKey struct {
	Expr                   *Expr // of a plain form
	Descending, NullsFirst bool
}

// Compile checks an expression. A column that it only names keeps its form.
func (s Scope) Compile(text string) (*Expr, error) {
	return (&checker{Scope: s}).compile(text, (*call).carried)
}

// Condition checks an expression that must be a bool.
func (s Scope) Condition(text string) (*Expr, error) {
	return (&checker{Scope: s}).compile(text, (*call).condition)
}

// SortKey checks "EXPR [asc | desc] [nulls first | nulls last]".
func (s Scope) SortKey(text string) (SortKey, error) {
	entry, err := syntax.ParseSortEntry(text)
	if err != nil {
		return SortKey{}, err
	}
	return syntax.Catch(func() SortKey { return (&checker{Scope: s, source: text}).sortKey(entry) })
}

// Column returns the expression that is column i, as it is.
func (s Scope) Column(i int) *Expr {
	return &Expr{Type: s.Columns[i].Type, op: opColumn, index: i, source: s.Columns[i].Name, size: 1}
}

// Convert returns e cast to a type. [Plain] gives the type to compute on.
func (s Scope) Convert(e *Expr, to *column.Type) (*Expr, error) {
	return syntax.Catch(func() *Expr { return (&call{checker: &checker{Scope: s}}).convert(e, to) })
}

// ParseType parses the name of a type, ours or DuckDB's. Its error is an [*Error].
func ParseType(text string) (*column.Type, error) { return syntax.ParseType(text) }

// String returns the expression as it was written.
func (e *Expr) String() string { return e.source }

// Column returns the column that e is, if it does nothing but name one.
func (e *Expr) Column() (index int, ok bool) { return e.index, e.op == opColumn }

// CanFail reports whether evaluating e could give a [Failure].
func (e *Expr) CanFail() bool {
	return e.op != "try" && (e.fallible || slices.ContainsFunc(e.args, (*Expr).CanFail))
}

// Equal reports whether two expressions of one scope compute the same thing in the same way.
func (e *Expr) Equal(other *Expr) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.op == other.op && e.index == other.index && e.Type.Equal(other.Type) &&
		(e.value == nil || column.Compare(e.value, 0, other.value, 0) == 0) &&
		slices.EqualFunc(e.args, other.args, (*Expr).Equal) && slices.EqualFunc(e.settings, other.settings, (*Expr).Equal)
}

// A Use is a column that an expression reads, or just one field within it.
type Use struct {
	Column int
	Fields []string // the names that lead through structs to the field
}

// Uses lists what e reads, perhaps with repeats. An [Evaluator] touches no other
// column of a batch, so those may be nil. To leave fields out of a struct,
// compile again with the narrower type.
func (e *Expr) Uses() []Use { return e.appendUses(nil, nil) }

func (e *Expr) appendUses(uses []Use, fields []string) []Use {
	switch e.op {
	case opColumn:
		return append(uses, Use{e.index, fields})
	case opField:
		parent := e.args[0]
		return parent.appendUses(uses, append([]string{parent.Type.Fields[e.index].Name}, fields...))
	}
	for _, arg := range e.args {
		uses = arg.appendUses(uses, nil)
	}
	return uses
}

// Moved returns e for a scope in which its columns lie where place says, if all do.
func (e *Expr) Moved(place func(column int) (int, bool)) (_ *Expr, ok bool) {
	moved := *e
	if e.op == opColumn {
		moved.index, ok = place(e.index)
		return &moved, ok
	}
	moved.args = slices.Clone(e.args)
	for i, arg := range e.args {
		if moved.args[i], ok = arg.Moved(place); !ok {
			return nil, false
		}
	}
	return &moved, true
}

// Conjuncts returns the conditions that e joins with and, in order.
func (e *Expr) Conjuncts() []*Expr {
	if e.op != "and" {
		return []*Expr{e}
	}
	return append(e.args[0].Conjuncts(), e.args[1].Conjuncts()...)
}

// And returns the condition that e and others of its scope all hold.
func (e *Expr) And(others ...*Expr) *Expr {
	for _, other := range others {
		e = &Expr{Type: boolType, op: "and", mode: lazy, run: logic(0), args: []*Expr{e, other}}
	}
	return e
}

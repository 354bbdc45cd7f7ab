package expr

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
)

// guards are the forms that may skip an argument or forgive it, so that a
// constant which fails within them is not yet an error.
var guards = []string{"and", "or", "case", "case of", "if", "coalesce", "ifnull", "try"}

func checkLogic(c *call) *Expr {
	args := mapped(c.args, c.condition)
	if c.name == "or" {
		if merged := c.mergedOr(args[0], args[1]); merged != nil {
			return merged
		}
	}
	return c.build(&Expr{Type: boolType, mode: lazy, run: logic(truth(c.name == "or")), args: args})
}

// logic is and, for which false settles the result, or or, for which true does.
//
//go:noinline
func logic(settling int64) kernel {
	return func(n *node) {
		left, out := n.kids[0].eval(n.rows), n.out
		copy(out.Ints, left.Ints)
		addNulls(out, left)
		places, open, count := reuse.Slice(n.picks, left.Len), reuse.Slice(n.unused, left.Len), 0
		values, nulls := left.Ints, left.Nulls
		for i, row := range n.rows {
			places[count], open[count] = uint32(i), row
			count += bit(values[i] != settling) | bit(i < len(nulls) && nulls[i])
		}
		n.picks, n.unused = places, open
		right := n.kids[1].eval(open[:count])
		if len(nulls)+len(right.Nulls) == 0 {
			scatter(out.Ints, right.Ints, places[:count])
			return
		}
		for j, i := range places[:count] {
			switch out.Ints[i] = right.Ints[j]; {
			case right.IsNull(j):
				out.SetNull(int(i))
			case out.IsNull(int(i)):
				out.Nulls[i] = right.Ints[j] != settling
			}
		}
	}
}

func checkNot(c *call) *Expr {
	return c.total(boolType, func(n *node) {
		for i, x := range n.in[0].Ints {
			n.out.Ints[i] = truth(x == 0)
		}
	}, c.condition(c.args[0]))
}

func checkIsNull(c *call) *Expr {
	return c.build(&Expr{Type: boolType, mode: lenient, args: c.args, run: func(n *node) {
		clear(n.out.Ints)
		for i, null := range n.in[0].Nulls {
			n.out.Ints[i] = truth(null)
		}
	}})
}

func checkTry(c *call) *Expr {
	return c.build(&Expr{Type: c.args[0].Type, mode: lazy, args: c.args, run: perTask(func() kernel {
		var view column.Vector
		return func(n *node) {
			earlier := len(n.ev.failures)
			if n.result = n.kids[0].eval(n.rows); len(n.ev.failures) == earlier {
				return
			}
			addNulls(n.out, n.result)
			places := reuse.Slice(n.picks, n.ev.batch.Len) // by row of the batch
			for i, row := range n.rows {
				places[row] = uint32(i)
			}
			n.picks = places
			for _, f := range n.ev.failures[earlier:] {
				n.out.SetNull(int(places[f.Row]))
			}
			view, n.ev.failures = *n.result, n.ev.failures[:earlier]
			view.Nulls, n.result = n.out.Nulls, &view
		}
	})})
}

// checkCase takes conditions and values in turn, and then the value for else.
func checkCase(c *call) *Expr {
	last := len(c.args) - 1
	var values []*Expr
	for i := 1; i < last; i += 2 {
		values = append(values, c.args[i])
	}
	values = c.unify(append(values, c.args[last]))
	var args []*Expr
	for i, value := range values[:len(values)-1] {
		args = append(args, c.condition(c.args[2*i]), value)
	}
	e := &Expr{Type: values[0].Type, mode: lazy, args: append(args, values[len(values)-1])}
	if e.run = mapping(e.Type, e.args); e.run == nil {
		e.run = assembled(e.Type, runCase)
	}
	return c.as("case").build(e)
}

func runCase(n *node, take func(*column.Vector, []uint32)) {
	open, last := n.rows, len(n.kids)-1
	// An else that is there for the taking goes under all rows, which spares finding its own.
	otherwise := n.kids[last]
	underlies := isOneWord(n.Type) && (otherwise.value != nil || stored(otherwise.Expr).op == opColumn)
	if underlies {
		take(otherwise.eval(open), open)
	}
	for k := 0; k < last; k += 2 {
		chosen := n.kids[k].filter(open)
		if take(n.kids[k+1].eval(chosen), chosen); underlies && k+2 == last {
			return
		}
		open = n.ev.without(n.unused, open, chosen)
	}
	take(otherwise.eval(open), open)
}

// checkCaseOf has the subject as a last argument, and values in place of conditions.
func checkCaseOf(c *call) *Expr {
	last := len(c.args) - 1
	for i := 0; i < last-1; i += 2 {
		c.args[i] = c.as("=").compare(c.args[last], c.args[i])
	}
	return checkCase(c.as("case", c.args[:last]...))
}

func checkNullIf(c *call) *Expr {
	return checkCase(c.as("case", c.as("=").compare(c.args[0], c.args[1]), c.null(nullType), c.args[0]))
}

func checkCoalesce(c *call) *Expr {
	args := c.unify(c.args)
	return c.as("coalesce").build(&Expr{Type: args[0].Type, mode: lazy, args: args, run: assembled(args[0].Type, runCoalesce)})
}

func runCoalesce(n *node, take func(*column.Vector, []uint32)) {
	open := n.rows
	for _, kid := range n.kids {
		values, count := kid.eval(open), 0
		take(values, open)
		for i, null := range values.Nulls {
			n.unused[count] = open[i]
			count += bit(null)
		}
		if open = n.unused[:count]; count == 0 {
			return
		}
	}
}

package expr

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

// This file has the casts that are made without being asked for.

// carried accepts anything that a column can hold.
func (c *call) carried(e *Expr) *Expr {
	if e.Type == intervalType {
		e.span.Fail("an interval cannot be kept as a value; add it to a time, or take its epoch()")
	}
	return e
}

func (c *call) plain(e *Expr) *Expr { return c.convert(e, Plain(e.Type)) }

// exact is plain, but keeps the upper half of the unsigned ints.
func (c *call) exact(e *Expr) *Expr {
	if e.Type.Form == column.Uint64 {
		return c.convert(e, asDecimal(e.Type))
	}
	return c.plain(e)
}

// declared refuses a value whose type the job has not given, since the use would be a guess.
func declared(e *Expr, use, example string) *Expr {
	if e.Type.Undeclared {
		e.span.Fail("%s has no declared type, so it cannot be %s; give it one in the input's columns, such as %s, or cast it",
			excerpt(e), use, example)
	}
	return e
}

func ordered(e *Expr) *Expr { return declared(e, "ordered", "int, timestamp or string") }

// sortable returns plain values that are in the same order as e's.
func (c *call) sortable(e *Expr) *Expr {
	if e.Type.Form != column.Nanos {
		return c.exact(c.carried(ordered(e)))
	}
	return c.on("nanoseconds", e).total(column.DecimalOf(22, 0), func(n *node) {
		for i, micros := range n.in[0].Ints {
			nanos, _ := column.Widen(micros).Shift(3)
			nanos, _ = nanos.Add(column.Widen(n.in[0].High[i]))
			n.out.SetInt128(i, nanos)
		}
	}, e)
}

// expect returns e in its plain form if its kind is one of those given. Null and
// quoted text become the first of them.
func (c *call) expect(e *Expr, what string, kinds ...column.Kind) *Expr {
	switch {
	case slices.Contains(kinds, e.Type.Kind):
		return c.plain(e)
	case e.literal || e.Type.Kind == column.Null:
		return c.convert(e, column.Of(kinds[0]))
	}
	mismatch(declared(e, "used as "+what, kinds[0].String()), what)
	return nil
}

func mismatch(e *Expr, wanted string) {
	e.span.Fail("expected %s, but %s has the type %s", wanted, excerpt(e), typeName(e.Type))
}

func (c *call) condition(e *Expr) *Expr {
	return c.convert(c.expect(e, "a condition", column.Bool, column.Int), boolType)
}

func (c *call) asInt(e *Expr) *Expr { return c.expect(e, "an int", column.Int) }

func (c *call) asNumber(e *Expr) *Expr {
	return c.expect(e, "a number", column.Int, column.Float, column.Decimal)
}

func (c *call) asFloat(e *Expr) *Expr {
	if e.literal || isNumber(e.Type) {
		return c.convert(e, floatType)
	}
	return c.convert(c.asNumber(e), floatType)
}

func (c *call) asTime(e *Expr) *Expr {
	return c.expect(e, "a time", column.Timestamp, column.Date)
}

func (c *call) asText(e *Expr) *Expr {
	return c.convert(c.expect(e, "text", column.String, column.JSON), stringType)
}

func (c *call) asList(e *Expr) *Expr {
	if e.Type.Kind == column.Null {
		return c.null(column.ListOf(nullType))
	}
	if e.Type.Kind != column.List {
		mismatch(declared(e, "used as a list", "list<string>"), "a list")
	}
	return e
}

// unify brings values to one plain type.
func (c *call) unify(values []*Expr) []*Expr {
	hasKind := func(kind column.Kind) bool {
		return slices.ContainsFunc(values, func(e *Expr) bool { return e.Type.Kind == kind })
	}
	hasDecimal, hasText := hasKind(column.Decimal), hasKind(column.String)
	t, first := nullType, values[0]
	for _, e := range values {
		own := Plain(e.Type)
		switch {
		case e.literal:
			continue
		case own.Kind == column.Int && hasDecimal:
			own = digitsOf(e)
		case own.Undeclared && hasText:
			own = undeclaredText
		}
		if t.Kind == column.Null {
			first = e
		}
		if t = commonType(t, own); t == nil {
			c.clash(first, e)
		}
	}
	if t.Kind == column.Null && hasText {
		t = stringType
	}
	return mapped(values, func(e *Expr) *Expr { return c.convert(e, t) })
}

func (c *call) clash(a, b *Expr) {
	for _, pair := range [][2]*Expr{{a, b}, {b, a}} {
		if other := typeName(pair[1].Type); !pair[1].Type.Undeclared {
			declared(pair[0], "used as "+other, other)
		}
	}
	c.span.Fail("%s has the type %s and %s has the type %s; cast one of them", excerpt(a), typeName(a.Type), excerpt(b), typeName(b.Type))
}

// comparable brings values to one type in which to test them for equality. Text
// is read as the type of the others, but undeclared text never as a number.
func (c *call) comparable(values []*Expr) []*Expr {
	values = mapped(values, func(e *Expr) *Expr {
		if e.Type.Undeclared {
			return c.convert(e, undeclaredText)
		}
		return c.exact(e)
	})
	typed := slices.DeleteFunc(slices.Clone(values), func(e *Expr) bool { return e.Type.InData() || e.Type.Kind == column.Null })
	if len(typed) == 0 {
		return c.unify(values)
	}
	t := c.unify(typed)[0].Type
	return c.unify(mapped(values, func(e *Expr) *Expr {
		if !e.Type.InData() || e.literal {
			return e
		}
		if isNumber(t) {
			declared(e, "used as a number", "int")
		}
		return c.convert(e, t)
	}))
}

func mapped(values []*Expr, f func(*Expr) *Expr) []*Expr {
	results := make([]*Expr, len(values))
	for i, e := range values {
		results[i] = f(e)
	}
	return results
}

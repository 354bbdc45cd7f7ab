package expr

import (
	"math"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

func checkCast(c *call) *Expr {
	value := *c.args[0]
	value.span, value.source, value.literal, value.numeral = c.span, c.text, false, false
	if value.Type.Undeclared && value.Type.Equal(c.node.Type) {
		return c.retag(&value, c.node.Type)
	}
	return c.convert(&value, c.node.Type)
}

// checkTryCast forgives the cast's failures, but not those of its argument.
func checkTryCast(c *call) *Expr {
	value := c.args[0]
	c.guarded++
	cast := checkTry(c.as("try", c.apart(value.Type, c.node.Type)))
	c.guarded--
	c.settings = append(c.settings, c.null(c.node.Type))
	return c.build(&Expr{Type: c.node.Type, mode: lenient, args: c.args, run: perTask(func() kernel {
		convert := cast.newConverter()
		return func(n *node) { n.result, _ = convert(n.in[0]) }
	})})
}

// apart checks a cast that is run on vectors other than a batch's columns.
func (c *call) apart(from, to *column.Type) *Expr {
	return c.convert(c.placed(Scope{Columns: column.Schema{{Type: from}}}.Column(0)), to)
}

// newConverter returns a function that runs an expression of one column.
func (e *Expr) newConverter() func(*column.Vector) (*column.Vector, []Failure) {
	ev, batch := e.NewEvaluator(), &column.Batch{Columns: make([]*column.Vector, 1)}
	return func(v *column.Vector) (*column.Vector, []Failure) {
		batch.Len, batch.Columns[0] = v.Len, v
		return ev.Eval(batch)
	}
}

// convert casts e to a plain type.
func (c *call) convert(e *Expr, to *column.Type) *Expr {
	c = c.on(opCast, e)
	switch from := e.Type; {
	case from.Equal(to) && (from == intervalType) == (to == intervalType):
		return e
	case from.Kind == column.Null:
		return c.null(to)
	case to == intervalType && e.literal:
		return c.intervalText(e)
	case from == intervalType || to == intervalType:
	case from.Kind == column.JSON:
		return c.fromJSON(e, to)
	case from.Kind == column.String && to.Kind >= column.JSON:
		return c.decode(e, to)
	case to.Kind == column.JSON:
		return checkToJSON(c.as("to_json", e))
	case from.Kind == column.String && to.Kind == column.String:
		return c.retag(e, to)
	case to.Kind == column.String:
		return c.total(to, perTask(func() kernel {
			printer := spelling.NewPrinter(c.Zone)
			return func(n *node) { printer.Print(n.out, n.in[0]) }
		}), e)
	case from.Kind == column.String:
		return c.parse(e, to, 0)
	case from.Kind == to.Kind && len(to.Fields) > 0:
		return c.convertNested(e, to)
	case isTime(from) && isTime(to):
		return c.convertTime(e, to)
	case (isNumber(from) || from.Kind == column.Bool) && (isNumber(to) || to.Kind == column.Bool):
		return c.convertNumber(e, to)
	}
	e.span.Fail("%s has the type %s, which cannot be cast to %s", excerpt(e), typeName(e.Type), typeName(to))
	return nil
}

// retag gives another type to values that it holds in the same way.
func (c *call) retag(e *Expr, to *column.Type) *Expr {
	return c.as(opRetag).build(&Expr{Type: to, mode: lazy, args: []*Expr{e}, run: perTask(func() kernel {
		var view column.Vector
		return func(n *node) {
			view = *n.kids[0].eval(n.rows)
			view.Type, view.High, n.result = to, view.High[:len(view.High)*bit(to.HasHigh())], &view
		}
	})})
}

// parse reads text. A decimal mark of 0 allows either, where there is one reading.
func (c *call) parse(e *Expr, to *column.Type, decimalMark byte) *Expr {
	return c.partial(to, perTask(func() kernel {
		parser := spelling.NewParser(spelling.Options{Zone: c.Zone, Decimal: decimalMark})
		var failures []spelling.Failure
		return func(n *node) {
			parser.Terse = n.forgiven
			failures = parser.Parse(n.out, n.in[0], failures[:0])
			for _, f := range failures {
				n.report(f.Row, f.Err)
			}
		}
	}), e)
}

func (c *call) convertNumber(e *Expr, to *column.Type) *Expr {
	switch from := e.Type; {
	case from.Form == column.Uint64:
		return c.convert(c.total(asDecimal(from), unsignedToDecimal, e), to)
	case from.Kind == to.Kind && to.Kind != column.Decimal, from.Kind == column.Bool && to.Kind == column.Int:
		return c.retag(e, to)
	case to.Kind == column.Bool:
		return c.as("!=").compare(e, c.integer(intType, 0))
	case to.Kind == column.Float:
		return c.total(to, toFloat, e)
	case from.Kind == column.Float:
		return c.partial(to, fromFloat, e)
	}
	from, target := asDecimal(e.Type), asDecimal(to)
	if to.Kind != column.Decimal || to.Scale < from.Scale || target.Precision-target.Scale < from.Precision-from.Scale {
		return c.partial(to, rescale, e)
	}
	if to.Scale == from.Scale && to.HasHigh() == e.Type.HasHigh() {
		return c.retag(e, to)
	}
	return c.total(to, widen, e)
}

func unsignedToDecimal(n *node) {
	copy(n.out.Ints, n.in[0].Ints)
	clear(n.out.High)
}

func toFloat(n *node) {
	in, out := n.in[0], n.out.Floats
	scale, unit := in.Type.Scale, column.Pow10(in.Type.Scale).Float(0)
	for i, x := range in.Ints {
		if !in.Type.HasHigh() && (scale == 0 || uint64(x+1<<53) < 1<<54) {
			out[i] = float64(x) / unit
		} else {
			out[i] = in.Int128(i).Float(scale)
		}
	}
}

// fromFloat rounds as DuckDB does: halves go to the even int, but away from zero in a decimal.
func fromFloat(n *node) {
	round, unit := math.Round, column.Pow10(n.Type.Scale).Float(0)
	if n.Type.Kind == column.Int {
		round = math.RoundToEven
	}
	for i, f := range n.in[0].Floats {
		x, ok := wholeFloat(round(f * unit))
		n.setExact(i, x, ok)
	}
}

func wholeFloat(f float64) (column.Int128, bool) {
	size := math.Abs(f)
	if size < 0x1p63 {
		return column.Widen(int64(f)), true
	}
	x := column.Int128{High: int64(size / 0x1p64), Low: uint64(math.Mod(size, 0x1p64))}
	if f < 0 {
		x = x.Neg()
	}
	return x, size < 0x1p127
}

// widen casts to a decimal that has room for every value.
func widen(n *node) {
	in, out := n.in[0], n.out
	factor := column.Pow10(out.Type.Scale - in.Type.Scale)
	if !out.Type.HasHigh() {
		for i, x := range in.Ints {
			out.Ints[i] = x * int64(factor.Low)
		}
		return
	}
	for i := range in.Len {
		x, _ := in.Int128(i).Mul(factor)
		out.SetInt128(i, x)
	}
}

func rescale(n *node) {
	places := n.Type.Scale - n.in[0].Type.Scale
	n.shift(0, n.out.Len, max(-places, 0), max(places, 0))
}

// shift rounds some last digits off the exact values from start up to end, and then adds zeros.
func (n *node) shift(start, end, dropped, zeros int) {
	in := n.in[0]
	for i := start; i < end; i++ {
		if !in.Type.HasHigh() && !n.Type.HasHigh() && max(dropped, zeros) <= column.NarrowDigits {
			if i += shiftNarrow(n.out.Ints[i:end], in.Ints[i:end], dropped, zeros, greatestOf(n.Type)); i == end {
				return
			}
		}
		x, _ := in.Int128(i).Shift(-dropped)
		x, ok := x.Shift(zeros)
		n.setExact(i, x, ok)
	}
}

// shiftNarrow returns how many results came before one that is further from zero than greatest.
func shiftNarrow(out, in []int64, dropped, zeros int, greatest int64) (done int) {
	unit, factor := int64(column.Pow10(dropped).Low), int64(column.Pow10(zeros).Low)
	limit := greatest / factor
	for i, x := range in {
		if dropped > 0 {
			x = x/unit + truth(2*(x%unit) >= unit) - truth(2*(x%unit) <= -unit)
		}
		if x > limit || x < -limit {
			return i
		}
		out[i] = x * factor
	}
	return len(in)
}

// greatestOf takes an int or a narrow decimal.
func greatestOf(t *column.Type) int64 {
	if t.Kind == column.Decimal {
		return int64(column.Pow10(t.Precision).Low) - 1
	}
	return math.MaxInt64
}

// setExact sets value i of an int or a decimal, or fails if it was not computed or does not fit.
func (n *node) setExact(i int, x column.Int128, ok bool) {
	if n.out.SetInt128(i, x); !ok || !n.Type.Holds(x) {
		n.fail(i, errOverflow)
	}
}

// convertNested casts each child whole, and fails the rows that own a value that failed.
func (c *call) convertNested(e *Expr, to *column.Type) *Expr {
	sources, casts, fallible := make([]int, len(to.Fields)), make([]*Expr, len(to.Fields)), false
	for i, f := range to.Fields {
		if sources[i] = partner(e.Type, f.Name, i); sources[i] < 0 {
			e.span.Fail("%s has no field %q to cast to %s", excerpt(e), f.Name, to)
		}
		casts[i] = c.apart(e.Type.Fields[sources[i]].Type, f.Type)
		fallible = fallible || casts[i].CanFail()
	}
	return c.build(&Expr{Type: to, args: []*Expr{e}, fallible: fallible, run: perTask(func() kernel {
		var converters []func(*column.Vector) (*column.Vector, []Failure)
		for _, cast := range casts {
			converters = append(converters, cast.newConverter())
		}
		return func(n *node) {
			copy(n.out.Bounds, n.in[0].Bounds)
			for i, convert := range converters {
				var failures []Failure
				if n.out.Children[i], failures = convert(n.in[0].Children[sources[i]]); len(failures) > 0 {
					n.failOwners(failures)
				}
			}
		}
	})})
}

func (n *node) failOwners(failures []Failure) {
	n.eachRow(func(i int) {
		start, end := i, i+1
		if n.Type.Kind != column.Struct {
			start, end = n.out.Range(i)
		}
		if at, _ := findFailure(failures, start); at < len(failures) && failures[at].Row < end {
			n.fail(i, failures[at].reason())
		}
	})
}

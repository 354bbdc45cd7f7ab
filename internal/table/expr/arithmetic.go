package expr

import (
	"math"
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/expr/checked"
)

// checkArithmetic checks + - * / // and %.
func checkArithmetic(c *call) *Expr {
	if len(c.args) == 1 {
		return c.sign(c.args[0])
	}
	a, b := c.args[0], c.args[1]
	if e := c.timeArithmetic(a, b); e != nil {
		return e
	}
	if a.literal && isNumber(b.Type) {
		a = c.convert(a, Plain(b.Type))
	} else if b.literal && isNumber(a.Type) {
		b = c.convert(b, Plain(a.Type))
	}
	a, b = c.asNumber(a), c.asNumber(b)
	switch kind := commonType(a.Type, b.Type).Kind; {
	case kind == column.Int && c.name != "/":
		return c.partial(intType, intKernels[c.name], a, b)
	case kind == column.Decimal && c.name == "*":
		return c.decimalProduct(a, b)
	case kind == column.Decimal && c.name != "/" && c.name != "//":
		return c.decimalSum(a, b)
	}
	return c.partial(floatType, floatKernel(c.name[0]), c.asFloat(a), c.asFloat(b))
}

func (c *call) sign(e *Expr) *Expr {
	if e.Type == intervalType {
		return c.as("*").scaleInterval(e, c.integer(intType, 1-2*truth(c.name == "-")))
	}
	if e = c.asNumber(e); c.name == "+" {
		return e
	}
	return c.mapNumber(e, func(f float64) float64 { return -f }, column.Int128.Neg)
}

// mapNumber makes a function of one number that keeps its type, and its size.
func (c *call) mapNumber(e *Expr, ofFloat func(float64) float64, ofExact func(column.Int128) column.Int128) *Expr {
	if e.Type.Kind == column.Float {
		return c.total(floatType, mapFloats(ofFloat), e)
	}
	return c.build(&Expr{Type: e.Type, args: []*Expr{e}, fallible: e.Type.Kind == column.Int, run: func(n *node) {
		for i := range n.out.Len {
			n.setExact(i, ofExact(n.in[0].Int128(i)), true)
		}
	}})
}

func mapFloats(f func(float64) float64) kernel {
	return func(n *node) {
		for i, x := range n.in[0].Floats {
			n.out.Floats[i] = f(x)
		}
	}
}

var intKernels = map[string]kernel{"+": addInts, "-": subtractInts, "*": multiplyInts, "//": divideInts, "%": divideInts}

// ints returns the operands and the result, with lengths that the compiler can see are equal.
func (n *node) ints() (xs, ys, out []int64) {
	out = n.out.Ints
	return n.in[0].Ints[:len(out)], n.in[1].Ints[:len(out)], out
}

func addInts(n *node) {
	xs, ys, out := n.ints()
	for i := checked.Add(out, xs, ys); i < len(out); i++ {
		x := xs[i]
		sum := x + ys[i]
		if out[i] = sum; (x^sum)&(ys[i]^sum) < 0 {
			n.fail(i, errOverflow)
		}
	}
}

func subtractInts(n *node) {
	xs, ys, out := n.ints()
	for i := checked.Subtract(out, xs, ys); i < len(out); i++ {
		x := xs[i]
		difference := x - ys[i]
		if out[i] = difference; (x^ys[i])&(x^difference) < 0 {
			n.fail(i, errOverflow)
		}
	}
}

// product returns the whole of x*y.
func product(x, y int64) column.Int128 {
	high, low := bits.Mul64(uint64(x), uint64(y))
	return column.Int128{High: int64(high) - x>>63&y - y>>63&x, Low: low}
}

// multiplyInts serves narrow decimals too.
func multiplyInts(n *node) {
	least, greatest := int64(math.MinInt64), greatestOf(n.Type)
	if n.Type.Kind == column.Decimal {
		least = -greatest
	}
	xs, ys, out := n.ints()
	for i := checked.Multiply(out, xs, ys, greatest); i < len(out); i++ {
		p := product(xs[i], ys[i])
		if out[i] = int64(p.Low); !p.IsInt64() || out[i] < least || out[i] > greatest {
			n.fail(i, errOverflow)
		}
	}
}

func divideInts(n *node) {
	xs, ys, out := n.ints()
	remainder := n.op == "%"
	for i, x := range xs {
		switch y := ys[i]; {
		case y == 0:
			n.fail(i, errDivideByZero)
		case remainder:
			out[i] = x % y
		case y == -1 && x == math.MinInt64:
			n.fail(i, errOverflow)
		default:
			out[i] = x / y
		}
	}
}

func floatKernel(op byte) kernel {
	return func(n *node) {
		out := n.out.Floats
		xs, ys := n.in[0].Floats[:len(out)], n.in[1].Floats[:len(out)]
		for i := checked.Floats(op, out, xs, ys); i < len(xs); i++ {
			x, result := xs[i], 0.0
			switch y := ys[i]; op {
			case '+':
				result = x + y
			case '-':
				result = x - y
			case '*':
				result = x * y
			case '/':
				result = x / y
			case '%':
				result = math.Mod(x, y)
			default:
				result = power(x, y)
			}
			if out[i] = result; !isFinite(result) {
				n.explain(i, op, x, ys[i])
			}
		}
	}
}

// power spares a square the time of math.Pow, which is ten times as long.
func power(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	return math.Pow(x, y)
}

func isFinite(f float64) bool { return f*0 == 0 }

// explain fails a result that is not finite, unless it just follows from its operands.
func (n *node) explain(i int, op byte, x, y float64) {
	switch {
	case y == 0 && (op == '/' || op == '%'), x == 0 && y < 0 && op == '^':
		n.fail(i, errDivideByZero)
	case isFinite(x) && isFinite(y) && !math.IsNaN(n.out.Floats[i]):
		n.fail(i, errOverflow)
	}
}

// decimalSum checks + - and %, for which both sides need one scale.
func (c *call) decimalSum(a, b *Expr) *Expr {
	t := widerDecimal(digitsOf(a), digitsOf(b), bit(c.name != "%"))
	e := &Expr{Type: t, args: []*Expr{c.convert(a, t), c.convert(b, t)}, run: intKernels[c.name]}
	if e.fallible = c.name == "%" || t.Precision == column.MaxDigits; t.HasHigh() {
		e.run = wideKernel
	}
	return c.build(e)
}

// decimalProduct stays within 64 bits if both sides do, as in DuckDB.
func (c *call) decimalProduct(a, b *Expr) *Expr {
	x, y := digitsOf(a), digitsOf(b)
	t := column.DecimalOf(min(x.Precision+y.Precision, column.MaxDigits), x.Scale+y.Scale)
	if t.Scale > column.MaxDigits {
		c.span.Fail("this product has more than %d decimal places; cast one side to fewer, or to float", column.MaxDigits)
	}
	if !x.HasHigh() && !y.HasHigh() && t.Scale < column.NarrowDigits {
		t.Precision = min(t.Precision, column.NarrowDigits)
	}
	e := &Expr{Type: t, args: []*Expr{a, b}, run: wideKernel, fallible: t.Precision < x.Precision+y.Precision}
	if !t.HasHigh() {
		e.run = multiplyInts
	} else if !a.Type.HasHigh() && !b.Type.HasHigh() {
		e.run = multiplyToWide
	}
	return c.build(e)
}

func multiplyToWide(n *node) {
	xs, ys, out := n.ints()
	for i, x := range xs {
		p := product(x, ys[i])
		n.out.High[i], out[i] = p.High, int64(p.Low)
	}
}

func wideKernel(n *node) {
	op := n.op[0]
	for i := range n.out.Len {
		x, y, ok := n.in[0].Int128(i), n.in[1].Int128(i), true
		switch {
		case op == '+':
			x, ok = x.Add(y)
		case op == '-':
			x, ok = x.Add(y.Neg())
		case op == '*':
			x, ok = x.Mul(y)
		case y == column.Int128{}:
			n.fail(i, errDivideByZero)
		default:
			_, x = x.QuoRem(y)
		}
		n.setExact(i, x, ok)
	}
}

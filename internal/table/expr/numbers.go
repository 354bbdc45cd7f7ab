package expr

import (
	"math"

	"github.com/rddbatch/rddbatch/internal/column"
)

func checkAbs(c *call) *Expr { return c.mapNumber(c.asNumber(c.args[0]), math.Abs, column.Int128.Abs) }

func checkPow(c *call) *Expr {
	return c.partial(floatType, floatKernel('^'), mapped(c.args, c.asFloat)...)
}

func floatFunction(f func(float64) float64) func(*call) *Expr {
	return func(c *call) *Expr { return c.total(floatType, mapFloats(f), c.asFloat(c.args[0])) }
}

// As values, the functions of package math are not the one instruction that a call of them is.
func floor(x float64) float64      { return math.Floor(x) }
func ceiling(x float64) float64    { return math.Ceil(x) }
func squareRoot(x float64) float64 { return math.Sqrt(x) }

// logarithm scales a subnormal number up first, since on some processors math.Log is wrong for one.
func logarithm(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// wholeFunction is floor or ceil. As in DuckDB, only a decimal does not become a float.
func wholeFunction(f func(float64) float64, direction int64) func(*call) *Expr {
	return func(c *call) *Expr {
		e := c.args[0]
		if e.Type.Kind != column.Decimal {
			return floatFunction(f)(c)
		}
		return c.total(column.DecimalOf(e.Type.Precision, 0), func(n *node) {
			for i := range n.out.Len {
				whole, rest := n.in[0].Int128(i).QuoRem(column.Pow10(e.Type.Scale))
				whole, _ = whole.Add(column.Widen(direction * truth(rest.Compare(column.Int128{}) == int(direction))))
				n.out.SetInt128(i, whole)
			}
		}, e)
	}
}

// checkRound rounds halves away from zero.
func checkRound(c *call) *Expr {
	e, digits := c.asNumber(c.args[0]), c.integer(intType, 0)
	if len(c.args) > 1 {
		digits = c.asInt(c.args[1])
	}
	switch t := e.Type; t.Kind {
	case column.Float:
		return c.total(t, roundFloats, e, digits)
	case column.Decimal:
		places := clampPlaces(c.setting(digits, "the number of places to round a decimal to").Ints[0])
		carry := bit(places < 0 && t.Scale == 0 && t.Precision < column.MaxDigits)
		return c.partial(column.DecimalOf(t.Precision+carry, max(min(places, t.Scale), 0)), roundExact, e, digits)
	}
	return c.partial(intType, roundExact, e, digits)
}

func clampPlaces(places int64) int { return int(min(max(places, -400), 400)) }

func roundFloats(n *node) {
	out, digits := n.out.Floats, n.in[1].Ints
	places, factor := int64(0), 1.0
	for i, x := range n.in[0].Floats {
		if digits[i] != places {
			power := clampPlaces(digits[i])
			places, factor = digits[i], math.Pow10(max(power, -power))
		}
		rounded, fallback := 0.0, 0.0
		if places < 0 {
			rounded = math.Round(x/factor) * factor
		} else {
			product := float64(x * factor)
			if rounded = math.RoundToEven(product); (product-rounded)*(product-rounded) == 0.25 {
				rounded = roundHalf(x, factor, product)
			}
			rounded, fallback = rounded/factor, x
		}
		if out[i] = rounded; isFinite(rounded) {
			continue
		}
		if out[i] = fallback; !isFinite(x) {
			out[i] = x
		}
	}
}

// roundHalf rounds the exact x*factor, whose product as a float ends in a half. The
// float 0.995 is a little less than that, though multiplying it by 100 gives 99.5.
func roundHalf(x, factor, product float64) float64 {
	if math.FMA(x, factor, -product)*product < 0 {
		return math.Trunc(product)
	}
	return math.Round(product)
}

func roundExact(n *node) {
	scale, digits := n.in[0].Type.Scale, n.in[1].Ints[:n.out.Len]
	for start, end := 0, 0; start < len(digits); start = end {
		for end < len(digits) && digits[end] == digits[start] {
			end++
		}
		places := min(clampPlaces(digits[start]), scale)
		n.shift(start, end, scale-places, n.Type.Scale-places)
	}
}

package column

import (
	"cmp"
	"math/bits"
)

// MaxDigits is the greatest precision of a decimal.
const MaxDigits = 38

// An Int128 is a signed 128-bit integer: the digits of a decimal.
type Int128 struct {
	High int64
	Low  uint64
}

// Widen returns n as an Int128.
func Widen(n int64) Int128 { return Int128{n >> 63, uint64(n)} }

// Int128 returns value i of an Int, or of a Decimal of any precision.
func (v *Vector) Int128(i int) Int128 {
	if v.Type.Precision > NarrowDigits {
		return Int128{v.High[i], uint64(v.Ints[i])}
	}
	return Widen(v.Ints[i])
}

// SetInt128 sets value i of an Int or a Decimal to x, which must fit the type.
func (v *Vector) SetInt128(i int, x Int128) {
	if v.Ints[i] = int64(x.Low); v.Type.Precision > NarrowDigits {
		v.High[i] = x.High
	}
}

// Holds reports whether x is within the range of an Int or a Decimal type.
func (t *Type) Holds(x Int128) bool {
	if t.Kind == Int {
		return x.IsInt64()
	}
	return x.Abs().below(powersOfTen[t.Precision])
}

var powersOfTen = func() (powers [MaxDigits + 1]Int128) {
	powers[0] = Widen(1)
	for i := range MaxDigits {
		powers[i+1], _ = powers[i].Mul(Widen(10))
	}
	return powers
}()

// Pow10 returns ten to the power of n, for n from 0 to [MaxDigits].
func Pow10(n int) Int128 { return powersOfTen[n] }

// IsInt64 reports whether int64(x.Low) is the whole of x.
func (x Int128) IsInt64() bool { return x.High == int64(x.Low)>>63 }

// Compare returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x Int128) Compare(y Int128) int {
	if x.High != y.High {
		return cmp.Compare(x.High, y.High)
	}
	return cmp.Compare(x.Low, y.Low)
}

// below compares x and y as unsigned.
func (x Int128) below(y Int128) bool {
	return uint64(x.High) < uint64(y.High) || x.High == y.High && x.Low < y.Low
}

// Neg returns -x.
func (x Int128) Neg() Int128 {
	low, borrow := bits.Sub64(0, x.Low, 0)
	return Int128{-x.High - int64(borrow), low}
}

// Abs returns x without its sign.
func (x Int128) Abs() Int128 { return x.negIf(x.High < 0) }

func (x Int128) negIf(negative bool) Int128 {
	if negative {
		return x.Neg()
	}
	return x
}

// Add returns x+y, and whether that fits in 128 bits.
func (x Int128) Add(y Int128) (Int128, bool) {
	low, carry := bits.Add64(x.Low, y.Low, 0)
	high := x.High + y.High + int64(carry)
	return Int128{high, low}, (x.High^high)&(y.High^high) >= 0
}

// Mul returns x*y, and whether its magnitude fits in 127 bits.
func (x Int128) Mul(y Int128) (Int128, bool) {
	a, b := x.Abs(), y.Abs()
	if b.High != 0 {
		a, b = b, a
	}
	high, low := bits.Mul64(a.Low, b.Low)
	beyond, cross := bits.Mul64(uint64(a.High), b.Low)
	high, carry := bits.Add64(high, cross, 0)
	return Int128{int64(high), low}.negIf(x.High^y.High < 0), uint64(b.High)|beyond|carry|high>>63 == 0
}

// QuoRem returns x/y cut toward zero, and what remains. y must not be zero.
func (x Int128) QuoRem(y Int128) (quotient, remainder Int128) {
	a, b := x.Abs(), y.Abs()
	if b.High == 0 {
		quotient.High = int64(uint64(a.High) / b.Low)
		quotient.Low, remainder.Low = bits.Div64(uint64(a.High)%b.Low, a.Low, b.Low)
	} else {
		// Dividing by b's leading 64 bits gives the quotient or one more.
		shift := bits.LeadingZeros64(uint64(b.High))
		guess, _ := bits.Div64(uint64(a.High)>>1, uint64(a.High)<<63|a.Low>>1, uint64(b.High)<<shift|b.Low>>(64-shift))
		quotient.Low = max(guess>>(63-shift), 1) - 1
		product, _ := b.Mul(quotient)
		if remainder, _ = a.Add(product.Neg()); !remainder.below(b) {
			quotient.Low++
			remainder, _ = remainder.Add(b.Neg())
		}
	}
	return quotient.negIf(x.High^y.High < 0), remainder.negIf(x.High < 0)
}

// Shift returns x times ten to the power of places, and whether that fits. If
// places is negative it rounds halves away from zero.
func (x Int128) Shift(places int) (Int128, bool) {
	switch {
	case places == 0:
		return x, true
	case places < 0 && places >= -18 && x.IsInt64():
		n, unit := int64(x.Low), int64(powersOfTen[-places].Low)
		return Widen(n/unit + n%unit*2/unit), true
	case places > MaxDigits:
		return x, x == Int128{}
	case places >= 0:
		return x.Mul(powersOfTen[places])
	case places < -MaxDigits:
		return Int128{}, true
	}
	unit := powersOfTen[-places]
	quotient, remainder := x.QuoRem(unit)
	if twice, _ := remainder.Abs().Add(remainder.Abs()); !twice.below(unit) {
		return quotient.Add(Widen(x.High>>63 | 1))
	}
	return quotient, true
}

// Float returns the decimal with the digits x and the given scale as a float.
func (x Int128) Float(scale int) float64 {
	const exact = 1 << 53
	if scale == 0 || x.Abs().below(Widen(exact)) {
		return x.float() / powersOfTen[scale].float()
	}
	whole, fraction := x.QuoRem(powersOfTen[scale])
	return whole.float() + fraction.float()/powersOfTen[scale].float()
}

func (x Int128) float() float64 {
	if x.IsInt64() {
		return float64(int64(x.Low))
	}
	return float64(float64(x.High)*0x1p64) + float64(x.Low)
}

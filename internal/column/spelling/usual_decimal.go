package spelling

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/scan"
)

func toDecimals(dst []int64, numbers []scan.Number, rest []uint32, precision, scale uint) (count int) {
	dst = dst[:len(numbers)]
	for i, n := range numbers {
		digits, fits := rescale(n.Digits, scale-uint(n.Places), precision)
		if dst[i] = signed(digits, uint(n.Negative)); n.Other || !fits {
			rest[count] = uint32(i)
			count++
		}
	}
	return count
}

// rescale adds the missing decimal places, and reports whether the result fits.
func rescale(digits uint64, missing, precision uint) (uint64, bool) {
	return digits * powersOfTen[missing&31], missing <= precision && digits < powersOfTen[(precision-missing)&31]
}

func (w *window) decimals(dst *column.Vector, points decimalMarks, rows []uint32) []uint32 {
	if dst.Type.HasHigh() {
		for i, value := range dst.Ints {
			dst.High[i] = value >> 63
		}
	}
	scale, precision := uint(dst.Type.Scale), uint(min(dst.Type.Precision, column.NarrowDigits))
	unusual := rows[:0]
	for _, row := range rows {
		text, n := w.at(int(row))
		sign := minus(text)
		value, places, ok := fixedPoint(text, sign, n-sign, points)
		if digits, fits := rescale(value, scale-places, precision); ok && fits {
			dst.SetInt128(int(row), column.Widen(signed(digits, sign)))
		} else if wide, ok := wideDecimal(text, sign, n, points.usual, dst.Type); ok {
			dst.SetInt128(int(row), wide)
		} else {
			unusual = append(unusual, row)
		}
	}
	return unusual
}

// wideDecimal reads n bytes with up to 19 digits on either side of the point, as Spark writes
// a decimal(38,18). Places that the type lacks must be zeros.
func wideDecimal(text *[reach]byte, sign, n uint, point byte, t *column.Type) (_ column.Int128, ok bool) {
	end := sign
	for end < min(n, sign+19) && isDigit(text[end]) {
		end++
	}
	if end == sign || n >= reach {
		return column.Int128{}, false
	}
	whole, _ := run(text, sign, end-sign)
	fraction, places := uint64(0), 0
	if end < n {
		if places = int(n - end - 1); places == 0 || places > 19 || text[end] != point {
			return column.Int128{}, false
		} else if fraction, ok = run(text, end+1, uint(places)); !ok {
			return column.Int128{}, false
		}
	}
	if places > t.Scale {
		unit := powersOfTen[places-t.Scale]
		if fraction%unit != 0 {
			return column.Int128{}, false
		}
		fraction, places = fraction/unit, t.Scale
	}
	value, fits := column.Int128{Low: whole}.Mul(column.Pow10(t.Scale))
	rest, _ := column.Int128{Low: fraction}.Mul(column.Pow10(t.Scale - places))
	if value, ok = value.Add(rest); sign == 1 {
		value = value.Neg()
	}
	return value, fits && ok && t.Holds(value)
}

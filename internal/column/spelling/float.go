package spelling

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/rddbatch/rddbatch/internal/column"
)

// appendFloat appends the fewest digits that give f back.
func appendFloat(dst []byte, f float64, form column.Form) []byte {
	size, precision, fractional := 64, 53, float64(1<<52) // from there on all are whole
	if form == column.Float32 {
		size, precision, fractional = 32, 24, 1<<23
	}
	switch abs := math.Abs(f); {
	case abs >= 1e-4 && abs < fractional:
		raw, at := math.Float64bits(f), len(dst)
		dst = append(dst, '-')[:at+int(raw>>63)]
		mantissa, exponent := (raw<<11|1<<63)>>(64-precision), int(raw>>52&0x7ff)-1022-precision
		digits, places := shortest(mantissa, uint(-exponent))
		whole := uint64(int64(abs))
		return appendFraction(append(AppendInt(dst, int64(whole)), '.'), digits-whole*powersOfTen[places&31], places)
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case abs >= 1e16 || abs < 1e-4 && f != 0:
		return strconv.AppendFloat(dst, f, 'e', -1, size)
	}
	return append(strconv.AppendFloat(dst, f, 'f', -1, size), ".0"...)
}

// shortest returns the decimal that stands for the float mantissa / 2^shift, for a shift
// from 1 to 66, as digits / 10^places. In that range 128 bits hold all products exactly,
// which makes this several times as quick as strconv.
//
// At that many places, neighbouring floats lie 1 to 10 apart. So of the numbers that
// round to ours, at most one ends in a zero, and it is the shortest. Failing that, the
// nearest is. None lies just halfway to a neighbour.
func shortest(mantissa uint64, shift uint) (digits uint64, places uint) {
	places = shift*1233>>12 + 1 // shift × log10(2), rounded up

	// The float, and half the way to its neighbour, have 64 bits after the point.
	point := (shift - places + 1) & 63
	five := powersOfFive[places&31]
	high, low := bits.Mul64(2*mantissa, five)
	rest := -point & 63
	whole, fraction := high<<rest|low>>point, low<<rest
	reachWhole, reachFraction := five>>point, five<<rest

	_, carry := bits.Add64(fraction, reachFraction, 0)
	_, borrow := bits.Sub64(fraction, reachFraction, 0)
	_, up := bits.Add64(fraction, 1<<63-1+whole&1, 0) // a half goes to the even number
	digits = whole + up
	if round := (whole + reachWhole + carry) / 10 * 10; round > whole-reachWhole-borrow {
		digits = round
	}
	return digits, places
}

// appendFraction appends digits / 10^places, of which at most 17 digits count, without
// the point and the zeros at the end.
func appendFraction(dst []byte, digits uint64, places uint) []byte {
	least := uint64(1) // keeps the first zero
	if places > 16 {
		at := len(dst) + int(places) - 17
		dst = append(dst, "000"...)[:at]
		dst = append(dst, '0'+byte(digits/1e16))
		digits, least = digits%1e16, 0
	} else {
		digits *= powersOfTen[16-places]
	}
	first, second := eightDigits(digits/1e8), eightDigits(digits%1e8)
	dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, first|zeros), second|zeros)
	unneeded := bits.LeadingZeros64(second)
	unneeded += bits.LeadingZeros64(first|least) & -(unneeded >> 6)
	return dst[:len(dst)-unneeded>>3]
}

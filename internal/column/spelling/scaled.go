package spelling

import (
	"math"
	"math/bits"
)

// These give the float that is nearest to some digits times a power of ten.

const (
	exactInFloat = 1 << 53

	// greatestPower is the last for which a power of five fits in 63 bits.
	greatestPower = 27
)

var powersOfFive = func() (powers [32]uint64) {
	for i, power := 0, uint64(1); i <= greatestPower; i, power = i+1, 5*power {
		powers[i] = power
	}
	return powers
}()

// quotient divides two numbers that are exact as floats, so it rounds correctly.
func quotient(digits uint64, places, minus uint) float64 {
	return float64(int64(digits)) / floatPowers[minus&1][places&31]
}

// longQuotient is quotient for any digits, and places up to greatestPower. It divides integers
// to 62 bits or more, and sets the last if anything remains, so the one rounding is correct.
func longQuotient(digits uint64, places, minus uint) float64 {
	divisor := powersOfFive[places&31]
	up, down := bits.LeadingZeros64(digits), bits.LeadingZeros64(divisor)
	digits <<= up
	scaled, remainder := bits.Div64(digits>>2, digits<<62, divisor<<down)
	return float64(int64(scaled|min(remainder, 1))) * powerOfTwo(down-up-62-int(places), minus)
}

// longProduct adds zeros to digits in the same way.
func longProduct(digits uint64, zeros, minus uint) float64 {
	factor := powersOfFive[zeros&31]
	up, alsoUp := bits.LeadingZeros64(digits), bits.LeadingZeros64(factor)-1
	high, low := bits.Mul64(digits<<up, factor<<alsoUp)
	return float64(int64(high|min(low, 1))) * powerOfTwo(64-up-alsoUp+int(zeros), minus)
}

func powerOfTwo(exponent int, minus uint) float64 {
	return math.Float64frombits(uint64(minus)<<63 | uint64(1023+exponent)<<52)
}

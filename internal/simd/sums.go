package simd

import "math"

// Count returns how many of keys are the wanted one.
func Count(keys []uint32, wanted uint32) (n int) {
	done := 0
	if Available {
		done, n = count(keys, uint64(wanted))
	}
	for _, key := range keys[done:] {
		if key == wanted {
			n++
		}
	}
	return n
}

// A Sum adds up the halves of numbers apart, so that fewer than 2^31 cannot overflow it.
type Sum struct{ Upper, Lower int64 }

// Plus returns the sum with one more number.
func (s Sum) Plus(x int64) Sum { return Sum{s.Upper + x>>32, s.Lower + int64(uint32(x))} }

// SumByKey returns, for each of four keys, the sum of the values that have it.
func SumByKey(wanted [4]uint32, keys []uint32, values []int64) (sums [4]Sum) {
	done := 0
	if values = values[:len(keys)]; hasWide {
		done = sumByKeyWide(&sums, &wanted, keys, values)
	} else if Available {
		done = sumByKey(&sums, &wanted, keys, values)
	}
	for k, key := range wanted {
		for i := done; i < len(keys); i++ {
			if keys[i] == key {
				sums[k] = sums[k].Plus(values[i])
			}
		}
	}
	return sums
}

// SumFloatsByKey is like [SumByKey]. It adds in no set order.
func SumFloatsByKey(wanted [4]uint32, keys []uint32, values []float64) (sums [4]float64) {
	done := 0
	if values = values[:len(keys)]; Available {
		done = sumFloatsByKey(&sums, &wanted, keys, values)
	}
	for k, key := range wanted {
		for i := done; i < len(keys); i++ {
			if keys[i] == key {
				sums[k] += values[i]
			}
		}
	}
	return sums
}

// LeastByKey is like [SumByKey], but finds the least value once each has had the bits of
// flip inverted. That of none is the greatest number.
func LeastByKey(wanted [4]uint32, keys []uint32, values []int64, flip int64) [4]int64 {
	done, least := 0, [4]int64{math.MaxInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64}
	if values = values[:len(keys)]; Available {
		done = leastByKey(&least, &wanted, keys, values, flip)
	}
	for k, key := range wanted {
		for i := done; i < len(keys); i++ {
			if keys[i] == key {
				least[k] = min(least[k], values[i]^flip)
			}
		}
	}
	return least
}

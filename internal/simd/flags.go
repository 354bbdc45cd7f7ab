package simd

// Or sets each of dst for which src is set.
func Or(dst, src []bool) {
	done := 0
	if dst = dst[:len(src)]; Available {
		done = or(dst, src)
	}
	for i := done; i < len(src); i++ {
		dst[i] = bit(dst[i])|bit(src[i]) != 0
	}
}

// OrZeros sets each of dst for which the number is 0.
func OrZeros(dst []bool, numbers []int64) {
	done := 0
	if numbers = numbers[:len(dst)]; Available {
		done = orZeros(dst, numbers)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = bit(dst[i])|bit(numbers[i] == 0) != 0
	}
}

// bit compiles to no branch.
func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// ZeroWhere sets dst to src, but to 0 where a flag is set.
func ZeroWhere(dst, src []uint32, flags []bool) {
	done := 0
	if dst, flags = dst[:len(src)], flags[:len(src)]; Available {
		done = zeroWhere(dst, src, flags)
	}
	for i := done; i < len(src); i++ {
		dst[i] = src[i] & (bit(flags[i]) - 1)
	}
}

// Below flags the levels that are below a limit, and counts them.
func Below(flags []bool, levels []int32, limit int32) (n int) {
	done := 0
	if flags = flags[:len(levels)]; Available {
		done, n = below(flags, levels, int(limit))
	}
	for i := done; i < len(levels); i++ {
		flags[i] = levels[i] < limit
		n += int(bit(flags[i]))
	}
	return n
}

// Spread moves the first n values to the n places that are no gaps, and zeroes the gaps.
func Spread[T int64 | float64 | [2]uint32](values []T, n int, gaps []bool) {
	left, words := len(gaps), View[int64](values[:len(gaps)])
	if hasWide {
		left, n = spreadWide(words, n, gaps)
	}
	for i := left - 1; i >= n; i-- {
		present := int(1 - bit(gaps[i]))
		n -= present
		words[i] = words[n] & int64(-present)
	}
}

package simd

// A Number is one that Parquet stores.
type Number interface {
	int32 | int64 | uint32 | uint64 | float32 | float64
}

// Stretch returns the narrowest range that takes in a given one and all values. It
// means nothing if one of those is NaN.
func Stretch[T Number](least, greatest T, values []T) (_, _ T, hasNaN bool) {
	if Available {
		ends, done := [2]T{least, greatest}, 0
		switch ends := any(&ends).(type) {
		case *[2]int32:
			done = stretch32(ends, any(values).([]int32))
		case *[2]int64:
			done = stretch64(ends, any(values).([]int64))
		case *[2]float64:
			done = stretchFloats(ends, any(values).([]float64))
		}
		least, greatest, values = ends[0], ends[1], values[done:]
	}
	for _, value := range values {
		if value < least {
			least = value
		}
		if value > greatest {
			greatest = value
		}
		if value != value { //nolint:gocritic // only a NaN is so
			hasNaN = true
		}
	}
	return least, greatest, hasNaN
}

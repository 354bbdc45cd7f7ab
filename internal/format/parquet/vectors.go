package parquet

import (
	"slices"
	"unsafe"

	"github.com/rddbatch/rddbatch/internal/column"
)

// extend adds n elements of arbitrary contents. It doubles the room, since append's
// smaller steps leave several times as much garbage.
func extend[T any](s []T, n int) []T {
	if n > cap(s)-len(s) {
		s = slices.Grow(s, max(n, len(s)))
	}
	return s[:len(s)+n]
}

// grow adds n values of arbitrary contents to a vector of scalars.
func grow(v *column.Vector, n int) {
	switch v.Len += n; {
	case v.Type.InInts():
		if v.Ints = extend(v.Ints, n); v.Type.HasHigh() {
			v.High = extend(v.High, n)
		}
	case v.Type.Kind == column.Float:
		v.Floats = extend(v.Floats, n)
	case v.Type.InData():
		v.Bounds = extend(v.Bounds, 2*n)
	}
}

// asWords views numbers as their bits.
func asWords[T int64 | float64](values []T) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

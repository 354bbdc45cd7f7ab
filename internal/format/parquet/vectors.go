package parquet

import (
	"slices"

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

// reserve gives s room for n elements in all. Unlike append, it does not touch that room,
// so what stays unused costs no page fault.
func reserve[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s
	}
	return append(make([]T, 0, n), s...)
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

// Package reuse lets code that works batch by batch keep its slices from one batch to the next.
package reuse

import "slices"

// Slice returns n elements, in the memory of s if that has room. They may hold anything.
func Slice[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Package simd has the loops over arrays of numbers that queries spend their time in.
//
// With AVX2 or AVX-512, assembly does as many steps of sixteen as it can, and returns how far it
// got. The loop in Go that follows it does the rest, which on other processors is all.
package simd

import "unsafe"

// A Word is a value that moves as one number.
type Word interface {
	int32 | uint32 | int64 | uint64 | float64 | [2]uint32
}

// An Index is a place in an array. A negative one is out of range.
type Index interface{ int32 | uint32 }

// View returns the bits of numbers as another type of the same size.
func View[To, From Word](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// Pairs views bounds as a start and an end for each value, which move as one word.
func Pairs(bounds []uint32) [][2]uint32 {
	return unsafe.Slice((*[2]uint32)(unsafe.Pointer(unsafe.SliceData(bounds))), len(bounds)/2)
}

// Gather sets dst[i] to src[places[i]], and reports whether all places are in range.
func Gather[T Word, I Index](dst, src []T, places []I) bool {
	at, done := View[uint32](places), 0
	switch dst = dst[:len(at)]; {
	case !Available || len(src) >= 1<<31:
	case unsafe.Sizeof(dst[0]) == 4:
		done = gather32(View[uint32](dst), View[uint32](src), at)
	case hasWide && len(src) <= 16: // which fit in two registers
		done = lookUpWide(View[int64](dst), View[int64](src), at)
	default:
		done = gather64(View[int64](dst), View[int64](src), at)
	}
	dst, at = dst[done:], at[done:]
	for i, place := range at {
		if uint(place) >= uint(len(src)) {
			return false
		}
		dst[i] = src[place]
	}
	return true
}

// Pick sets dst[i] to src[rows[i]]. It is quicker than [Gather] if rows rise in small steps.
func Pick[T Index](dst, src []T, rows []uint32) {
	dst, done := dst[:len(rows)], 0
	switch to, from := View[uint32](dst), View[uint32](src); {
	case !Available || len(src) >= 1<<31 || len(rows) == 0:
	case hasWide:
		done = pickWide(to, from, rows)
	case 2*int(rows[len(rows)-1]-rows[0]) < 3*len(rows): // so eight rows nearly always lie within sixteen
		done = pick32(to, from, rows)
	default:
		done = gather32(to, from, rows)
	}
	for i := done; i < len(rows); i++ {
		dst[i] = src[rows[i]]
	}
}

// Places sets dst to how far each number lies above least, or to beyond if that is less,
// or if the number lies below.
func Places(dst []uint32, numbers []int64, least int64, beyond uint32) {
	done := 0
	if dst = dst[:len(numbers)]; Available {
		done = places(dst, numbers, least, uint64(beyond))
	}
	for i := done; i < len(numbers); i++ {
		dst[i] = uint32(min(uint64(numbers[i]-least), uint64(beyond)))
	}
}

// Widen sets dst to base plus each of offsets.
func Widen(dst []int64, offsets []uint32, base int64) {
	done := 0
	if dst = dst[:len(offsets)]; Available {
		done = widen(dst, offsets, base)
	}
	for i := done; i < len(offsets); i++ {
		dst[i] = base + int64(offsets[i])
	}
}

// AddStarts adds to each of sums the start of a pair of bounds, times a factor.
func AddStarts(sums []int64, bounds []uint32, factor uint32) {
	done := 0
	if bounds = bounds[:2*len(sums)]; Available {
		done = addStarts(sums, bounds, uint64(factor))
	}
	for i := done; i < len(sums); i++ {
		sums[i] += int64(factor) * int64(bounds[2*i])
	}
}

// TotalLength adds up the lengths between pairs of bounds.
func TotalLength(bounds []uint32) (total int) {
	done := 0
	if Available {
		done, total = totalLength(bounds)
	}
	for i := done; i+1 < len(bounds); i += 2 {
		total += int(bounds[i+1] - bounds[i])
	}
	return total
}

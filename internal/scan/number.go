package scan

import (
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/reuse"
)

// A Number is text that has digits, and perhaps a leading minus sign and a decimal point.
type Number struct {
	Digits   uint64 // without the point
	Places   uint16 // how many follow the point
	Negative uint8  // 0 or 1
	Other    bool   // the text is no such number, or was not read, and the rest means nothing
}

const (
	// mostDigits bounds a Number's places, and its digits apart from leading zeros.
	mostDigits = 19

	// lookBack is how many bytes before the end of a long number are loaded.
	lookBack = 33
)

// Numbers reads the texts in data whose starts and ends are in bounds, into the
// memory of dst. Unless a few of them show that some are longer, it reads those of
// up to eight bytes, four at a time. It leaves out the last few, and all of them
// without vector code or eight bytes of spare capacity in data, so a caller needs
// its own way to read any text.
func Numbers(dst []Number, data []byte, bounds []uint32, point byte) []Number {
	count := len(bounds) / 2 &^ 3
	if !hasVectors || count == 0 || cap(data)-len(data) < 8 {
		return dst[:0]
	}
	if dst = reuse.Slice(dst, count); len(data) >= lookBack && SomeAreLonger(bounds, 8) {
		longNumberVectors(dst, data, bounds, point)
	} else {
		numberVectors(dst, data, bounds, point)
	}
	return dst
}

// SomeAreLonger reports whether over an eighth of the first texts have more than so many bytes.
func SomeAreLonger(bounds []uint32, bytes uint32) bool {
	long, sample := 0, min(len(bounds)/2, 32)
	for i := range sample {
		if bounds[2*i+1]-bounds[2*i] > bytes {
			long++
		}
	}
	return 8*long > sample
}

// Integers is like [Numbers] for up to 16 bytes of digits, perhaps after a minus
// sign, and needs as much spare capacity. It appends the indexes of the texts that
// it leaves out, or that are something else, to others.
func Integers(dst []int64, data []byte, bounds, others []uint32) []uint32 {
	count := len(bounds) / 2 &^ 3
	if !hasVectors || cap(data)-len(data) < 16 {
		count = 0
	}
	if count > 0 && !integerVectors(dst[:count], data, bounds) {
		for i, n := range dst[:count] {
			if n == math.MinInt64 {
				dst[i], others = 0, append(others, uint32(i))
			}
		}
	}
	for i := count; i < len(bounds)/2; i++ {
		others = append(others, uint32(i))
	}
	return others
}

// DigitsRoom is how many bytes each number takes in [Digits]. Its text ends them, after minus signs.
const DigitsRoom = 16

// Digits is the inverse of [Integers]. It spells the first numbers in the memory of
// data, and sets their bounds. It leaves out the last few, all from about the first
// that has 15 digits, and all of them without vector code.
func Digits(data []byte, bounds []uint32, numbers []int64) (_ []byte, done int) {
	count := len(numbers) &^ 3
	if data = slices.Grow(data[:0], DigitsRoom*(len(numbers)+2)); hasVectors && count > 0 {
		done = digitVectors(data[:DigitsRoom*count], bounds[:2*count], numbers[:count])
	}
	return data[:DigitsRoom*done], done
}

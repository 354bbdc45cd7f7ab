package simd

import (
	"bytes"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory/memorytest"
)

// The other tests notice a write past the end of an array, but not a read.
func TestNothingIsReadPastTheEnd(t *testing.T) {
	var rooms [9][]byte
	for i := range rooms {
		rooms[i] = memorytest.Guarded(t, 16<<10)
	}
	for n := 1; n < 300; n++ {
		rows := memorytest.Last(rooms[0], made(n, func(i int) uint32 { return uint32(i) }))
		small, ints := memorytest.Last(rooms[1], make([]uint32, n)), memorytest.Last(rooms[2], make([]int64, n))
		floats, flags := memorytest.Last(rooms[3], make([]float64, n)), memorytest.Last(rooms[4], make([]bool, n))
		bounds := memorytest.Last(rooms[5], make([]uint32, 2*n))

		Gather(small, rows, rows)
		Gather(ints, ints, rows)
		Gather(make([]int64, 32), ints, make([]uint32, 32))
		Pick(small, rows, rows)
		Places(small, ints, 0, 1)
		Widen(ints, rows, 0)
		AddStarts(ints, bounds, 1)
		TotalLength(bounds)
		Count(rows, 0)
		SumByKey([4]uint32{}, rows, ints)
		SumFloatsByKey([4]uint32{}, rows, floats)
		Select(small, rows, ints, 0, Greater)
		Select(small, rows, floats, 0, Equal)
		LeastByKey([4]uint32{}, rows, ints, 0)
		RankFloats(ints, floats, 0)
		for i := range bounds {
			bounds[i] = uint32(i / 2)
		}
		SelectTexts(small, rows, bounds, memorytest.Last(rooms[8], make([]byte, n)), 0, 0, false)
		Stretch(0, 0, ints)
		Stretch(0, 0, floats)
		Stretch(0, 0, View[int32](rows))
		OrZeros(flags, ints)
		Or(flags, flags)
		ZeroWhere(small, rows, flags)
		Below(flags, View[int32](rows), 0)
		Spread(ints, n, flags)

		for _, size := range []int{n, 5000 + n, 6000 - n} {
			highest := memorytest.Last(rooms[6], made(n, func(i int) uint32 { return uint32(size - n + i) }))
			Keep(small, rows, highest, memorytest.Last(rooms[7], make(Bits, BitWords(size))), size)
		}
		for width := range mostRunBits + 1 {
			oneGroup := append([]byte{1<<1 | 1}, make([]byte, width)...)
			DecodeRuns(make([]int32, 4096), memorytest.Last(rooms[8], bytes.Repeat(oneGroup, n)), width)
		}
	}
}

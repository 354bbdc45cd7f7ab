package scan

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMasksAgreeWithTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	set := NewSet(0, 1, 200)
	for range 500 {
		data, spread := make([]byte, random.IntN(1<<random.IntN(15))), 1+random.IntN(256)
		var want []uint32
		for i := range data {
			if data[i] = byte(random.IntN(spread)); set.member[data[i]] == 1 {
				want = append(want, uint32(i))
			}
		}
		mask := set.Mask(slices.Repeat(Mask{1}, 300), data)
		twin, indexes := make(Mask, len(mask)), make([]uint32, len(data))
		set.maskBytes(twin, data)
		if !slices.Equal(mask, twin) || !slices.Equal(mask.Indexes(nil), want) || !slices.Equal(indexes[:indexBits(indexes, mask, 0)], want) {
			t.Fatalf("wrong mask or indexes for %v", data)
		}
		at := random.IntN(len(data) + 1)
		if got, want := mask.From(uint(at)), set.Mask(nil, data[at:])[0]; (got^want)<<(64-Reach) != 0 {
			t.Fatalf("From(%d) = %x, want %x", at, got, want)
		}
		if IsASCII(data) == slices.ContainsFunc(data, func(b byte) bool { return b > 127 }) {
			t.Fatalf("IsASCII is wrong for %v", data)
		}
	}
}

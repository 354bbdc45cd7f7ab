package swar

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheLowestByteIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		word, limit := random.Uint64()&random.Uint64(), 1+random.Uint64N(128)>>random.IntN(8)
		want := slices.IndexFunc(append(binary.LittleEndian.AppendUint64(nil, word), 0), func(b byte) bool { return uint64(b) < limit })
		if got := bits.TrailingZeros64(Below(word, limit)) / 8; got != want || Zeros(word) != Below(word, 1) {
			t.Fatalf("%016x has a byte below %d at %d, not %d, and zeros %016x", word, limit, want, got, Zeros(word))
		}
	}
}

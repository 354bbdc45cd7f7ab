package sortpartition

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// ShortKey is the length of the longest key that fits two words.
const ShortKey = 16

// Hash returns the hash of key, which is the same in every process.
func Hash(key []byte) uint64 {
	if len(key) > ShortKey {
		return xxh3.Hash(key)
	}
	if cap(key) < ShortKey {
		var padded [ShortKey]byte
		key = padded[:copy(padded[:], key)]
	}
	low, high := Words((*[ShortKey]byte)(key[:ShortKey]), uint32(len(key)))
	return HashWords(low, high, uint32(len(key)))
}

// HashAll returns the [Hash] of each key, at the start of dst.
func HashAll(dst []uint64, keys *Batch) []uint64 {
	data, bounds := keys.Data[:cap(keys.Data)], keys.Bounds
	dst = dst[:keys.Len()]
	for i := range dst {
		start, end := uint(bounds[2*i]), uint(bounds[2*i+1])
		if n := uint32(end - start); n <= ShortKey && start+ShortKey <= uint(len(data)) {
			low, high := Words((*[ShortKey]byte)(data[start:start+ShortKey]), n)
			dst[i] = HashWords(low, high, n)
		} else {
			dst[i] = Hash(data[start:end])
		}
	}
	return dst
}

// Equal is bytes.Equal, without a branch on the bytes of short keys.
func Equal(a, b []byte) bool {
	if len(a) > ShortKey || min(cap(a), cap(b)) < ShortKey {
		return string(a) == string(b)
	}
	return shortDifference(a[:ShortKey], b[:ShortKey], uint32(len(a)))|uint64(len(a)^len(b)) == 0
}

// shortDifference is 0 if a and b, of at least [ShortKey] bytes, agree in the first n.
func shortDifference(a, b []byte, n uint32) uint64 {
	mask, x, y := &wordMasks[n%uint32(len(wordMasks))], (*[ShortKey]byte)(a), (*[ShortKey]byte)(b)
	return (binary.LittleEndian.Uint64(x[:8])^binary.LittleEndian.Uint64(y[:8]))&mask[0] |
		(binary.LittleEndian.Uint64(x[8:])^binary.LittleEndian.Uint64(y[8:]))&mask[1]
}

// Words returns the first n bytes, at most [ShortKey], padded with zeros.
func Words(bytes *[ShortKey]byte, n uint32) (low, high uint64) {
	mask := &wordMasks[n%uint32(len(wordMasks))]
	return binary.LittleEndian.Uint64(bytes[:8]) & mask[0], binary.LittleEndian.Uint64(bytes[8:]) & mask[1]
}

// HashWords returns the [Hash] of the short key that has these [Words].
func HashWords(low, high uint64, n uint32) uint64 {
	a, b := bits.Mul64(low^0x9e3779b97f4a7c15, high^0xc2b2ae3d27d4eb4f)
	a, b = bits.Mul64(a^0xd6e8feb86659fd93^uint64(n), b^0xff51afd7ed558ccd)
	return a ^ b
}

// HashRange says in which of n equal ranges a hash lies. Taken in order, the
// ranges are in hash order whatever n is.
func HashRange(hash uint64, n int) uint32 {
	index, _ := bits.Mul64(hash, uint64(n))
	return uint32(index)
}

// wordMasks[n] keeps n bytes. Its length is a power of two, which spares the
// bounds check.
var wordMasks = func() (masks [2 * ShortKey][2]uint64) {
	for n := range ShortKey + 1 {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

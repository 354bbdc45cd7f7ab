package scan

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/reuse"
)

// A Mask has a bit for each byte of a buffer, lowest bit first, and then at
// least a word of zeros.
type Mask []uint64

// Reach is how many bits of a result of [Mask.From] are sure to be there.
const Reach = 56

// Mask returns the bits of the members in data, in the memory of dst.
func (s *Set) Mask(dst Mask, data []byte) Mask {
	words := len(data)/64 + 2
	dst = reuse.Slice(dst, words)
	done := 0
	if hasVectors && len(data) >= 64 {
		done = len(data) &^ 63
		if hasWide {
			maskWide(&s.nibbles, dst, data[:done])
		} else {
			maskVectors(&s.nibbles, dst, data[:done])
		}
	}
	s.maskBytes(dst[done/64:], data[done:])
	return dst
}

// maskBytes is the portable twin of maskVectors. It fills all of out.
func (s *Set) maskBytes(out []uint64, data []byte) {
	for w := range out {
		var word uint64
		chunk := data[min(64*w, len(data)):min(64*w+64, len(data))]
		for _, b := range slices.Backward(chunk) {
			word = 2*word + uint64(s.member[b])
		}
		out[w] = word
	}
}

// Indexes appends the index of every bit that is set. It may overwrite the
// spare capacity of dst.
func (m Mask) Indexes(dst []uint32) []uint32 {
	for at := 0; at < len(m); at += stride / 64 {
		chunk := m[at:min(at+stride/64, len(m))]
		dst = withRoom(dst, 64*(len(m)-at))
		out, base := dst[len(dst):cap(dst)], uint32(64*at)
		switch {
		case hasWide:
			dst = dst[:len(dst)+indexWide(out, chunk, base)]
		case hasVectors:
			dst = dst[:len(dst)+indexVectors(out, chunk, base)]
		default:
			dst = dst[:len(dst)+indexBits(out, chunk, base)]
		}
	}
	return dst
}

// indexBits is the portable twin of indexVectors.
func indexBits(out []uint32, mask []uint64, base uint32) (found int) {
	for w, word := range mask {
		for ; word != 0; word &= word - 1 {
			out[found] = base + uint32(64*w+bits.TrailingZeros64(word))
			found++
		}
	}
	return found
}

// IsASCII reports whether no byte of data has its top bit set.
func IsASCII(data []byte) bool {
	var seen byte
	if whole := len(data) &^ 127; hasVectors && whole > 0 {
		if !asciiVectors(data[:whole]) {
			return false
		}
		data = data[whole:]
	}
	for ; len(data) >= 8; data = data[8:] {
		if binary.LittleEndian.Uint64(data)&0x8080808080808080 != 0 {
			return false
		}
	}
	for _, b := range data {
		seen |= b
	}
	return seen&0x80 == 0
}

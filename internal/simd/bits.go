package simd

// SetBits lists, for each byte, the positions of its set bits. Assembly packs lanes by it.
var SetBits [256][8]uint8

func init() {
	for mask := range SetBits {
		positions := SetBits[mask][:0]
		for position := range uint8(8) {
			if mask>>position&1 != 0 {
				positions = append(positions, position)
			}
		}
	}
}

// Bits are a set of small numbers, with a bit for each.
type Bits []uint32

// BitWords returns the length of the Bits for the numbers below n.
func BitWords(n int) int { return (n + 31) / 32 }

// Add puts a number in the set.
func (b Bits) Add(n uint32) { b[n/32] |= 1 << (n % 32) }

// Has reports whether a number is in the set.
func (b Bits) Has(n uint32) bool { return b[n/32]>>(n%32)&1 == 1 }

// registerBits are as many as AVX-512 holds in registers.
type registerBits [128]uint32

// Keep writes to dst each of rows whose place is in the set, and counts them. It returns
// -1 if a place is not below size, which is at most 2^31. dst may be rows.
func Keep[I Index](dst, rows []uint32, places []I, set Bits, size int) (kept int) {
	at, done := View[uint32](places[:len(rows)]), 0
	switch dst, set = dst[:len(rows)], set[:BitWords(size)]; {
	case hasWide && len(set) <= len(registerBits{}):
		var few registerBits
		copy(few[:], set)
		done, kept = keepByRegisters(dst, rows, at, &few[0], size)
	case hasWide:
		done, kept = keepWide(dst, rows, at, &set[0], size)
	case Available:
		words, oneRegister := set, [8]uint32{}
		if len(set) < len(oneRegister) {
			words = oneRegister[:]
			copy(words, set)
		}
		done, kept = keep(dst, rows, at, words, size)
	}
	for i := done; i < len(rows); i++ {
		place := at[i]
		if uint(place) >= uint(size) {
			return -1
		}
		dst[kept] = rows[i]
		kept += int(set[place/32] >> (place % 32) & 1)
	}
	return kept
}

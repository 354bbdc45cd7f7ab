package simd

// Bits are a set of small numbers, with a bit for each.
type Bits []uint32

// BitWords returns the length of the Bits for the numbers below n.
func BitWords(n int) int { return (n + 31) / 32 }

// Add puts a number in the set.
func (b Bits) Add(n uint32) { b[n/32] |= 1 << (n % 32) }

// Has reports whether a number is in the set.
func (b Bits) Has(n uint32) bool { return b[n/32]>>(n%32)&1 == 1 }

// registerBits are as many as the assembly holds in registers.
type registerBits [128]uint32

// Keep writes to dst each of rows whose place is in the set, and counts them. It returns
// -1 if a place is not below size, which is at most 2^31. dst may be rows.
func Keep[I Index](dst, rows []uint32, places []I, set Bits, size int) (kept int) {
	at, done := View[uint32](places[:len(rows)]), 0
	switch dst, set = dst[:len(rows)], set[:BitWords(size)]; {
	case !Available:
	case len(set) <= len(registerBits{}):
		var few registerBits
		copy(few[:], set)
		done, kept = keepByRegisters(dst, rows, at, &few[0], size)
	default:
		done, kept = keepByMemory(dst, rows, at, &set[0], size)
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

//go:build !amd64 || purego

package scan

const hasVectors = false

func scanVectors(*[2][16]byte, []uint32, []byte, uint32, uint8, uint8) int {
	panic("scan: no vector code for this processor")
}

func maskVectors(*[2][16]byte, []uint64, []byte) { panic("scan: no vector code for this processor") }

func indexVectors([]uint32, []uint64, uint32) int { panic("scan: no vector code for this processor") }

// From returns the bits from index at, which may be the buffer's length.
func (m Mask) From(at uint) uint64 { return m[at/64]>>(at%64) | m[at/64+1]<<(64-at%64) }

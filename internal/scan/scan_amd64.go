//go:build !purego

package scan

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// setBits lists, for each byte, the positions of its set bits.
var setBits [256][8]uint8

func init() {
	for mask := range setBits {
		positions := setBits[mask][:0]
		for bit := range uint8(8) {
			if mask>>bit&1 != 0 {
				positions = append(positions, bit)
			}
		}
	}
}

// scanVectors is scanBytes for a positive multiple of 64 bytes.
//
//go:noescape
func scanVectors(nibbles *[2][16]byte, out []uint32, data []byte, base uint32, edges, before uint8) int

// maskVectors is maskBytes for a positive multiple of 64 bytes.
//
//go:noescape
func maskVectors(nibbles *[2][16]byte, out []uint64, data []byte)

// indexVectors is indexBits for one word or more.
//
//go:noescape
func indexVectors(out []uint32, mask []uint64, base uint32) int

// From returns the bits from index at, which may be the buffer's length.
func (m Mask) From(at uint) uint64 {
	_ = m[at/64+1]
	return *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(m)), at/8)) >> (at % 8)
}

//go:build !purego

package scan

import "golang.org/x/sys/cpu"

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

//go:build !purego

package scan

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/rddbatch/rddbatch/internal/simd"
)

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

var hasWide = hasVectors && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2

// counting holds the numbers from 0 to 63.
var counting [64]uint8

var setBits = &simd.SetBits //nolint:unused // the assembly reads it

func init() {
	for i := range counting {
		counting[i] = uint8(i)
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

//go:noescape
func scanWide(nibbles *[2][16]byte, out []uint32, data []byte, base uint32) int

//go:noescape
func maskWide(nibbles *[2][16]byte, out []uint64, data []byte)

//go:noescape
func indexWide(out []uint32, mask []uint64, base uint32) int

// separateVectors is separateBytes for a positive multiple of 64 bytes, up to a stride.
//
//go:noescape
func separateVectors(out []uint32, data []byte, base uint32, delimiter, quote byte) (found, specials int, high bool)

//go:noescape
func separateWide(out []uint32, data []byte, base uint32, delimiter, quote byte) (found, specials int, high bool)

// betweenVectors is betweenEach for a positive multiple of four choices.
//
//go:noescape
func betweenVectors(bounds, marks, chosen []uint32) (anyEmpty bool)

// squeezeWide is squeezeBytes for a positive multiple of 64 bytes.
//
//go:noescape
func squeezeWide(out, data []byte, dropped []uint64) (kept int)

// hideWide is hideWords for the first words, a positive multiple of eight.
//
//go:noescape
func hideWide(q *Quoted, words int, state *quoteState)

// numberVectors fills out, whose length is a positive multiple of four.
//
//go:noescape
func numberVectors(out []Number, data []byte, bounds []uint32, point byte)

// longNumberVectors is like it for texts of up to 32 bytes that end lookBack or more into data.
//
//go:noescape
func longNumberVectors(out []Number, data []byte, bounds []uint32, point byte)

// integerVectors fills out likewise, and reports whether all texts were integers.
//
//go:noescape
func integerVectors(out []int64, data []byte, bounds []uint32) (all bool)

// digitVectors spells a positive multiple of four numbers, each at the end of 16 bytes.
//
//go:noescape
func digitVectors(data []byte, bounds []uint32, numbers []int64) (done int)

// asciiVectors is IsASCII for a positive multiple of 128 bytes.
//
//go:noescape
func asciiVectors(data []byte) bool

// joinVectors is [Set.Join] for one row or more.
//
//go:noescape
func joinVectors(nibbles *[2][16]byte, out []byte, columns []Cells, row, column, rows int) (written, nextRow, nextColumn int)

// searchVectors is [MayContain] for one text or more, and a part that is not empty.
//
//go:noescape
func searchVectors(dst []int64, data []byte, bounds []uint32, part []byte)

// From returns the bits from index at, which may be the buffer's length.
func (m Mask) From(at uint) uint64 {
	_ = m[at/64+1]
	return *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(m)), at/8)) >> (at % 8)
}

//go:build !amd64 || purego

package scan

const hasVectors, hasWide = false, false

const noVectors = "scan: no vector code for this processor"

func scanVectors(*[2][16]byte, []uint32, []byte, uint32, uint8, uint8) int  { panic(noVectors) }
func scanWide(*[2][16]byte, []uint32, []byte, uint32) int                   { panic(noVectors) }
func maskVectors(*[2][16]byte, []uint64, []byte)                            { panic(noVectors) }
func maskWide(*[2][16]byte, []uint64, []byte)                               { panic(noVectors) }
func indexVectors([]uint32, []uint64, uint32) int                           { panic(noVectors) }
func indexWide([]uint32, []uint64, uint32) int                              { panic(noVectors) }
func separateVectors([]uint32, []byte, uint32, byte, byte) (int, int, bool) { panic(noVectors) }
func separateWide([]uint32, []byte, uint32, byte, byte) (int, int, bool)    { panic(noVectors) }
func betweenVectors([]uint32, []uint32, []uint32) bool                      { panic(noVectors) }
func squeezeWide([]byte, []byte, []uint64) int                              { panic(noVectors) }
func numberVectors([]Number, []byte, []uint32, byte)                        { panic(noVectors) }
func longNumberVectors([]Number, []byte, []uint32, byte)                    { panic(noVectors) }
func hideWide(*Quoted, int, *quoteState)                                    { panic(noVectors) }
func integerVectors([]int64, []byte, []uint32) bool                         { panic(noVectors) }
func digitVectors([]byte, []uint32, []int64) int                            { panic(noVectors) }
func searchVectors([]int64, []byte, []uint32, []byte)                       { panic(noVectors) }
func asciiVectors([]byte) bool                                              { panic(noVectors) }

func joinVectors(*[2][16]byte, []byte, []Cells, int, int, int) (int, int, int) { panic(noVectors) }

// From returns the bits from index at, which may be the buffer's length.
func (m Mask) From(at uint) uint64 { return m[at/64]>>(at%64) | m[at/64+1]<<(64-at%64) }

//go:build !amd64 || purego

package simd

// Available says whether the assembly is used.
const Available = false

const hasWide = false

const noVectors = "simd: no vector code for this processor"

func gather32(_, _, _ []uint32) int                                            { panic(noVectors) }
func lookUpWide(_, _ []int64, _ []uint32) int                                  { panic(noVectors) }
func gather64(_, _ []int64, _ []uint32) int                                    { panic(noVectors) }
func pickWide(_, _, _ []uint32) int                                            { panic(noVectors) }
func pick32(_, _, _ []uint32) int                                              { panic(noVectors) }
func places(_ []uint32, _ []int64, _ int64, _ uint64) int                      { panic(noVectors) }
func widen(_ []int64, _ []uint32, _ int64) int                                 { panic(noVectors) }
func addStarts(_ []int64, _ []uint32, _ uint64) int                            { panic(noVectors) }
func totalLength(_ []uint32) (done, total int)                                 { panic(noVectors) }
func count(_ []uint32, _ uint64) (done, n int)                                 { panic(noVectors) }
func sumByKeyWide(_ *[4]Sum, _ *[4]uint32, _ []uint32, _ []int64) int          { panic(noVectors) }
func sumByKey(_ *[4]Sum, _ *[4]uint32, _ []uint32, _ []int64) int              { panic(noVectors) }
func keep(_, _, _, _ []uint32, _ int) (done, kept int)                         { panic(noVectors) }
func keepByRegisters(_, _, _ []uint32, _ *uint32, _ int) (done, kept int)      { panic(noVectors) }
func keepWide(_, _, _ []uint32, _ *uint32, _ int) (done, kept int)             { panic(noVectors) }
func decodeRuns(_ []int32, _ []byte, _ *[2]runForm) (written, read int)        { panic(noVectors) }
func sumFloatsByKey(_ *[4]float64, _ *[4]uint32, _ []uint32, _ []float64) int  { panic(noVectors) }
func or(_, _ []bool) int                                                       { panic(noVectors) }
func zeroWhere(_, _ []uint32, _ []bool) int                                    { panic(noVectors) }
func below(_ []bool, _ []int32, _ int) (done, n int)                           { panic(noVectors) }
func spreadWide(_ []int64, _ int, _ []bool) (left, unmoved int)                { panic(noVectors) }
func selectInts(_, _ []uint32, _ []int64, _ int64, _ int) int                  { panic(noVectors) }
func selectFloats(_, _ []uint32, _ []float64, _ float64, _ int) int            { panic(noVectors) }
func rankFloats(_ []int64, _ []float64, _ float64) int                         { panic(noVectors) }
func orZeros(_ []bool, _ []int64) int                                          { panic(noVectors) }
func leastByKey(_ *[4]int64, _ *[4]uint32, _ []uint32, _ []int64, _ int64) int { panic(noVectors) }

func stretch32(_ *[2]int32, _ []int32) int         { panic(noVectors) }
func stretch64(_ *[2]int64, _ []int64) int         { panic(noVectors) }
func stretchFloats(_ *[2]float64, _ []float64) int { panic(noVectors) }
func selectTexts(_, _ []uint32, _ [][2]uint32, _ []byte, _, _ uint64, _, _ int) (done, kept int) {
	panic(noVectors)
}

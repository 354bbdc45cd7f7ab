//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// Available says whether the assembly is used.
var Available = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

var hasWide = Available && cpu.X86.HasBMI2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI

//go:noescape
func gather32(dst, src, at []uint32) int

//go:noescape
func lookUpWide(dst, src []int64, at []uint32) int

//go:noescape
func gather64(dst, src []int64, at []uint32) int

//go:noescape
func pickWide(dst, src, at []uint32) int

//go:noescape
func pick32(dst, src, at []uint32) int

//go:noescape
func places(dst []uint32, numbers []int64, least int64, beyond uint64) int

//go:noescape
func widen(dst []int64, offsets []uint32, base int64) int

//go:noescape
func addStarts(sums []int64, bounds []uint32, factor uint64) int

//go:noescape
func totalLength(bounds []uint32) (done, total int)

//go:noescape
func count(keys []uint32, wanted uint64) (done, n int)

//go:noescape
func sumByKeyWide(sums *[4]Sum, wanted *[4]uint32, keys []uint32, values []int64) int

//go:noescape
func sumByKey(sums *[4]Sum, wanted *[4]uint32, keys []uint32, values []int64) int

//go:noescape
func keep(dst, rows, at, set []uint32, size int) (done, kept int)

//go:noescape
func keepByRegisters(dst, rows, at []uint32, set *uint32, size int) (done, kept int)

//go:noescape
func keepWide(dst, rows, at []uint32, set *uint32, size int) (done, kept int)

//go:noescape
func decodeRuns(dst []int32, data []byte, forms *[2]runForm) (written, read int)

//go:noescape
func sumFloatsByKey(sums *[4]float64, wanted *[4]uint32, keys []uint32, values []float64) int

//go:noescape
func or(dst, src []bool) int

//go:noescape
func zeroWhere(dst, src []uint32, flags []bool) int

//go:noescape
func below(flags []bool, levels []int32, limit int) (done, n int)

//go:noescape
func spreadWide(values []int64, n int, gaps []bool) (left, unmoved int)

//go:noescape
func selectInts(dst, rows []uint32, values []int64, limit int64, wanted int) int

//go:noescape
func selectFloats(dst, rows []uint32, values []float64, limit float64, wanted int) int

//go:noescape
func selectTexts(dst, rows []uint32, bounds [][2]uint32, data []byte, word, mask uint64, length, flip int) (done, kept int)

//go:noescape
func orZeros(dst []bool, numbers []int64) int

//go:noescape
func leastByKey(sums *[4]int64, wanted *[4]uint32, keys []uint32, values []int64, flip int64) int

//go:noescape
func rankFloats(dst []int64, floats []float64, nan float64) int

//go:noescape
func stretch32(ends *[2]int32, values []int32) int

//go:noescape
func stretch64(ends *[2]int64, values []int64) int

//go:noescape
func stretchFloats(ends *[2]float64, values []float64) int

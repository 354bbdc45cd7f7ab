package simd

import "sync"

// mostRunBits is the width up to which a packed number lies within four bytes.
const mostRunBits = 25

// A runForm says how eight numbers lie in a run.
type runForm struct {
	bytes  [8][4]uint8 // for the last four, from the half on
	shifts [8]uint32
	masks  [8]uint32
	// These are sizes in bytes: of four numbers, rounded down, of eight, and of a repeated one.
	half, stride, fixed uint64
	_                   uint64
}

// runForms has, for each width, the form of a repeated number and that of packed ones.
var runForms = sync.OnceValue(func() *[mostRunBits + 1][2]runForm {
	forms := new([mostRunBits + 1][2]runForm)
	for width := range forms {
		repeated, packed, size := &forms[width][0], &forms[width][1], (width+7)/8
		repeated.fixed, packed.half, packed.stride = uint64(size), uint64(width/2), uint64(width)
		for i := range packed.bytes {
			at := uint8(i*width/8 - i/4*(width/2))
			repeated.bytes[i], repeated.masks[i] = [4]uint8{0, 1, 2, 3}, 1<<(8*size)-1
			packed.bytes[i], packed.masks[i], packed.shifts[i] = [4]uint8{at, at + 1, at + 2, at + 3}, 1<<width-1, uint32(i*width%8)
		}
	}
	return forms
})

// DecodeRuns decodes whole runs of Parquet's hybrid of repeated and bit-packed numbers, with
// no branch on their kind. It may write to all of dst. It has no loop in Go: it leaves to its
// caller a run with a long header, those near the end of dst or data, and all without AVX2.
func DecodeRuns(dst []int32, data []byte, width int) (written, read int) {
	if !Available || width > mostRunBits {
		return 0, 0
	}
	return decodeRuns(dst, data, &runForms()[width])
}

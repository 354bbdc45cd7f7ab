package rowcode

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/simd"
	"github.com/rddbatch/rddbatch/internal/swar"
	"github.com/rddbatch/rddbatch/sortpartition"
)

const (
	nullFirst = 0x00
	nullLast  = 0xff
	present   = 0x80 // starts text that sorts
	longText  = 0xfe // stands for a length that follows in four bytes
	escape    = 0x01 // in text that sorts, precedes a 0 or a 1, raised by one

	// IntBytes is the room that writing or reading a number needs.
	IntBytes = 9

	// slack is how far past a value its reading or writing may reach. Moving
	// whole words spares the branches and calls that exact lengths take.
	slack = 16
)

// putInt writes x to data, and returns how many bytes count.
func putInt(data *[IntBytes]byte, x int64) uint32 {
	n := uint(bits.Len64(uint64(x^x>>63))+7) / 8
	data[0] = byte(0x80+n) ^ byte(x>>63)
	binary.BigEndian.PutUint64(data[1:], bits.RotateLeft64(uint64(x), -8*int(n)))
	return uint32(n) + 1
}

// An intForm says how to read the number that starts with some byte.
type intForm struct {
	mask, fill uint64 // the bits that follow it, and the others
	bits, size uint32
	null       bool
}

var intForms = func() (forms [256]intForm) {
	for n := range uint32(IntBytes) {
		mask := uint64(1)<<(8*n) - 1
		forms[0x80+n], forms[0x7f-n] = intForm{mask, 0, 8 * n, n + 1, false}, intForm{mask, ^mask, 8 * n, n + 1, false}
	}
	forms[nullFirst], forms[nullLast] = intForm{size: 1, null: true}, intForm{size: 1, null: true}
	return forms
}()

func getInt(data *[IntBytes]byte) (int64, *intForm) {
	form := &intForms[data[0]]
	return int64(bits.RotateLeft64(binary.BigEndian.Uint64(data[1:]), int(form.bits))&form.mask | form.fill), form
}

// LeadingInts sets dst to the number that each record starts with.
func LeadingInts(dst []int64, records *sortpartition.Batch) {
	data, bounds := records.Data[:cap(records.Data)], records.Bounds[:2*len(dst)]
	for i := range dst {
		if at := uint(bounds[2*i]); at+IntBytes <= uint(len(data)) {
			dst[i], _ = getInt((*[IntBytes]byte)(data[at : at+IntBytes]))
		} else {
			dst[i], _ = CutInt(data[at:])
		}
	}
}

// AppendInt appends x.
func AppendInt(dst []byte, x int64) []byte {
	var data [IntBytes]byte
	return append(dst, data[:putInt(&data, x)]...)
}

// CutInt returns the number that data starts with, and the rest.
func CutInt(data []byte) (x int64, rest []byte) {
	var padded [IntBytes]byte
	copy(padded[:], data)
	x, form := getInt(&padded)
	return x, data[form.size:]
}

// FloatRank returns a number that sorts as f does in SQL.
func FloatRank(f float64) int64 {
	if f != f {
		f = math.NaN()
	}
	return floatBits(f + 0) // adding makes -0 into 0
}

// FloatRanks sets dst to the [FloatRank] of each float.
func FloatRanks(dst []int64, floats []float64) {
	floats = floats[:len(dst)]
	for i := simd.RankFloats(dst, floats, math.NaN()); i < len(dst); i++ {
		dst[i] = FloatRank(floats[i])
	}
}

func floatBits(f float64) int64 { return foldSign(int64(math.Float64bits(f))) }

// FloatOf undoes [FloatRank].
func FloatOf(rank int64) float64 { return math.Float64frombits(uint64(foldSign(rank))) }

func foldSign(x int64) int64 { return x ^ int64(uint64(x>>63)>>1) }

// textRoom returns the room that text of so many bytes needs in a style.
func (s style) textRoom(bytes int) int {
	if s.sorts {
		bytes *= 2
	}
	return bytes + 5 + slack
}

// putText writes text after its length, and returns where it ends.
func putText(data []byte, at uint32, text []byte) uint32 {
	if len(text) < longText {
		data[at] = byte(len(text))
		at++
	} else {
		data[at] = longText
		binary.LittleEndian.PutUint32(data[at+1:], uint32(len(text)))
		at += 5
	}
	return at + uint32(copy(data[at:], text))
}

// findText returns where the text that putText wrote at data[at] lies.
func findText(data []byte, at uint32) (start, end uint32) {
	if n := uint32(data[at]); n < longText {
		return at + 1, at + 1 + n
	}
	return at + 5, at + 5 + binary.LittleEndian.Uint32(data[at+1:])
}

// putSorting writes text so that it sorts, and returns where it ends.
func putSorting(data []byte, at uint32, text []byte, flip int64) uint32 {
	data[at] = present
	at++
	for len(text) > 0 {
		word, n := sortpartition.Prefix(text), min(len(text), 8)
		if swar.Below(word|^uint64(0)>>(8*n), 2) == 0 {
			binary.BigEndian.PutUint64(data[at:], word^uint64(flip))
			at, text = at+uint32(n), text[n:]
			continue
		}
		b := text[0]
		if b <= escape {
			data[at] = escape ^ byte(flip)
			at, b = at+1, b+1
		}
		data[at] = b ^ byte(flip)
		at, text = at+1, text[1:]
	}
	data[at] = byte(flip)
	return at + 1
}

// cutSorting appends the text that putSorting wrote at data[at], and returns
// where that ends.
func cutSorting(dst, data []byte, at uint32, flip int64) ([]byte, uint32) {
	for at++; ; {
		word := binary.LittleEndian.Uint64(data[at:]) ^ uint64(flip)
		n := bits.TrailingZeros64(swar.Below(word, 2)) / 8
		dst = binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+n]
		if at += uint32(n); n == 8 {
			continue
		}
		if data[at] == byte(flip) {
			return dst, at + 1
		}
		dst, at = append(dst, data[at+1]^byte(flip)-1), at+2
	}
}

// withSlack returns data and the slack after it, which it copies only if it must.
func withSlack(data []byte) []byte { return slices.Grow(data, slack)[:len(data)+slack] }

package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// This file turns values into what a page holds: words, whose low bytes are the
// plain value, or else ranges of bytes.

func (n *node) inWords() bool {
	return n.physical == format.Boolean || n.width > 0 && n.width <= 8 && !n.typ.InData()
}

// toWords converts the picked values of v, or the first n if picks is nil.
func (w *workspace) toWords(leaf *node, v *column.Vector, picks []int32, n int) ([]uint64, error) {
	words := simd.View[uint64](v.Ints)
	if v.Type.Kind == column.Float {
		words = simd.View[uint64](v.Floats)
	}
	words = pick(&w.words, words, picks, n)
	w.words = extend(w.words[:0], n)
	converted := w.words
	switch t := leaf.typ; {
	case t.Kind == column.Float && leaf.width == 4:
		for i, word := range words {
			converted[i] = uint64(math.Float32bits(float32(math.Float64frombits(word))))
		}
	case t.Kind == column.Float && leaf.width == 2:
		for i, word := range words {
			converted[i] = uint64(toHalf(math.Float64frombits(word)))
		}
	case leaf.physical == format.FixedLenByteArray:
		for i, word := range words {
			converted[i] = bits.ReverseBytes64(word << ((64 - 8*leaf.width) & 63))
		}
	case t.Form == column.Millis:
		for i, word := range words {
			converted[i] = uint64(typed.MicrosToMillis(int64(word)))
		}
	case t.Form == column.Nanos:
		for i, word := range words {
			nanos, err := typed.JoinNanos(int64(word), v.High[picked(picks, i)])
			if err != nil {
				return nil, err
			}
			converted[i] = uint64(nanos)
		}
	default:
		return words, nil
	}
	return converted, nil
}

// pick returns the first n values if picks is nil, and else the picked ones in spare.
func pick[T simd.Word](spare *[]T, values []T, picks []int32, n int) []T {
	if picks == nil {
		return values[:n]
	}
	*spare = extend((*spare)[:0], n)
	simd.Gather(*spare, values, picks)
	return *spare
}

func picked(picks []int32, i int) int {
	if picks == nil {
		return i
	}
	return int(picks[i])
}

// toRanges is like toWords, for the other leaves.
func (w *workspace) toRanges(leaf *node, v *column.Vector, picks []int32, n int) (data []byte, ranges [][2]uint32, err error) {
	if leaf.typ.InData() && leaf.typ.Form != column.UUID {
		return v.Data, pick(&w.bounds, simd.Pairs(v.Bounds), picks, n), nil
	}
	data, w.bounds = w.text[:0], extend(w.bounds[:0], n)
	for i := range w.bounds {
		switch w.bounds[i][0] = uint32(len(data)); {
		case leaf.typ.Form == column.UUID:
			if data, err = typed.AppendUUIDBytes(data, v.Bytes(picked(picks, i))); err != nil {
				return nil, nil, err
			}
		case leaf.physical == format.Int96:
			data = appendInt96(data, v, picked(picks, i))
		default:
			data = typed.AppendDecimal(data, v.Int128(picked(picks, i)), leaf.width)
		}
		w.bounds[i][1] = uint32(len(data))
	}
	w.text = data
	return data, w.bounds, nil
}

// appendInt96 takes a timestamp in nanoseconds.
func appendInt96(dst []byte, v *column.Vector, i int) []byte {
	day, micros := typed.FloorDiv(v.Ints[i], typed.MicrosPerDay)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(micros*1000+v.High[i]))
	return binary.LittleEndian.AppendUint32(dst, uint32(day+julianEpoch))
}

func appendWords(dst []byte, words []uint64, width int) []byte {
	at := len(dst)
	if dst = extend(dst, width*len(words)+8); width == 8 {
		return dst[:at+8*copy(memory.As[uint64](dst[at:]), words)]
	}
	for _, word := range words {
		binary.LittleEndian.PutUint64(dst[at:], word)
		at += width
	}
	return dst[:at]
}

// appendValues moves a short value as a block of a fixed size, with what follows it.
func appendValues(dst, data []byte, ranges [][2]uint32, width int) []byte {
	const block = 32
	prefix, size := 0, 0
	if width == 0 {
		prefix = 4
	}
	for _, r := range ranges {
		size += int(r[1] - r[0])
	}
	at := len(dst)
	dst, data = extend(dst, size+prefix*len(ranges)+4+block), data[:cap(data)]
	for _, r := range ranges {
		start, n := int(r[0]), int(r[1]-r[0])
		out := (*[4 + block]byte)(dst[at : at+4+block])
		binary.LittleEndian.PutUint32(out[:], uint32(n))
		if n <= block && start+block <= len(data) {
			from, to := data[start:start+block], out[prefix&4:]
			*(*[block / 2]byte)(to), *(*[block / 2]byte)(to[block/2:]) = [block / 2]byte(from), [block / 2]byte(from[block/2:])
		} else {
			copy(dst[at+prefix:], data[start:start+n])
		}
		at += prefix + n
	}
	return dst[:at]
}

func appendValue(dst, value []byte, width int) []byte {
	if width == 0 {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(value)))
	}
	return append(dst, value...)
}

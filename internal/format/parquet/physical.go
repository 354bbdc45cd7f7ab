package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// This file turns values into what a page holds: words, whose low bytes are the
// plain value, or else ranges of bytes.

func (n *node) inWords() bool {
	return n.physical == format.Boolean || n.width > 0 && n.width <= 8 && !n.typ.InData()
}

// toWords converts the picked values of v, or the first n if picks is nil.
func (w *workspace) toWords(leaf *node, v *column.Vector, picks []int32, n int) ([]uint64, error) {
	w.words = extend(w.words[:0], n)
	words := w.words
	if v.Type.Kind == column.Float {
		pickInto(words, asWords(v.Floats), picks)
	} else {
		pickInto(words, asWords(v.Ints), picks)
	}
	switch t := leaf.typ; {
	case t.Kind == column.Float && leaf.width == 4:
		for i, word := range words {
			words[i] = uint64(math.Float32bits(float32(math.Float64frombits(word))))
		}
	case t.Kind == column.Float && leaf.width == 2:
		for i, word := range words {
			words[i] = uint64(toHalf(math.Float64frombits(word)))
		}
	case leaf.physical == format.FixedLenByteArray:
		for i, word := range words {
			words[i] = bits.ReverseBytes64(word << ((64 - 8*leaf.width) & 63))
		}
	case t.Form == column.Millis:
		for i, word := range words {
			words[i] = uint64(typed.MicrosToMillis(int64(word)))
		}
	case t.Form == column.Nanos:
		for i, word := range words {
			nanos, err := typed.JoinNanos(int64(word), v.High[picked(picks, i)])
			if err != nil {
				return nil, err
			}
			words[i] = uint64(nanos)
		}
	}
	return words, nil
}

func pickInto[T any](dst, src []T, picks []int32) {
	if picks == nil {
		copy(dst, src)
	} else {
		gather(dst, src, picks)
	}
}

func picked(picks []int32, i int) int {
	if picks == nil {
		return i
	}
	return int(picks[i])
}

// toRanges is like toWords, for the other leaves.
func (w *workspace) toRanges(leaf *node, v *column.Vector, picks []int32, n int) (data []byte, ranges [][2]uint32, err error) {
	w.bounds = extend(w.bounds[:0], n)
	if leaf.typ.InData() && leaf.typ.Form != column.UUID {
		pickInto(w.bounds, pairs(v.Bounds), picks)
		return v.Data, w.bounds, nil
	}
	data = w.text[:0]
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

// appendWords leaves a word of room after the result.
func appendWords(dst []byte, words []uint64, width int) []byte {
	at := len(dst)
	dst = extend(dst, width*len(words)+8)
	for _, word := range words {
		binary.LittleEndian.PutUint64(dst[at:], word)
		at += width
	}
	return dst[:at]
}

func appendValue(dst, value []byte, width int) []byte {
	if width == 0 {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(value)))
	}
	return append(dst, value...)
}

package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// julianEpoch is the Julian day of 1970-01-01, from which INT96 counts.
const julianEpoch = 2440588

var errValues = typed.Corruptf("a page has too few values")

// decodePlain sets values from to to of v from page[at:], and returns where they
// end. Bounds are places in the page, which must be followed by typed.Padding.
func (n *node) decodePlain(v *column.Vector, from, to int, page []byte, at int) (int, error) {
	if n.width == 0 && v.Type.InData() {
		return decodeByteArrays(v.Bounds[2*from:2*to], page, at)
	}
	if n.width == 0 {
		return decodeVaryingDecimals(v, from, to, page, at)
	}
	end := at + (to-from)*n.width
	if end > len(page) {
		return 0, errValues
	}
	switch data := page[at:end]; {
	case v.Type.InData():
		for i := from; i < to; i, at = i+1, at+n.width {
			v.Bounds[2*i], v.Bounds[2*i+1] = uint32(at), uint32(at+n.width)
		}
	case v.Type.Kind == column.Float:
		decodeFloats(v.Floats[from:to], data, n.width)
	case n.physical == format.FixedLenByteArray:
		return end, decodeFixedDecimals(v, from, to, data, n.width)
	case n.physical == format.Int96:
		decodeInt96(v, from, to, data)
	case v.Type.Kind != column.Null:
		decodeInts(v, from, to, data, n.width)
	}
	return end, nil
}

func decodeByteArrays(bounds []uint32, page []byte, at int) (int, error) {
	for i := 0; i+1 < len(bounds); i += 2 {
		start := at + 4
		if start > len(page) {
			return 0, errValues
		}
		at = start + int(binary.LittleEndian.Uint32(page[at:start]))
		bounds[i], bounds[i+1] = uint32(start), uint32(at)
	}
	if at > len(page) {
		return 0, errValues
	}
	return at, nil
}

func decodeInts(v *column.Vector, from, to int, data []byte, width int) {
	ints := v.Ints[from:to]
	if width == 8 {
		copy(ints, memory.As[int64](data))
	} else {
		for i, n := range memory.As[int32](data)[:len(ints)] {
			ints[i] = int64(n)
		}
	}
	switch v.Type.Form {
	case column.Uint32:
		for i, n := range ints {
			ints[i] = int64(uint32(n))
		}
	case column.Millis:
		for i, n := range ints {
			ints[i] = typed.MillisToMicros(n)
		}
	case column.Nanos:
		for i, n := range ints {
			ints[i], v.High[from+i] = typed.FloorDiv(n, 1000)
		}
	}
}

func decodeFloats(floats []float64, data []byte, width int) {
	switch width {
	case 8:
		copy(floats, memory.As[float64](data))
	case 4:
		for i, f := range memory.As[float32](data)[:len(floats)] {
			floats[i] = float64(f)
		}
	default:
		for i, half := range memory.As[uint16](data) {
			floats[i] = fromHalf(half)
		}
	}
}

// fromHalf widens a 16-bit float. In the place of a float32's bits, those of a
// finite one are short by the difference of the two exponent biases.
func fromHalf(half uint16) float64 {
	bits := uint32(half&0x8000)<<16 | uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 {
		bits |= 0x7f800000
	}
	return float64(math.Float32frombits(bits)) * 0x1p112
}

func toHalf(f float64) uint16 {
	bits := math.Float32bits(float32(f * 0x1p-112))
	return uint16(bits>>16&0x8000 | bits>>13&0x7fff)
}

func decodeInt96(v *column.Vector, from, to int, data []byte) {
	for i := from; i < to; i, data = i+1, data[12:] {
		micros, beyond := typed.FloorDiv(int64(binary.LittleEndian.Uint64(data)), 1000)
		day := int64(int32(binary.LittleEndian.Uint32(data[8:]))) - julianEpoch
		if v.Ints[i] = day*typed.MicrosPerDay + micros; v.Type.Form == column.Nanos {
			v.High[i] = beyond
		}
	}
}

func decodeFixedDecimals(v *column.Vector, from, to int, data []byte, width int) error {
	// Whole words are loaded, and the bytes of the next value shifted out.
	data = data[:len(data)+8]
	switch ints := v.Ints[from:to]; {
	case width <= 8 && !v.Type.HasHigh():
		for i := range ints {
			ints[i] = int64(binary.BigEndian.Uint64(data[i*width:])) >> ((64 - 8*width) & 63)
		}
	case width > 8 && width <= 16 && v.Type.HasHigh():
		for i := range ints {
			v.High[from+i] = int64(binary.BigEndian.Uint64(data[i*width:])) >> ((128 - 8*width) & 63)
			ints[i] = int64(binary.BigEndian.Uint64(data[(i+1)*width-8:]))
		}
	default:
		for i := range ints {
			if err := typed.SetDecimal(v, from+i, data[i*width:][:width]); err != nil {
				return err
			}
		}
	}
	return nil
}

func decodeVaryingDecimals(v *column.Vector, from, to int, page []byte, at int) (_ int, err error) {
	var bounds [2]uint32
	for i := from; i < to && err == nil; i++ {
		if at, err = decodeByteArrays(bounds[:], page, at); err == nil {
			err = typed.SetDecimal(v, i, page[bounds[0]:bounds[1]])
		}
	}
	return at, err
}

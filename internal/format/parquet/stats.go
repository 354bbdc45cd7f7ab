package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// An order is how Parquet compares the values of a leaf.
type order int

const (
	unordered order = iota
	asSigned
	asUnsigned
	asFloats
	asDecimals // big-endian bytes
	asBytes
)

func (n *node) order() order {
	isBytes := n.physical == format.ByteArray || n.physical == format.FixedLenByteArray
	switch t := n.typ; {
	case t.Kind == column.Null || n.physical == format.Int96 || t.Kind == column.Float && isBytes || n.opaque:
		return unordered
	case t.Kind == column.Float:
		return asFloats
	case t.Kind == column.Decimal && isBytes:
		return asDecimals
	case isBytes:
		return asBytes
	case t.Form >= column.Uint8 && t.Form <= column.Uint64:
		return asUnsigned
	}
	return asSigned
}

// extremes keeps the least and the greatest value of a chunk that is being written.
type extremes struct {
	least, greatest []byte
	seen, sawNaN    bool
}

// add takes in plain values.
func (e *extremes) add(n *node, plain []byte) {
	switch order := n.order(); {
	case order == unordered || len(plain) == 0:
	case order == asBytes && n.width == 0:
		e.addTexts(plain)
	case order == asBytes:
		eachValue(plain, n.width, func(value []byte) { e.addValue(value, bytes.Compare) })
	case order == asDecimals && n.width > 0 && n.width <= 8:
		e.addShortDecimals(plain, n.width)
	case order == asDecimals:
		eachValue(plain, n.width, func(value []byte) { e.addValue(value, compareDecimals) })
	case order == asFloats && n.width == 4:
		addNumbers[float32](e, plain)
	case order == asFloats:
		addNumbers[float64](e, plain)
	case order == asUnsigned && n.width == 4:
		addNumbers[uint32](e, plain)
	case order == asUnsigned:
		addNumbers[uint64](e, plain)
	case n.width == 4:
		addNumbers[int32](e, plain)
	default:
		addNumbers[int64](e, plain)
	}
}

func eachValue(plain []byte, width int, visit func([]byte)) {
	for len(plain) > 0 {
		start, end := 0, width
		if width == 0 {
			start, end = 4, 4+int(binary.LittleEndian.Uint32(plain))
		}
		visit(plain[start:end])
		plain = plain[end:]
	}
}

func (e *extremes) addValue(value []byte, compare func(a, b []byte) int) {
	if !e.seen || compare(value, e.least) < 0 {
		e.least = append(e.least[:0], value...)
	}
	if !e.seen || compare(value, e.greatest) > 0 {
		e.greatest = append(e.greatest[:0], value...)
	}
	e.seen = true
}

// addTexts compares in full only those whose first bytes do not settle it.
func (e *extremes) addTexts(plain []byte) {
	low, high := uint64(math.MaxUint64), uint64(0)
	for at := 0; at < len(plain); {
		start := at + 4
		at = start + int(binary.LittleEndian.Uint32(plain[at:start]))
		if start+8 <= len(plain) {
			// As a number, these are in the order of the texts.
			first := bits.ReverseBytes64(binary.LittleEndian.Uint64(plain[start:start+8]) & shortMasks[uint(min(at-start, 8))%shortText][0])
			if first > low && first < high {
				continue
			}
			low, high = min(low, first), max(high, first)
		}
		e.addValue(plain[start:at], bytes.Compare)
	}
}

func compareDecimals(a, b []byte) int {
	if len(a) != len(b) {
		x, _ := typed.ReadDecimal(a)
		y, _ := typed.ReadDecimal(b)
		return x.Compare(y)
	}
	if a[0] != b[0] {
		return int(int8(a[0])) - int(int8(b[0]))
	}
	return bytes.Compare(a, b)
}

func (e *extremes) addShortDecimals(plain []byte, width int) {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	plain = slices.Grow(plain, 8)
	for at := 0; at < len(plain); at += width {
		n := int64(binary.BigEndian.Uint64(plain[at:at+8])) >> ((64 - 8*width) & 63)
		least, greatest = min(least, n), max(greatest, n)
	}
	for _, n := range [...]int64{least, greatest} {
		e.addValue(typed.AppendDecimal(nil, column.Widen(n), width), compareDecimals)
	}
}

func addNumbers[T simd.Number](e *extremes, plain []byte) {
	values := memory.As[T](plain)
	if !e.seen {
		width := len(plain) / len(values)
		e.least, e.greatest, e.seen = bytes.Clone(plain[:width]), bytes.Clone(plain[:width]), true
	}
	least, greatest := memory.As[T](e.least), memory.As[T](e.greatest)
	low, high, hasNaN := simd.Stretch(least[0], greatest[0], values)
	least[0], greatest[0], e.sawNaN = low, high, e.sawNaN || hasNaN
}

// statistics has no extremes if they are long, or if there was a NaN, which
// readers would otherwise skip by mistake.
func (e *extremes) statistics(n *node, nulls int64) format.Statistics {
	const maxLength = 256
	stats := format.Statistics{NullCount: nulls}
	if !e.seen || e.sawNaN || len(e.least) > maxLength || len(e.greatest) > maxLength {
		return stats
	}
	stats.MinValue, stats.MaxValue = append([]byte{}, e.least...), append([]byte{}, e.greatest...)
	if n.order() == asFloats {
		signZero(stats.MinValue, 0x80)
		signZero(stats.MaxValue, 0)
	}
	if n.order() == asSigned || n.order() == asFloats {
		stats.Min, stats.Max = stats.MinValue, stats.MaxValue
	}
	return stats
}

// signZero sets the sign of a float that is zero, so that a range covers both zeros.
func signZero(float []byte, sign byte) {
	if last := len(float) - 1; float[last]&0x7f == 0 && bytes.Count(float[:last], []byte{0}) == last {
		float[last] = sign
	}
}

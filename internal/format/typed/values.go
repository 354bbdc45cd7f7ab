package typed

import (
	"encoding/binary"
	"encoding/hex"
	"math"

	"github.com/segmentio/asm/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
)

// ReadDecimal reads a big-endian two's-complement number of any length, and
// reports whether it fits in 128 bits.
func ReadDecimal(b []byte) (n column.Int128, ok bool) {
	if len(b) > 0 {
		n = column.Widen(int64(int8(b[0])) >> 7)
	}
	sign := n.High
	for _, digit := range b {
		if n.High>>55 != sign {
			return column.Int128{}, false
		}
		n.High, n.Low = n.High<<8|int64(n.Low>>56), n.Low<<8|uint64(digit)
	}
	return n, true
}

// SetDecimal sets value i of a decimal vector from what [ReadDecimal] reads.
func SetDecimal(v *column.Vector, i int, b []byte) error {
	n, ok := ReadDecimal(b)
	if v.SetInt128(i, n); !ok || !v.Type.HasHigh() && !n.IsInt64() {
		return Corruptf("a value is too large for %s", v.Type)
	}
	return nil
}

// AppendDecimal appends a number as size bytes of big-endian two's complement.
// A size of 0 means as few as hold it.
func AppendDecimal(dst []byte, n column.Int128, size int) []byte {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], uint64(n.High))
	binary.BigEndian.PutUint64(b[8:], n.Low)
	sign := byte(n.High >> 63)
	if size == 0 {
		for size = len(b); size > 1 && b[16-size] == sign && (b[17-size]^sign) < 0x80; {
			size--
		}
	}
	for ; size > len(b); size-- {
		dst = append(dst, sign)
	}
	return append(dst, b[16-size:]...)
}

var uuidGroups = [...]int{4, 2, 2, 2, 6}

// AppendUUIDText spells 16 bytes as 8-4-4-4-12 hex digits.
func AppendUUIDText(dst, id []byte) []byte {
	for i, n := range uuidGroups {
		if i > 0 {
			dst = append(dst, '-')
		}
		dst, id = hex.AppendEncode(dst, id[:n]), id[n:]
	}
	return dst
}

// AppendUUIDBytes undoes [AppendUUIDText].
func AppendUUIDBytes(dst, text []byte) (_ []byte, err error) {
	if len(text) != 36 {
		return nil, Refusef("%.50q is not a UUID", text)
	}
	at := 0
	for _, n := range uuidGroups {
		if dst, err = hex.AppendDecode(dst, text[at:at+2*n]); err != nil {
			return nil, Refusef("%q is not a UUID", text)
		}
		at += 2*n + 1
	}
	return dst, nil
}

// FloorDiv divides by a positive number, and leaves a remainder that is not negative.
func FloorDiv(n, by int64) (quotient, remainder int64) {
	if quotient, remainder = n/by, n%by; remainder < 0 {
		return quotient - 1, remainder + by
	}
	return quotient, remainder
}

// MillisToMicros converts a time. One too far off stays at the end of the range,
// which is where DuckDB keeps its infinities.
func MillisToMicros(millis int64) int64 {
	switch {
	case millis > math.MaxInt64/1000:
		return math.MaxInt64
	case millis < math.MinInt64/1000:
		return -math.MaxInt64
	}
	return millis * 1000
}

// MicrosToMillis undoes [MillisToMicros].
func MicrosToMillis(micros int64) int64 {
	if micros == math.MaxInt64 || micros == -math.MaxInt64 {
		return micros
	}
	millis, _ := FloorDiv(micros, 1000)
	return millis
}

// JoinNanos turns microseconds and the nanoseconds beyond them into nanoseconds.
func JoinNanos(micros, beyond int64) (int64, error) {
	nanos := micros*1000 + beyond
	if back, _ := FloorDiv(nanos, 1000); back != micros {
		return 0, Refusef("a timestamp in nanoseconds must lie between the years 1678 and 2261")
	}
	return nanos, nil
}

// CheckText refuses a string that other programs would not read.
func CheckText(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	return Refusef("%.50q is not UTF-8; give the input's encoding, or make the column bytes", text)
}

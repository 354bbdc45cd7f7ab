package sequence

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// The Writable classes that this package can convert.
const (
	Text            = classPrefix + "Text"
	BytesWritable   = classPrefix + "BytesWritable"
	IntWritable     = classPrefix + "IntWritable"
	LongWritable    = classPrefix + "LongWritable"
	VIntWritable    = classPrefix + "VIntWritable"
	VLongWritable   = classPrefix + "VLongWritable"
	FloatWritable   = classPrefix + "FloatWritable"
	DoubleWritable  = classPrefix + "DoubleWritable"
	BooleanWritable = classPrefix + "BooleanWritable"
	NullWritable    = classPrefix + "NullWritable" // is no bytes at all

	classPrefix = "org.apache.hadoop.io."
)

// AppendVLong appends Hadoop's variable-length integer, which is also a
// VIntWritable or VLongWritable.
func AppendVLong(dst []byte, v int64) []byte {
	if v >= -112 && v <= 127 {
		return append(dst, byte(v))
	}
	lead := -112
	if v < 0 {
		v, lead = ^v, -120
	}
	size := (bits.Len64(uint64(v)) + 7) / 8
	dst = append(dst, byte(lead-size))
	for size--; size >= 0; size-- {
		dst = append(dst, byte(v>>(8*size)))
	}
	return dst
}

// VLongSize returns the size of the variable-length integer that starts with first.
func VLongSize(first byte) int {
	switch lead := int(int8(first)); {
	case lead >= -112:
		return 1
	case lead >= -120:
		return -111 - lead
	default:
		return -119 - lead
	}
}

// ConsumeVLong returns the variable-length integer that data starts with, and
// its size, which is 0 if data is too short.
func ConsumeVLong(data []byte) (v int64, size int) {
	if len(data) == 0 {
		return 0, 0
	}
	if size = VLongSize(data[0]); size == 1 {
		return int64(int8(data[0])), 1
	}
	if size > len(data) {
		return 0, 0
	}
	for _, b := range data[1:size] {
		v = v<<8 | int64(b)
	}
	if int8(data[0]) < -120 {
		v = ^v
	}
	return v, size
}

// AppendText appends a Text.
func AppendText[S string | []byte](dst []byte, text S) []byte {
	return append(AppendVLong(dst, int64(len(text))), text...)
}

// AppendBytes appends a BytesWritable.
func AppendBytes(dst, data []byte) []byte {
	return append(AppendInt(dst, int32(len(data))), data...)
}

// AppendInt appends an IntWritable.
func AppendInt(dst []byte, v int32) []byte { return binary.BigEndian.AppendUint32(dst, uint32(v)) }

// AppendLong appends a LongWritable.
func AppendLong(dst []byte, v int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v)) }

// AppendFloat appends a FloatWritable.
func AppendFloat(dst []byte, v float32) []byte { return AppendInt(dst, int32(math.Float32bits(v))) }

// AppendDouble appends a DoubleWritable.
func AppendDouble(dst []byte, v float64) []byte { return AppendLong(dst, int64(math.Float64bits(v))) }

// AppendBoolean appends a BooleanWritable.
func AppendBoolean(dst []byte, v bool) []byte {
	if v {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func malformed(class string, raw []byte) error {
	return retry.Permanent(fmt.Errorf("a key or value of %d bytes is not a valid %s", len(raw), class))
}

// ParseText returns the part of raw that is a Text's contents.
func ParseText(raw []byte) ([]byte, error) {
	length, n := ConsumeVLong(raw)
	if n == 0 || length != int64(len(raw)-n) {
		return nil, malformed(Text, raw)
	}
	return raw[n:], nil
}

// ParseBytes returns the part of raw that is a BytesWritable's contents.
func ParseBytes(raw []byte) ([]byte, error) {
	if len(raw) < 4 || int(binary.BigEndian.Uint32(raw)) != len(raw)-4 {
		return nil, malformed(BytesWritable, raw)
	}
	return raw[4:], nil
}

// ParseVLong returns the value of a VIntWritable or VLongWritable.
func ParseVLong(raw []byte) (int64, error) {
	v, n := ConsumeVLong(raw)
	if n == 0 || n != len(raw) {
		return 0, malformed(VLongWritable, raw)
	}
	return v, nil
}

func parseFixed(class string, size int, raw []byte) (v uint64, err error) {
	if len(raw) != size {
		return 0, malformed(class, raw)
	}
	for _, b := range raw {
		v = v<<8 | uint64(b)
	}
	return v, nil
}

// ParseInt returns the value of an IntWritable.
func ParseInt(raw []byte) (int32, error) {
	v, err := parseFixed(IntWritable, 4, raw)
	return int32(v), err
}

// ParseLong returns the value of a LongWritable.
func ParseLong(raw []byte) (int64, error) {
	v, err := parseFixed(LongWritable, 8, raw)
	return int64(v), err
}

// ParseFloat returns the value of a FloatWritable.
func ParseFloat(raw []byte) (float32, error) {
	v, err := parseFixed(FloatWritable, 4, raw)
	return math.Float32frombits(uint32(v)), err
}

// ParseDouble returns the value of a DoubleWritable.
func ParseDouble(raw []byte) (float64, error) {
	v, err := parseFixed(DoubleWritable, 8, raw)
	return math.Float64frombits(v), err
}

// ParseBoolean returns the value of a BooleanWritable.
func ParseBoolean(raw []byte) (bool, error) {
	v, err := parseFixed(BooleanWritable, 1, raw)
	return v != 0, err
}

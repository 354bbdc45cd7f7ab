package sequence

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/rddbatch/rddbatch/internal/hadoop/vlong"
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

// AppendText appends a Text.
func AppendText[S string | []byte](dst []byte, text S) []byte {
	return append(vlong.Append(dst, int64(len(text))), text...)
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
	length, n := vlong.Consume(raw)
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
	v, n := vlong.Consume(raw)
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

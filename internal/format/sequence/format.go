package sequence

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// A Formatter appends a serialised key or value as its Java class's toString
// spells it, which is what `hadoop fs -text` prints and Streaming scripts get.
// A Text's bytes pass through even if they are not UTF-8.
type Formatter func(dst, raw []byte) ([]byte, error)

// FormatterFor returns the formatter of a Writable class.
func FormatterFor(class string) (Formatter, error) {
	switch class {
	case Text:
		return formatter(ParseText, func(dst, text []byte) []byte { return append(dst, text...) }), nil
	case BytesWritable:
		return formatter(ParseBytes, AppendSpacedHex), nil
	case IntWritable:
		return formatter(ParseInt, appendDecimal), nil
	case LongWritable:
		return formatter(ParseLong, appendDecimal), nil
	case VIntWritable, VLongWritable:
		return formatter(ParseVLong, appendDecimal), nil
	case FloatWritable:
		return formatter(ParseFloat, func(dst []byte, v float32) []byte { return AppendJavaFloat(dst, float64(v), 32) }), nil
	case DoubleWritable:
		return formatter(ParseDouble, func(dst []byte, v float64) []byte { return AppendJavaFloat(dst, v, 64) }), nil
	case BooleanWritable:
		return formatter(ParseBoolean, strconv.AppendBool), nil
	case NullWritable:
		return formatNull, nil
	}
	return nil, retry.Permanent(fmt.Errorf("the class %q needs Java: only Hadoop's Text, Bytes, Int, Long, VInt, VLong, Float, Double, Boolean and Null Writables can be read", class))
}

func formatter[T any](parse func([]byte) (T, error), spell func([]byte, T) []byte) Formatter {
	return func(dst, raw []byte) ([]byte, error) {
		v, err := parse(raw)
		if err != nil {
			return dst, err
		}
		return spell(dst, v), nil
	}
}

func formatNull(dst, raw []byte) ([]byte, error) {
	if len(raw) > 0 {
		return dst, malformed(NullWritable, raw)
	}
	return append(dst, "(null)"...), nil
}

func appendDecimal[T int32 | int64](dst []byte, v T) []byte {
	return strconv.AppendInt(dst, int64(v), 10)
}

// AppendSpacedHex appends data as a BytesWritable spells it.
func AppendSpacedHex(dst, data []byte) []byte {
	for i := range data {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = hex.AppendEncode(dst, data[i:i+1])
	}
	return dst
}

// AppendJavaFloat appends v as Java spells a float or a double, for a bitSize
// of 32 or 64. Before version 19, Java gives a few numbers a needless last digit.
func AppendJavaFloat(dst []byte, v float64, bitSize int) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case size < 1e7 && v == math.Trunc(v):
		return strconv.AppendFloat(dst, v, 'f', 1, bitSize)
	case size < 1e7 && size >= 1e-3:
		return strconv.AppendFloat(dst, v, 'f', -1, bitSize)
	}
	var room [32]byte
	spelled := strconv.AppendFloat(room[:0], v, 'E', -1, bitSize)
	if !bytes.ContainsRune(spelled, '.') {
		// Java wants two digits, and takes the nearest: 4.9E-324, not 5.0E-324.
		spelled = strconv.AppendFloat(room[:0], v, 'E', 1, bitSize)
	}
	digits, exponent, _ := bytes.Cut(spelled, []byte("E"))
	dst = append(append(dst, digits...), 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent, "+-0")...)
}

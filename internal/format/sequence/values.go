package sequence

import (
	"bytes"
	"fmt"
)

// AppenderOf returns the class that a variable is written as, and the function that
// serialises what it then holds. Its type is one of those that [ParserFor] knows.
func AppenderOf(pointer any) (class string, appendValue func([]byte) []byte) {
	switch p := pointer.(type) {
	case *string:
		return Text, func(dst []byte) []byte { return AppendText(dst, *p) }
	case *[]byte:
		return BytesWritable, func(dst []byte) []byte { return AppendBytes(dst, *p) }
	case *int32:
		return IntWritable, func(dst []byte) []byte { return AppendInt(dst, *p) }
	case *int64:
		return LongWritable, func(dst []byte) []byte { return AppendLong(dst, *p) }
	case *int:
		return LongWritable, func(dst []byte) []byte { return AppendLong(dst, int64(*p)) }
	case *float32:
		return FloatWritable, func(dst []byte) []byte { return AppendFloat(dst, *p) }
	case *float64:
		return DoubleWritable, func(dst []byte) []byte { return AppendDouble(dst, *p) }
	case *bool:
		return BooleanWritable, func(dst []byte) []byte { return AppendBoolean(dst, *p) }
	}
	return NullWritable, func(dst []byte) []byte { return dst }
}

// ParserFor returns the function that reads a class as a Go type which holds all
// of its values. The results share no memory with what they were read from.
func ParserFor[T any](class string) (func(raw []byte) (T, error), error) {
	for _, parser := range parsersOf(class) {
		if parse, ok := parser.(func([]byte) (T, error)); ok {
			return parse, nil
		}
	}
	if _, skips := any(*new(T)).(struct{}); skips {
		return func([]byte) (nothing T, _ error) { return nothing, nil }, nil
	}
	return nil, fmt.Errorf("a %s cannot be read as %T", class, *new(T))
}

func parsersOf(class string) []any {
	switch class {
	case Text:
		return stringParsers(ParseText)
	case BytesWritable:
		return stringParsers(ParseBytes)
	case IntWritable:
		return []any{ParseInt, converted[int32, int64](ParseInt), converted[int32, int](ParseInt)}
	case LongWritable:
		return []any{ParseLong, converted[int64, int](ParseLong)}
	case VIntWritable:
		return append(parsersOf(VLongWritable), converted[int64, int32](ParseVLong))
	case VLongWritable:
		return []any{ParseVLong, converted[int64, int](ParseVLong)}
	case FloatWritable:
		return []any{ParseFloat, converted[float32, float64](ParseFloat)}
	case DoubleWritable:
		return []any{ParseDouble}
	case BooleanWritable:
		return []any{ParseBoolean}
	}
	return nil
}

func stringParsers(parse func([]byte) ([]byte, error)) []any {
	return []any{then(parse, bytes.Clone), then(parse, func(b []byte) string { return string(b) })}
}

func converted[From, To int | int32 | int64 | float32 | float64](parse func([]byte) (From, error)) func([]byte) (To, error) {
	return then(parse, func(v From) To { return To(v) })
}

func then[From, To any](parse func([]byte) (From, error), convert func(From) To) func([]byte) (To, error) {
	return func(raw []byte) (To, error) {
		v, err := parse(raw)
		return convert(v), err
	}
}

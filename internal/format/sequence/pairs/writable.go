package pairs

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
)

// A writable ties a Java class to a column type.
type writable struct {
	class   string
	natural column.Type
	read    func(dst *column.Vector, raw []byte) error
	write   func(dst []byte, v *column.Vector, i int) []byte
}

// writables are in the order in which they are tried for writing.
var writables = []*writable{
	{
		sequence.Text, column.Type{Kind: column.String}, reading(sequence.ParseText, (*column.Vector).AppendBytes),
		func(dst []byte, v *column.Vector, i int) []byte { return sequence.AppendText(dst, v.Bytes(i)) },
	},
	{
		sequence.BytesWritable, column.Type{Kind: column.Bytes}, reading(sequence.ParseBytes, (*column.Vector).AppendBytes),
		func(dst []byte, v *column.Vector, i int) []byte { return sequence.AppendBytes(dst, v.Bytes(i)) },
	},
	{
		sequence.IntWritable, column.Type{Kind: column.Int, Form: column.Int32},
		reading(sequence.ParseInt, func(v *column.Vector, n int32) { v.AppendInt(int64(n)) }),
		func(dst []byte, v *column.Vector, i int) []byte { return sequence.AppendInt(dst, int32(v.Ints[i])) },
	},
	{
		sequence.LongWritable, column.Type{Kind: column.Int}, reading(sequence.ParseLong, (*column.Vector).AppendInt),
		func(dst []byte, v *column.Vector, i int) []byte { return sequence.AppendLong(dst, v.Ints[i]) },
	},
	{
		sequence.FloatWritable, column.Type{Kind: column.Float, Form: column.Float32},
		reading(sequence.ParseFloat, func(v *column.Vector, f float32) { v.AppendFloat(float64(f)) }),
		func(dst []byte, v *column.Vector, i int) []byte {
			return sequence.AppendFloat(dst, float32(v.Floats[i]))
		},
	},
	{
		sequence.DoubleWritable, column.Type{Kind: column.Float}, reading(sequence.ParseDouble, (*column.Vector).AppendFloat),
		func(dst []byte, v *column.Vector, i int) []byte { return sequence.AppendDouble(dst, v.Floats[i]) },
	},
	{
		sequence.BooleanWritable, column.Type{Kind: column.Bool}, reading(sequence.ParseBoolean, appendBool),
		func(dst []byte, v *column.Vector, i int) []byte { return sequence.AppendBoolean(dst, v.Ints[i] != 0) },
	},
	{
		sequence.NullWritable, column.Type{Kind: column.Null},
		func(dst *column.Vector, _ []byte) error { dst.AppendNull(); return nil },
		func(dst []byte, _ *column.Vector, _ int) []byte { return dst },
	},
	{sequence.VIntWritable, column.Type{Kind: column.Int, Form: column.Int32}, reading(sequence.ParseVLong, (*column.Vector).AppendInt), nil},
	{sequence.VLongWritable, column.Type{Kind: column.Int}, reading(sequence.ParseVLong, (*column.Vector).AppendInt), nil},
}

func reading[T any](parse func([]byte) (T, error), add func(*column.Vector, T)) func(*column.Vector, []byte) error {
	return func(dst *column.Vector, raw []byte) error {
		value, err := parse(raw)
		add(dst, value)
		return err
	}
}

func appendBool(v *column.Vector, b bool) {
	if b {
		v.AppendInt(1)
	} else {
		v.AppendInt(0)
	}
}

func writableByClass(class string) (*writable, error) {
	for _, w := range writables {
		if w.class == class {
			return w, nil
		}
	}
	_, err := sequence.FormatterFor(class) // it knows the same classes, and says so
	return nil, err
}

// writableFor returns nil for a type that Hadoop has no class for.
func writableFor(t *column.Type) *writable {
	for _, w := range writables {
		if w.natural.Equal(t) {
			return w
		}
	}
	return nil
}

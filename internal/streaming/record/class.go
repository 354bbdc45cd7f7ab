package record

import (
	"encoding/binary"
	"math"

	"github.com/rddbatch/rddbatch/internal/format/sequence"
)

// A Class is one of Hadoop's Writable classes. A datum of it is its serialised
// form, less the length that Text and the two classes of bytes start with.
type Class struct {
	Name string

	// Of the classes that have a length:
	frame   func(dst, datum []byte) []byte
	unframe func(serialised []byte) ([]byte, error)

	// Of the others:
	code  byte // in typed bytes
	spell sequence.Formatter
	value func(datum []byte) (bits int64, err error) // an integer, or a float's bits
}

// The classes that a job makes by itself.
var (
	Text  = &Class{Name: sequence.Text, frame: sequence.AppendText[[]byte], unframe: sequence.ParseText}
	Bytes = &Class{Name: sequence.BytesWritable, frame: sequence.AppendBytes, unframe: sequence.ParseBytes}
	Typed = &Class{Name: "org.apache.hadoop.typedbytes.TypedBytesWritable", frame: sequence.AppendBytes, unframe: sequence.ParseBytes}
	Long  = scalar(sequence.LongWritable, codeLong, sequence.ParseLong)
	Null  = scalar(sequence.NullWritable, codeWritable, func([]byte) (int64, error) { return 0, nil })
)

var classes = []*Class{
	Text, Bytes, Typed, Long, Null,
	scalar(sequence.IntWritable, codeInt, parseInt),
	scalar(sequence.VIntWritable, codeInt, sequence.ParseVLong),
	scalar(sequence.VLongWritable, codeLong, sequence.ParseVLong),
	scalar(sequence.FloatWritable, codeFloat, parseInt),
	scalar(sequence.DoubleWritable, codeDouble, sequence.ParseLong),
	scalar(sequence.BooleanWritable, codeBool, parseBoolean),
}

func scalar(name string, code byte, value func([]byte) (int64, error)) *Class {
	spell, _ := sequence.FormatterFor(name) // it has each of ours
	return &Class{Name: name, code: code, spell: spell, value: value}
}

func parseInt(datum []byte) (int64, error) {
	v, err := sequence.ParseInt(datum)
	return int64(v), err
}

func parseBoolean(datum []byte) (int64, error) {
	v, err := sequence.ParseBoolean(datum)
	if v {
		return 1, err
	}
	return 0, err
}

// SchemaOf returns the classes of the given names.
func SchemaOf(key, value string) (s Schema, err error) {
	if s.Key, err = classOf(key); err == nil {
		s.Value, err = classOf(value)
	}
	return s, err
}

func classOf(name string) (*Class, error) {
	for _, c := range classes {
		if c.Name == name {
			return c, nil
		}
	}
	_, err := sequence.FormatterFor(name) // which says what can be read
	return nil, err
}

// IsBytes reports whether the data are strings of bytes, and sort as such.
func (c *Class) IsBytes() bool { return c.frame != nil }

// Parse checks a serialised value and returns its datum. The other methods take
// only data that have been checked.
func (c *Class) Parse(serialised []byte) ([]byte, error) {
	if !c.IsBytes() {
		var room [32]byte
		_, err := c.spell(room[:0], serialised)
		return serialised, err
	}
	datum, err := c.unframe(serialised)
	if c == Typed && err == nil {
		err = checkTyped(datum)
	}
	return datum, err
}

// AppendSerialised is the inverse of Parse.
func (c *Class) AppendSerialised(dst, datum []byte) []byte {
	if c.IsBytes() {
		return c.frame(dst, datum)
	}
	return append(dst, datum...)
}

// AppendString appends what Java's toString gives, but keeps a Text's bytes.
func (c *Class) AppendString(dst, datum []byte) []byte {
	switch c {
	case Text:
		return append(dst, datum...)
	case Bytes:
		return sequence.AppendSpacedHex(dst, datum)
	case Typed:
		dst, _ = appendTypedString(dst, datum)
	default:
		dst, _ = c.spell(dst, datum)
	}
	return dst
}

// Hash returns Java's hashCode.
func (c *Class) Hash(datum []byte) int32 {
	if c.IsBytes() {
		return HashBytes(1, datum)
	}
	bits, _ := c.value(datum)
	if c.code == codeBool {
		return int32(1 - bits)
	}
	return int32(bits)
}

// HashBytes continues Hadoop's hash, which takes bytes as signed.
func HashBytes(h int32, data []byte) int32 {
	for _, b := range data {
		h = 31*h + int32(int8(b))
	}
	return h
}

// AppendOrder appends bytes that sort as the data do.
func (c *Class) AppendOrder(dst, datum []byte) []byte {
	if c.IsBytes() {
		return append(dst, datum...)
	}
	bits, _ := c.value(datum)
	if bits < 0 && (c.code == codeFloat || c.code == codeDouble) {
		bits ^= math.MaxInt64
	}
	return binary.BigEndian.AppendUint64(dst, uint64(bits^math.MinInt64))
}

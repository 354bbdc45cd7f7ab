// Package wire writes and reads protocol buffers by field number.
//
// We use a few fields of a few of Hadoop's messages. Generated code would be
// far longer, and its names would clash with those that the HDFS library
// registers.
package wire

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Number names a field.
type Number = protowire.Number

// A Message is an encoded message. Its methods append a field, like append.
// Appending to a finished message overrides a scalar, extends a repeated field
// and merges into a nested message.
type Message []byte

// Uint appends an unsigned integer or an enum.
func (m Message) Uint(field protowire.Number, value uint64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

// Sint appends a zigzag-encoded integer.
func (m Message) Sint(field protowire.Number, value int64) Message {
	return m.Uint(field, protowire.EncodeZigZag(value))
}

// Bool appends a boolean.
func (m Message) Bool(field protowire.Number, value bool) Message {
	return m.Uint(field, protowire.EncodeBool(value))
}

// Float appends a float.
func (m Message) Float(field protowire.Number, value float32) Message {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(value))
}

// Bytes appends bytes or a nested message.
func (m Message) Bytes(field protowire.Number, value []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// Text appends a string.
func (m Message) Text(field protowire.Number, value string) Message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// Fields is a parsed message, which shares memory with the encoded one. A field
// that is absent, or of another type than is asked for, reads as zero.
type Fields struct {
	integers map[protowire.Number]uint64
	blobs    map[protowire.Number][][]byte
}

// Parse parses message, or the message nested in it at the given path of fields.
func Parse(message []byte, path ...protowire.Number) (Fields, error) {
	f := Fields{map[protowire.Number]uint64{}, map[protowire.Number][][]byte{}}
	for len(message) > 0 {
		field, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return Fields{}, fmt.Errorf("malformed message: %w", protowire.ParseError(length))
		}
		_, _, tagLength := protowire.ConsumeTag(message)
		switch value := message[tagLength:length]; kind {
		case protowire.VarintType:
			f.integers[field], _ = protowire.ConsumeVarint(value)
		case protowire.BytesType:
			blob, _ := protowire.ConsumeBytes(value)
			f.blobs[field] = append(f.blobs[field], slices.Clip(blob))
		}
		message = message[length:]
	}
	if len(path) > 0 {
		return Parse(f.Bytes(path[0]), path[1:]...)
	}
	return f, nil
}

// Uint returns an unsigned integer or an enum.
func (f Fields) Uint(field protowire.Number) uint64 { return f.integers[field] }

// Sint returns a zigzag-encoded integer.
func (f Fields) Sint(field protowire.Number) int64 { return protowire.DecodeZigZag(f.Uint(field)) }

// Bool returns a boolean.
func (f Fields) Bool(field protowire.Number) bool { return f.Uint(field) != 0 }

// Repeated returns every value of a field of bytes, strings or messages.
func (f Fields) Repeated(field protowire.Number) [][]byte { return f.blobs[field] }

// Bytes returns bytes or a nested message. It is nil only for an absent field.
func (f Fields) Bytes(field protowire.Number) []byte {
	if values := f.blobs[field]; len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}

// Text returns a string.
func (f Fields) Text(field protowire.Number) string { return string(f.Bytes(field)) }

package codec

import (
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"
)

// A Variable is a codec that is tied to one variable, for code that does not know
// the variable's type.
type Variable struct {
	program *program
	at      unsafe.Pointer
}

// ValueAt is [Value] for the variable that pointer points to.
func ValueAt(pointer any) (Variable, error) {
	v := reflect.ValueOf(pointer)
	p, err := compile(v.Type().Elem(), false)
	return Variable{p, v.UnsafePointer()}, err
}

// Append appends the encoding of what the variable holds now.
func (v Variable) Append(dst []byte) []byte { return v.program.appendValue(dst, v.at, 0) }

// Decode sets the variable as [ValueCodec.Decode] does.
func (v Variable) Decode(src []byte, a *Arena) (rest []byte) {
	return v.program.decodeValue(src, v.at, a, 0)
}

// Signature describes the encoding. It holds the names of fields, so that it
// changes when two are swapped, but not those of types that do not marshal themselves.
func (v Variable) Signature() string { return valueSignature(v.program.typ, nil) }

// AsSlice turns the encodings of n values into that of a slice of them.
func AsSlice(values []byte, n int) []byte {
	return slices.Concat(binary.AppendUvarint(nil, uint64(n)+1), values)
}

// KeyAt returns [KeyCodec.Append] for the variable that pointer points to.
func KeyAt(pointer any) (appendKey func(dst []byte) []byte, _ error) {
	v := reflect.ValueOf(pointer)
	p, err := compile(v.Type().Elem(), true)
	at := v.UnsafePointer()
	return func(dst []byte) []byte { return p.appendKey(dst, at, true, 0) }, err
}

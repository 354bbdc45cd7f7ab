package codec

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"reflect"
	"unsafe"
)

// A marshaling is a pair of methods by which a type encodes itself.
type marshaling struct {
	name             string
	encoder, decoder reflect.Type
}

// These are encoding/gob's interfaces, which are not worth its start-up time.
type (
	gobEncoder interface{ GobEncode() ([]byte, error) }
	gobDecoder interface{ GobDecode([]byte) error }
)

var (
	binaryMarshaling = &marshaling{"binary", reflect.TypeFor[encoding.BinaryMarshaler](), reflect.TypeFor[encoding.BinaryUnmarshaler]()}
	gobMarshaling    = &marshaling{"gob", reflect.TypeFor[gobEncoder](), reflect.TypeFor[gobDecoder]()}
)

// marshalingOf returns the methods to encode t with, or nil to go by its
// memory. That is all there is to a flat type, and is faster.
func marshalingOf(t reflect.Type) *marshaling {
	if IsFlat(t) || isTime(t) {
		return nil
	}
	for _, m := range []*marshaling{binaryMarshaling, gobMarshaling} {
		if hasOwn(t, m.encoder) && hasOwn(t, m.decoder) {
			return m
		}
	}
	return nil
}

// hasOwn reports whether *t has a method that cannot have come from an embedded
// field, whose method would know nothing of the other fields.
func hasOwn(t, method reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for _, f := range fields(t) {
			if f.Anonymous && (f.Type.Implements(method) || reflect.PointerTo(f.Type).Implements(method)) {
				return false
			}
		}
	}
	return reflect.PointerTo(t).Implements(method)
}

func (o *op) marshal(v unsafe.Pointer) (data []byte) {
	var err error
	if value := reflect.NewAt(o.typ, v).Interface(); o.marshaling == gobMarshaling {
		data, err = value.(gobEncoder).GobEncode()
	} else {
		data, err = value.(encoding.BinaryMarshaler).MarshalBinary()
	}
	if err != nil {
		panic(fmt.Errorf("encoding a %s: %w", o.typ, err))
	}
	return data
}

func (o *op) appendMarshaled(dst []byte, v unsafe.Pointer) []byte {
	data := o.marshal(v)
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

func (o *op) decodeMarshaled(src []byte, v unsafe.Pointer, a *Arena) []byte {
	data, src := takeCounted(src)
	data = a.Clone(data) // The method may keep it.
	pointer := reflect.NewAt(o.typ, v)
	pointer.Elem().SetZero()
	var err error
	if value := pointer.Interface(); o.marshaling == gobMarshaling {
		err = value.(gobDecoder).GobDecode(data)
	} else {
		err = value.(encoding.BinaryUnmarshaler).UnmarshalBinary(data)
	}
	if err != nil {
		panic(fmt.Errorf("decoding a %s: %w", o.typ, err))
	}
	return src
}

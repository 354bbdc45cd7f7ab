// Package codec turns Go values into bytes and back.
//
// A type is compiled once, by reflection, into a program: a flat list of
// operations at offsets into the value's memory. Running one on strings,
// numbers and structs of them uses no reflection and allocates nothing.
//
// There are two encodings. That of values is compact and keeps all that a value
// holds. That of keys is canonical and compares, byte by byte, in the keys'
// order. Checkpoints store these bytes, so neither may change.
//
// A pointer passed to a codec escapes to the heap. Keep one scratch value and
// pass its address, rather than that of each record.
//
// Encoding panics with an error on a value that contains itself or whose own
// marshalling fails. Decoding expects bytes that were encoded for the same
// signature. On any others it may panic, but stays memory-safe.
package codec

import (
	"reflect"
	"unsafe"

	"github.com/rddbatch/rddbatch/internal/stride"
)

// A ValueCodec encodes values of type T. It is safe for concurrent use.
type ValueCodec[T any] struct{ program *program }

// Value returns the codec for values of type T, or an error that names the
// part of T that would be lost.
//
// Unexported fields are kept, and so is the difference between nil and empty.
// A time keeps its instant and zone offset. Two pointers to one thing come back
// as pointers to two. A type that holds pointers and has MarshalBinary and
// UnmarshalBinary, or GobEncode and GobDecode, is encoded by those.
func Value[T any]() (*ValueCodec[T], error) {
	p, err := compile(reflect.TypeFor[T](), false)
	if err != nil {
		return nil, err
	}
	return &ValueCodec[T]{p}, nil
}

// Append appends the encoding of *v to dst.
func (c *ValueCodec[T]) Append(dst []byte, v *T) []byte {
	if c.program.word {
		return appendUvarint(dst, zigzag(*(*int64)(unsafe.Pointer(v))))
	}
	return c.program.appendValue(dst, unsafe.Pointer(v), 0)
}

// Decode sets *v to the value at the start of src and returns the rest of src.
// The value shares no memory with src, or with what *v held before.
func (c *ValueCodec[T]) Decode(src []byte, v *T, a *Arena) (rest []byte) {
	if c.program.word {
		*(*int64)(unsafe.Pointer(v)), rest = varint(src)
		return rest
	}
	return c.program.decodeValue(src, unsafe.Pointer(v), a, 0)
}

// DecodeAll is Decode for each of values in turn. Their encodings lie in data, skip
// bytes after the starts in bounds, which has a start and an end for each.
func (c *ValueCodec[T]) DecodeAll(data []byte, bounds []uint32, skip int, values []T, a *Arena) {
	c.program.decodeColumns(data, a.placesAfter(bounds[:2*len(values)], skip), stride.Of(values), a)
}

// AppendAll is as for a [KeyCodec], and starts each encoding with prefix.
func (c *ValueCodec[T]) AppendAll(dst []byte, bounds []uint32, prefix []byte, values []T) ([]byte, []uint32) {
	return c.program.appendEach(dst, bounds, prefix, unsafe.Pointer(unsafe.SliceData(values)), len(values))
}

// Flat reports whether T holds no pointers.
func (c *ValueCodec[T]) Flat() bool { return c.program.flat }

// Weightless reports whether the HeapSize of every T is 0, as that of numbers and times is.
func (c *ValueCodec[T]) Weightless() bool { return c.program.flat || len(c.program.referring) == 0 }

// Immutable reports whether nothing done to a copy of a T can change the original.
func (c *ValueCodec[T]) Immutable() bool { return c.program.immutable }

// HeapSize estimates the bytes that *v refers to, without those of T itself.
func (c *ValueCodec[T]) HeapSize(v *T) int { return c.program.heapSize(unsafe.Pointer(v), 0) }

// Targets appends where the strings, slices and pointers among the fields of values
// lead, for the caller to prefetch. Some may be nil.
func (c *ValueCodec[T]) Targets(dst []*byte, values []*T) []*byte {
	for i := range c.program.referring {
		if o := &c.program.referring[i]; o.kind == opString || o.kind == opSlice || o.kind == opPointer {
			for _, v := range values {
				dst = append(dst, *(**byte)(unsafe.Add(unsafe.Pointer(v), o.offset)))
			}
		}
	}
	return dst
}

// A KeyCodec encodes keys of type T. It is safe for concurrent use.
type KeyCodec[T any] struct{ program *program }

// Key returns the codec for keys of type T, or an error that names the part of
// T that has no order.
//
// Structs, arrays and slices compare element by element, false comes before
// true and nil before other pointers. Floats compare as by [cmp.Compare]: -0 is
// 0, and all NaNs are one and come first. Times compare by instant and decode
// in UTC. An empty slice is the same as nil, and decodes as nil.
func Key[T any]() (*KeyCodec[T], error) {
	p, err := compile(reflect.TypeFor[T](), true)
	if err != nil {
		return nil, err
	}
	return &KeyCodec[T]{p}, nil
}

// Append appends the encoding of *v to dst. A string or []byte in last position
// is appended as it is, so the caller must keep the encoding's length.
func (c *KeyCodec[T]) Append(dst []byte, v *T) []byte {
	return c.program.appendKey(dst, unsafe.Pointer(v), true, 0)
}

// AppendAll is Append for each key in turn. It also appends to bounds where in
// dst each starts and ends.
func (c *KeyCodec[T]) AppendAll(dst []byte, bounds []uint32, keys []T) ([]byte, []uint32) {
	return c.program.appendKeys(dst, bounds, unsafe.Pointer(unsafe.SliceData(keys)), len(keys))
}

// AppendDelimited appends an encoding of *v that has the same order and is not
// a prefix of any other key's, so that more can follow it.
func (c *KeyCodec[T]) AppendDelimited(dst []byte, v *T) []byte {
	return c.program.appendKey(dst, unsafe.Pointer(v), false, 0)
}

// Decode sets *v to the key for which Append gave all of src.
func (c *KeyCodec[T]) Decode(src []byte, v *T, a *Arena) {
	c.program.decodeKey(src, unsafe.Pointer(v), a, true, 0)
}

// DecodeDelimited undoes AppendDelimited and returns the rest of src.
func (c *KeyCodec[T]) DecodeDelimited(src []byte, v *T, a *Arena) (rest []byte) {
	return c.program.decodeKey(src, unsafe.Pointer(v), a, false, 0)
}

// Immutable is as for a [ValueCodec].
func (c *KeyCodec[T]) Immutable() bool { return c.program.immutable }

package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// A MixedCodec encodes values that hold both plain data and handles, which the
// caller sends in its own way. It is safe for concurrent use.
type MixedCodec struct {
	isHandle func(reflect.Type) bool
	handles  []reflect.Type
	plain    map[reflect.Type]*program // nil for a type that holds handles
}

// Mixed returns the codec for values of type t. Handles may lie in structs,
// arrays and slices, and behind pointers, but not in maps, which have no order.
func Mixed(t reflect.Type, isHandle func(reflect.Type) bool) (*MixedCodec, error) {
	c := &MixedCodec{isHandle: isHandle, plain: map[reflect.Type]*program{}}
	return c, c.add(t)
}

func (c *MixedCodec) add(t reflect.Type) (err error) {
	if _, seen := c.plain[t]; seen {
		return nil
	}
	c.plain[t] = nil
	switch {
	case c.isHandle(t):
		c.handles = append(c.handles, t)
	case !c.holdsHandle(t, nil):
		c.plain[t], err = compile(t, false)
	case t.Kind() == reflect.Map:
		err = fmt.Errorf("%s has no order: use a slice or a struct", t)
	default:
		for _, part := range partsOf(t) {
			if err := c.add(part); err != nil {
				return err
			}
		}
	}
	return err
}

func (c *MixedCodec) holdsHandle(t reflect.Type, outer []reflect.Type) bool {
	return c.isHandle(t) || !slices.Contains(outer, t) &&
		slices.ContainsFunc(partsOf(t), func(part reflect.Type) bool { return c.holdsHandle(part, append(outer, t)) })
}

func partsOf(t reflect.Type) (parts []reflect.Type) {
	switch t.Kind() {
	case reflect.Struct:
		for _, f := range fields(t) {
			parts = append(parts, f.Type)
		}
	case reflect.Array, reflect.Slice, reflect.Pointer, reflect.Map:
		parts = append(parts, t.Elem())
	}
	return parts
}

// Handles returns the types of the handles that a value can hold.
func (c *MixedCodec) Handles() []reflect.Type { return c.handles }

// Append appends the plain data that pointer points to, and calls handle with
// each handle in turn.
func (c *MixedCodec) Append(dst []byte, pointer any, handle func(any)) []byte {
	return c.append(dst, reflect.ValueOf(pointer).Elem(), handle, 0)
}

func (c *MixedCodec) append(dst []byte, v reflect.Value, handle func(any), depth int) []byte {
	if p := c.plain[v.Type()]; p != nil {
		return p.appendValue(dst, v.Addr().UnsafePointer(), depth)
	}
	switch {
	case c.isHandle(v.Type()):
		handle(v.Interface())
		return dst
	case v.Kind() == reflect.Slice:
		dst = binary.AppendUvarint(dst, uint64(v.Len()))
	case v.Kind() == reflect.Pointer:
		dst = binary.AppendUvarint(dst, uint64(len(valuesIn(v))))
	}
	for _, part := range valuesIn(v) {
		dst = c.append(dst, part, handle, deeper(depth))
	}
	return dst
}

// Decode undoes Append into a zero value, and asks handle for each handle in turn.
func (c *MixedCodec) Decode(src []byte, pointer any, handle func(reflect.Type) any) {
	c.decode(src, reflect.ValueOf(pointer).Elem(), handle, new(Arena))
}

func (c *MixedCodec) decode(src []byte, v reflect.Value, handle func(reflect.Type) any, a *Arena) []byte {
	if p := c.plain[v.Type()]; p != nil {
		return p.decodeValue(src, v.Addr().UnsafePointer(), a, 0)
	}
	if c.isHandle(v.Type()) {
		v.Set(reflect.ValueOf(handle(v.Type())))
		return src
	}
	if kind := v.Kind(); kind == reflect.Slice || kind == reflect.Pointer {
		n, size := binary.Uvarint(src)
		if src = src[size:]; n > 0 && kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), int(n), int(n)))
		} else if n > 0 {
			v.Set(reflect.New(v.Type().Elem()))
		}
	}
	for _, part := range valuesIn(v) {
		src = c.decode(src, part, handle, a)
	}
	return src
}

// valuesIn returns the parts of an addressable value. All of them can be set,
// unexported fields too.
func valuesIn(v reflect.Value) (parts []reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, f := range fields(v.Type()) {
			parts = append(parts, reflect.NewAt(f.Type, unsafe.Add(v.Addr().UnsafePointer(), f.Offset)).Elem())
		}
	case reflect.Pointer:
		if !v.IsNil() {
			parts = append(parts, v.Elem())
		}
	default:
		for i := range v.Len() {
			parts = append(parts, v.Index(i))
		}
	}
	return parts
}

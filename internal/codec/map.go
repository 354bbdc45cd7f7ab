package codec

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"
)

// eachEntry calls visit with a copy of each of a map's keys and elements.
func (o *op) eachEntry(m reflect.Value, visit func(key, elem unsafe.Pointer)) {
	if m.Len() == 0 {
		return
	}
	key, elem := reflect.New(o.key.typ), reflect.New(o.elem.typ)
	for entries := m.MapRange(); entries.Next(); {
		key.Elem().SetIterKey(entries)
		elem.Elem().SetIterValue(entries)
		visit(key.UnsafePointer(), elem.UnsafePointer())
	}
}

// appendMap sorts the encoded entries, so that equal maps give equal bytes.
func (o *op) appendMap(dst []byte, v unsafe.Pointer, depth int) []byte {
	m := valueAt(o.typ, v)
	if m.IsNil() {
		return append(dst, 0)
	}
	dst = binary.AppendUvarint(dst, uint64(m.Len())+1)

	type span struct{ from, to int }
	start, entries := len(dst), make([]span, 0, m.Len())
	o.eachEntry(m, func(key, elem unsafe.Pointer) {
		from := len(dst)
		dst = o.key.appendValue(dst, key, deeper(depth))
		dst = o.elem.appendValue(dst, elem, deeper(depth))
		entries = append(entries, span{from, len(dst)})
	})
	if len(entries) < 2 {
		return dst
	}
	slices.SortFunc(entries, func(a, b span) int { return bytes.Compare(dst[a.from:a.to], dst[b.from:b.to]) })
	end := len(dst)
	for _, e := range entries {
		dst = append(dst, dst[e.from:e.to]...)
	}
	return append(dst[:start], dst[end:]...)
}

func (o *op) decodeMap(src []byte, v unsafe.Pointer, a *Arena, depth int) []byte {
	n, src := uvarint(src)
	if n == 0 {
		valueAt(o.typ, v).SetZero()
		return src
	}
	// Only a map of one entry can have a key that takes no bytes.
	if n--; n > uint64(len(src))+1 {
		panic(errCorrupt)
	}
	m := reflect.MakeMapWithSize(o.typ, int(n))
	key, elem := reflect.New(o.key.typ), reflect.New(o.elem.typ)
	for range n {
		src = o.key.decodeValue(src, key.UnsafePointer(), a, deeper(depth))
		src = o.elem.decodeValue(src, elem.UnsafePointer(), a, deeper(depth))
		m.SetMapIndex(key.Elem(), elem.Elem())
	}
	valueAt(o.typ, v).Set(m)
	a.allocated += int64(o.tableSize(int(n)))
	return src
}

// tableSize estimates the memory of a map of n entries: a header, and groups of
// eight slots, each with a control byte, that are two thirds full.
func (o *op) tableSize(n int) int {
	const header = 48
	if n == 0 {
		return header
	}
	return header + max(8, n*3/2)*int(o.key.size+o.elem.size+1)
}

func (o *op) mapHeapSize(v unsafe.Pointer, depth int) int {
	m := valueAt(o.typ, v)
	if m.IsNil() {
		return 0
	}
	size := o.tableSize(m.Len())
	if !o.key.flat || !o.elem.flat {
		o.eachEntry(m, func(key, elem unsafe.Pointer) {
			size += o.key.heapSize(key, deeper(depth)) + o.elem.heapSize(elem, deeper(depth))
		})
	}
	return size
}

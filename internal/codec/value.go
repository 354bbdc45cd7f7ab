package codec

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/rddbatch/rddbatch/internal/simd"
)

// A value is its fields one after another. Integers wider than a byte are
// varints, and floats their memory, which is little-endian wherever we run. A
// string follows its length. A slice or map follows its length plus one, and a
// pointer's target follows a 1; for all three, 0 is nil.

func (p *program) appendValue(dst []byte, base unsafe.Pointer, depth int) []byte {
	for i := range p.ops {
		o := &p.ops[i]
		v := unsafe.Add(base, o.offset)
		switch o.kind {
		case opCopy:
			if o.n == 8 { // a lone float64 is not worth a call to memmove
				dst = binary.LittleEndian.AppendUint64(dst, binary.LittleEndian.Uint64(memory(v, 8)))
			} else {
				dst = append(dst, memory(v, o.n)...)
			}
		case opBool:
			dst = append(dst, *(*byte)(v))
		case opInt:
			dst = appendUvarint(dst, zigzag(loadInt(v, o.n)))
		case opUint:
			dst = appendUvarint(dst, loadUint(v, o.n))
		case opWords:
			dst = appendVarints(dst, unsafe.Slice((*int64)(v), o.n/8))
		case opString:
			if s, at := *(*string)(v), len(dst); isShort(s) && at+shortBytes < cap(dst) {
				dst = dst[:at+1+len(s)]
				dst[at] = byte(len(s))
				loadShort(s).store(&dst[at+1], len(s))
			} else {
				dst = append(binary.AppendUvarint(dst, uint64(len(s))), s...)
			}
		case opTime:
			dst = appendTime(dst, (*time.Time)(v))
		case opArray:
			dst = o.elem.appendValues(dst, v, o.n, depth)
		case opSlice:
			dst = o.appendSlice(dst, (*slice)(v), depth)
		case opPointer:
			if target := *(*unsafe.Pointer)(v); target == nil {
				dst = append(dst, 0)
			} else {
				dst = o.elem.appendValue(append(dst, 1), target, deeper(depth))
			}
		case opMap:
			dst = o.appendMap(dst, v, depth)
		case opMarshaled:
			dst = o.appendMarshaled(dst, v)
		}
	}
	return dst
}

func (o *op) appendSlice(dst []byte, s *slice, depth int) []byte {
	if s.data == nil {
		return append(dst, 0)
	}
	dst = binary.AppendUvarint(dst, uint64(s.len)+1)
	return o.elem.appendValues(dst, s.data, s.len, deeper(depth))
}

func (p *program) appendValues(dst []byte, first unsafe.Pointer, n, depth int) []byte {
	if p.verbatim || p.size == 0 {
		return append(dst, memory(first, n*int(p.size))...)
	}
	if p.word {
		return appendVarints(dst, unsafe.Slice((*int64)(first), n))
	}
	for i := range n {
		dst = p.appendValue(dst, p.element(first, i), depth)
	}
	return dst
}

// appendEach is appendValues with a prefix before each, and notes their bounds.
func (p *program) appendEach(dst []byte, bounds []uint32, prefix []byte, first unsafe.Pointer, n int) ([]byte, []uint32) {
	bounds, own := moreBounds(bounds, n)
	done := 0
	if p.word && len(prefix) <= 1 {
		dst, done = appendShortWords(dst, own, prefix, unsafe.Slice((*int64)(first), n))
	}
	for i := done; i < n; i++ {
		start := len(dst)
		for _, b := range prefix { //nolint:staticcheck // a byte or none is not worth a call to memmove
			dst = append(dst, b)
		}
		dst = p.appendValue(dst, p.element(first, i), 0)
		own[i] = [2]uint32{uint32(start), uint32(len(dst))}
	}
	return dst, bounds
}

// appendShortWords is appendEach with no call, for as long as an encoding fits a word.
func appendShortWords(dst []byte, bounds [][2]uint32, prefix []byte, numbers []int64) (_ []byte, done int) {
	const room = 9
	var mark [1]byte
	at, skip := len(dst), copy(mark[:], prefix)
	dst = slices.Grow(dst, room*len(numbers))[:at+room*len(numbers)]
	for i, number := range numbers[:len(bounds)] {
		if zigzag(number) >= 1<<56 {
			return dst[:at], i
		}
		word, length := shortUvarint(zigzag(number))
		to := (*[room]byte)(dst[at : at+room])
		to[0] = mark[0]
		binary.LittleEndian.PutUint64(to[skip&1:], word)
		bounds[i][0], bounds[i][1] = uint32(at), uint32(at+skip+length)
		at += skip + length
	}
	return dst[:at], len(numbers)
}

// moreBounds lengthens bounds by n starts and ends, which it also returns.
func moreBounds(bounds []uint32, n int) (all []uint32, added [][2]uint32) {
	all = slices.Grow(bounds, 2*n)[:len(bounds)+2*n]
	return all, simd.Pairs(all[len(bounds):])
}

func (p *program) decodeValue(src []byte, base unsafe.Pointer, a *Arena, depth int) []byte {
	for i := range p.ops {
		o := &p.ops[i]
		v := unsafe.Add(base, o.offset)
		switch o.kind {
		case opCopy:
			src = decodeCopy(src, v, o.n)
		case opBool:
			*(*bool)(v), src = src[0] != 0, src[1:]
		case opInt:
			var x int64
			x, src = varint(src)
			store(v, o.n, uint64(x))
		case opUint:
			var x uint64
			x, src = uvarint(src)
			store(v, o.n, x)
		case opWords:
			src = varints(src, unsafe.Slice((*int64)(v), o.n/8))
		case opString:
			var text []byte
			text, src = takeCounted(src)
			*(*string)(v) = a.String(text)
		case opTime:
			src = decodeTime(src, (*time.Time)(v), a)
		case opArray:
			src = o.elem.decodeValues(src, v, o.n, a, depth)
		case opSlice:
			src = o.decodeSlice(src, v, a, depth)
		case opPointer:
			var target unsafe.Pointer
			if target, src = o.decodePointer(src, v, a); target != nil {
				src = o.elem.decodeValue(src, target, a, deeper(depth))
			}
		case opMap:
			src = o.decodeMap(src, v, a, depth)
		case opMarshaled:
			src = o.decodeMarshaled(src, v, a)
		}
	}
	return src
}

func decodeCopy(src []byte, v unsafe.Pointer, n int) []byte {
	data, src := take(src, uint64(n))
	if n == 8 {
		*(*[8]byte)(v) = [8]byte(data)
	} else {
		copy(memory(v, n), data)
	}
	return src
}

// decodePointer sets the pointer at v to nil or to a new zero value, and returns it.
func (o *op) decodePointer(src []byte, v unsafe.Pointer, a *Arena) (target unsafe.Pointer, rest []byte) {
	if src[0] != 0 {
		target = a.newValue(o.elem)
	}
	*(*unsafe.Pointer)(v) = target
	return target, src[1:]
}

func (o *op) decodeSlice(src []byte, v unsafe.Pointer, a *Arena, depth int) []byte {
	n, src := uvarint(src)
	if n == 0 {
		*(*slice)(v) = slice{}
		return src
	}
	if n--; n > math.MaxInt || n > uint64(len(src)) && o.elem.takesBytes() {
		panic(errCorrupt)
	}
	a.newSlice(o, v, int(n))
	return o.elem.decodeValues(src, (*slice)(v).data, int(n), a, deeper(depth))
}

// takesBytes reports whether the encoding is never empty.
func (p *program) takesBytes() bool {
	for i := range p.ops {
		if o := &p.ops[i]; o.kind != opArray || o.elem.takesBytes() {
			return true
		}
	}
	return false
}

func (p *program) decodeValues(src []byte, first unsafe.Pointer, n int, a *Arena, depth int) []byte {
	if p.verbatim || p.size == 0 {
		return decodeCopy(src, first, n*int(p.size))
	}
	if p.word {
		return varints(src, unsafe.Slice((*int64)(first), n))
	}
	for i := range n {
		src = p.decodeValue(src, p.element(first, i), a, depth)
	}
	return src
}

func (p *program) heapSize(base unsafe.Pointer, depth int) (size int) {
	for i := range p.referring {
		o := &p.referring[i]
		v := unsafe.Add(base, o.offset)
		switch o.kind {
		case opString:
			size += len(*(*string)(v))
		case opArray:
			size += o.elem.heapSizes(v, o.n, depth)
		case opSlice:
			s := (*slice)(v)
			size += s.cap*int(o.elem.size) + o.elem.heapSizes(s.data, s.len, depth)
		case opPointer:
			if target := *(*unsafe.Pointer)(v); target != nil {
				size += int(o.elem.size) + o.elem.heapSize(target, deeper(depth))
			}
		case opMap:
			size += o.mapHeapSize(v, depth)
		case opMarshaled:
			size += len(o.marshal(v))
		}
	}
	return size
}

func (p *program) heapSizes(first unsafe.Pointer, n, depth int) (size int) {
	for i := 0; i < n && len(p.referring) > 0; i++ {
		size += p.heapSize(p.element(first, i), deeper(depth))
	}
	return size
}

package codec

import (
	"bytes"
	"encoding/binary"
	"strings"
	"time"
	"unsafe"

	"github.com/rddbatch/rddbatch/internal/swar"
)

// A key is its fields one after another. Numbers are big-endian, with bits
// flipped so that they compare unsigned, but for 64-bit integers: see appendWord.
// A pointer's target and each element of a slice follow a 1, and a 0 is nil or
// the slice's end. A string ends with 0x00 0x01 and has 0x00 0xff for each zero
// byte, unless it is last in the key and so can run to the end.
const (
	endOfString = 0x01
	escapedZero = 0xff
)

func (p *program) appendKey(dst []byte, base unsafe.Pointer, last bool, depth int) []byte {
	for i := range p.ops {
		o := &p.ops[i]
		v, last := unsafe.Add(base, o.offset), last && i == len(p.ops)-1
		switch o.kind {
		case opCopy, opBool:
			dst = append(dst, memory(v, o.n)...)
		case opInt:
			if o.n == 8 {
				dst = appendWord(dst, *(*uint64)(v), uint64(*(*int64)(v)>>63))
			} else {
				dst = appendBigEndian(dst, loadUint(v, o.n)^signBit(o.n), o.n)
			}
		case opUint:
			if o.n == 8 {
				dst = appendWord(dst, *(*uint64)(v), 0)
			} else {
				dst = appendBigEndian(dst, loadUint(v, o.n), o.n)
			}
		case opFloat:
			dst = appendBigEndian(dst, orderFloat(v, o.n), o.n)
		case opString, opBytes: // A slice begins as a string does.
			s, at := *(*string)(v), len(dst)
			if isShort(s) && at+shortBytes+2 <= cap(dst) {
				text := loadShort(s)
				dst = dst[:at+len(s)]
				if text.store(&dst[at], len(s)); last {
					return dst
				}
				if !text.hasZero() {
					dst = append(dst, 0, endOfString)
					continue
				}
			}
			if last {
				return append(dst[:at], s...)
			}
			dst = appendEscaped(dst[:at], s)
		case opTime:
			dst = appendTimeKey(dst, (*time.Time)(v))
		case opArray:
			for j := range o.n {
				dst = o.elem.appendKey(dst, o.elem.element(v, j), last && j == o.n-1, depth)
			}
		case opSlice:
			s := (*slice)(v)
			for j := range s.len {
				dst = o.elem.appendKey(append(dst, 1), o.elem.element(s.data, j), false, deeper(depth))
			}
			dst = append(dst, 0)
		case opPointer:
			if target := *(*unsafe.Pointer)(v); target == nil {
				dst = append(dst, 0)
			} else {
				dst = o.elem.appendKey(append(dst, 1), target, last, deeper(depth))
			}
		}
	}
	return dst
}

func (p *program) appendKeys(dst []byte, bounds []uint32, first unsafe.Pointer, n int) ([]byte, []uint32) {
	bounds, own := moreBounds(bounds, n)
	if p.word {
		for i, x := range unsafe.Slice((*int64)(first), n) {
			start := len(dst)
			dst = appendWord(dst, uint64(x), uint64(x>>63))
			own[i] = [2]uint32{uint32(start), uint32(len(dst))}
		}
		return dst, bounds
	}
	if len(p.ops) == 1 && p.ops[0].kind == opInt && p.ops[0].n < 8 {
		size, offset := p.ops[0].n, p.ops[0].offset
		for i := range n {
			start, x := len(dst), loadUint(unsafe.Add(p.element(first, i), offset), size)^signBit(size)
			dst = binary.BigEndian.AppendUint64(dst, x<<((64-8*size)&63))[:start+size]
			own[i] = [2]uint32{uint32(start), uint32(len(dst))}
		}
		return dst, bounds
	}
	for i := range n {
		start := len(dst)
		dst = p.appendKey(dst, p.element(first, i), true, 0)
		own[i] = [2]uint32{uint32(start), uint32(len(dst))}
	}
	return dst, bounds
}

func appendEscaped(dst []byte, s string) []byte {
	for {
		zero := strings.IndexByte(s, 0)
		if zero < 0 {
			return append(append(dst, s...), 0, endOfString)
		}
		dst = append(append(dst, s[:zero]...), 0, escapedZero)
		s = s[zero+1:]
	}
}

func (p *program) decodeKey(src []byte, base unsafe.Pointer, a *Arena, last bool, depth int) []byte {
	var x uint64
	var text []byte
	for i := range p.ops {
		o := &p.ops[i]
		v, last := unsafe.Add(base, o.offset), last && i == len(p.ops)-1
		switch o.kind {
		case opCopy:
			src = decodeCopy(src, v, o.n)
		case opBool:
			*(*bool)(v), src = src[0] != 0, src[1:]
		case opInt, opUint:
			if o.n == 8 {
				*(*uint64)(v), src = word(src)
				continue
			}
			if x, src = bigEndian(src, o.n); o.kind == opInt {
				x ^= signBit(o.n)
			}
			store(v, o.n, x)
		case opFloat:
			x, src = bigEndian(src, o.n)
			store(v, o.n, unorderFloat(x, o.n))
		case opString:
			text, src = decodeText(src, a, last)
			*(*string)(v) = asString(text)
		case opBytes:
			if text, src = decodeText(src, a, last); len(text) == 0 {
				text = nil
			}
			*(*[]byte)(v) = text
		case opTime:
			src = decodeTimeKey(src, (*time.Time)(v))
		case opArray:
			for j := range o.n {
				src = o.elem.decodeKey(src, o.elem.element(v, j), a, last && j == o.n-1, depth)
			}
		case opSlice:
			src = o.decodeKeySlice(src, v, a, depth)
		case opPointer:
			var target unsafe.Pointer
			if target, src = o.decodePointer(src, v, a); target != nil {
				src = o.elem.decodeKey(src, target, a, last, deeper(depth))
			}
		}
	}
	return src
}

// decodeText returns a copy of the string or []byte at the start of src.
func decodeText(src []byte, a *Arena, last bool) (text, rest []byte) {
	if last {
		return a.Clone(src), nil
	}
	if end, ok := shortText(src); ok {
		return a.Clone(src[:end]), src[end+2:]
	}
	end, zeros := 0, 0
	for ; ; end, zeros = end+2, zeros+1 {
		i := bytes.IndexByte(src[end:], 0)
		if i < 0 {
			panic(errCorrupt)
		}
		if end += i; src[end+1] != escapedZero {
			break
		}
	}
	text = a.bytes(end - zeros)
	from, to := src[:end], text
	for range zeros {
		n := copy(to, from[:bytes.IndexByte(from, 0)+1])
		from, to = from[n+1:], to[n:]
	}
	copy(to, from)
	return text, src[end+2:]
}

// shortText finds the end of a text that has no zeros and fits two words, without a call.
func shortText(src []byte) (end int, ok bool) {
	if cap(src) < shortBytes {
		return 0, false
	}
	words := (*[shortBytes]byte)(src[:shortBytes])
	if end = swar.Before(swar.Zeros(binary.LittleEndian.Uint64(words[:]))); end == 8 {
		end += swar.Before(swar.Zeros(binary.LittleEndian.Uint64(words[8:])))
	}
	return end, end < shortBytes && end+1 < len(src) && src[end+1] == endOfString
}

// decodeKeySlice doubles the slice as it goes, since its length is not recorded.
func (o *op) decodeKeySlice(src []byte, v unsafe.Pointer, a *Arena, depth int) []byte {
	s := (*slice)(v)
	*s = slice{}
	for ; src[0] != 0; s.len++ {
		if s.len == s.cap {
			o.grow(s, a)
		}
		src = o.elem.decodeKey(src[1:], o.elem.element(s.data, s.len), a, false, deeper(depth))
	}
	s.cap = s.len
	return src[1:]
}

func (o *op) grow(s *slice, a *Arena) {
	old := *s
	if o.elem.flat {
		a.newSlice(o, unsafe.Pointer(s), max(2, 2*old.len))
		size := old.len * int(o.elem.size)
		copy(memory(s.data, size), memory(old.data, size))
		s.len = old.len
		return
	}
	valueAt(o.typ, unsafe.Pointer(s)).Grow(max(2, old.len))
	a.allocated += int64(s.cap-old.cap) * int64(o.elem.size)
}

package codec

import (
	"reflect"
	"unsafe"
)

// detachedDepth bounds the work on slices that hold themselves.
const detachedDepth = 4

// Detach gives *v copies of its strings and slices, which may be small parts of larger
// allocations. It leaves times, maps and what pointers lead to alone, since a copy of
// those is not the same.
func (c *ValueCodec[T]) Detach(v *T, a *Arena) { c.program.detach(unsafe.Pointer(v), a, 0) }

func (p *program) detach(base unsafe.Pointer, a *Arena, depth int) {
	for i := range p.referring {
		o := &p.referring[i]
		v := unsafe.Add(base, o.offset)
		switch o.kind {
		case opString:
			s := (*string)(v)
			*s = a.String(unsafe.Slice(unsafe.StringData(*s), len(*s)))
		case opArray:
			o.elem.detachEach(v, o.n, a, depth)
		case opSlice:
			if s := (*slice)(v); s.cap > 0 && depth < detachedDepth {
				o.cloneSlice(s, a)
				o.elem.detachEach(s.data, s.len, a, depth+1)
			}
		}
	}
}

func (p *program) detachEach(first unsafe.Pointer, n int, a *Arena, depth int) {
	for i := 0; i < n && len(p.referring) > 0; i++ {
		p.detach(p.element(first, i), a, depth)
	}
}

func (o *op) cloneSlice(s *slice, a *Arena) {
	old := *s
	a.newSlice(o, unsafe.Pointer(s), old.len)
	reflect.Copy(valueAt(o.typ, unsafe.Pointer(s)), reflect.SliceAt(o.elem.typ, old.data, old.len))
}

package codec

import (
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/rddbatch/rddbatch/internal/stride"
)

// Chunks are small because one value that is kept holds its whole chunk.
const (
	chunkSize    = 4096
	largestCarve = chunkSize / 8
)

// An Arena is where decoding gets memory. Strings and other pointer-free data
// are carved from shared chunks on the Go heap, which are never reused, so
// decoded values may be kept for ever. The zero value is ready, and is for one
// goroutine at a time.
type Arena struct {
	stride.Texts

	chunk     *[chunkSize / 8]uint64
	used      uintptr
	allocated int64
	zones     zones

	places, bounds []uint32 // kept from batch to batch
}

// Allocated returns how many bytes decoding has put on the heap so far.
func (a *Arena) Allocated() int64 { return a.allocated + a.Texts.Allocated() }

// nothing is what empty slices that are not nil point to.
var nothing uint64

// carve returns zeroed memory in which no pointer may be stored.
func (a *Arena) carve(size, align uintptr) unsafe.Pointer {
	if size == 0 {
		return unsafe.Pointer(&nothing)
	}
	a.allocated += int64(size)
	if size > largestCarve {
		return unsafe.Pointer(unsafe.SliceData(make([]uint64, (size+7)/8)))
	}
	start := (a.used + align - 1) &^ (align - 1)
	if a.chunk == nil || start+size > chunkSize {
		a.chunk, start = new([chunkSize / 8]uint64), 0
	}
	a.used = start + size
	return unsafe.Add(unsafe.Pointer(a.chunk), start)
}

func (a *Arena) bytes(n int) []byte { return memory(a.carve(uintptr(n), 1), n) }

// newValue returns a zero value of the program's type.
func (a *Arena) newValue(p *program) unsafe.Pointer {
	if p.flat {
		return a.carve(p.size, p.align)
	}
	a.allocated += int64(p.size)
	return reflect.New(p.typ).UnsafePointer()
}

// newSlice sets the slice at v to n zero elements, with no room for more.
func (a *Arena) newSlice(o *op, v unsafe.Pointer, n int) {
	overflow, size := bits.Mul(uint(n), uint(o.elem.size))
	if overflow != 0 || size > math.MaxInt {
		panic(errCorrupt)
	}
	s := (*slice)(v)
	switch {
	case o.elem.flat || n == 0:
		*s = slice{a.carve(uintptr(size), o.elem.align), n, n}
		return
	case o.elem.typ.Kind() == reflect.String:
		*(*[]string)(v) = make([]string, n)
	default:
		*s = slice{}
		valueAt(o.typ, v).Grow(n)
		s.len, s.cap = n, n
	}
	a.allocated += int64(size)
}

// slice is the layout of every slice.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

func memory(v unsafe.Pointer, n int) []byte { return unsafe.Slice((*byte)(v), n) }

// asString takes over b, which must not change afterwards.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// valueAt returns a value that can be read and set, even in an unexported field.
func valueAt(t reflect.Type, v unsafe.Pointer) reflect.Value { return reflect.NewAt(t, v).Elem() }

package stride

import (
	"context"
	"unsafe"
)

const (
	// Chunks are small because a text that is kept holds its whole chunk.
	chunkBytes    = 1 << 10
	largestShared = chunkBytes / 4

	// movedBytes are copied for any text up to so long, which spares a call and a branch.
	movedBytes = 32
)

// Texts copies texts to the Go heap, where short ones share chunks that are never
// reused. The zero value is ready, and is for one goroutine at a time.
type Texts struct {
	chunk     *[chunkBytes]byte
	free      int // bytes at its end
	allocated int64
}

// Allocated returns how many bytes have been put on the heap so far.
func (t *Texts) Allocated() int64 { return t.allocated }

// Clone returns a copy of b. The copy is never nil, and has no room for more.
func (t *Texts) Clone(b []byte) []byte {
	if len(b) == 0 || len(b) > largestShared {
		t.allocated += int64(len(b))
		return append(make([]byte, 0, len(b)), b...)
	}
	if max(len(b), movedBytes) > t.free {
		t.renew()
	}
	to := t.chunk[chunkBytes-t.free:]
	if t.free -= len(b); len(b) <= movedBytes && cap(b) >= movedBytes {
		move((*[movedBytes]byte)(to), (*[movedBytes]byte)(b[:movedBytes]))
	} else {
		copy(to, b)
	}
	return to[:len(b):len(b)]
}

// String returns a copy of b.
func (t *Texts) String(b []byte) string {
	b = t.Clone(b)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Fill sets a run of strings to copies of the parts of data that have a start and an
// end in bounds. It may read past those, up to the capacity of data.
func (t *Texts) Fill(strings Run, data []byte, bounds []uint32) {
	data = data[:cap(data)]
	for i, n := 0, len(bounds)/2; i < n; i++ {
		if i += t.fillShort(strings.From(i), data, bounds[2*i:]); i < n {
			*At[string](strings, i) = t.String(data[bounds[2*i]:bounds[2*i+1]])
		}
	}
}

// fillShort is Fill for as long as that needs no call.
func (t *Texts) fillShort(strings Run, data []byte, bounds []uint32) (done int) {
	chunk, used := unsafe.Pointer(t.chunk), uint32(chunkBytes-t.free)
	for _, text := range unsafe.Slice((*[2]uint32)(unsafe.Pointer(&bounds[0])), len(bounds)/2) {
		start, length := uint(text[0]), text[1]-text[0]
		if length > movedBytes || used > chunkBytes-movedBytes || start+movedBytes > uint(len(data)) {
			break
		}
		to := unsafe.Add(chunk, used)
		move((*[movedBytes]byte)(to), (*[movedBytes]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), start)))
		*At[string](strings, done) = unsafe.String((*byte)(to), length)
		used, done = used+length, done+1
	}
	t.free = chunkBytes - int(used)
	return done
}

// move goes by halves, since the compiler would make a call of the whole.
func move(to, from *[movedBytes]byte) {
	const half = movedBytes / 2
	*(*[half]byte)(to[:half]), *(*[half]byte)(to[half:]) = [half]byte(from[:half]), [half]byte(from[half:])
}

func (t *Texts) renew() {
	chunk := new([chunkBytes]byte)
	chunk[0] = 1 // a nil check reads, and a fresh page that is read first faults twice
	t.chunk, t.free, t.allocated = chunk, chunkBytes, t.allocated+chunkBytes
}

type textsKey struct{}

// WithTexts returns a context whose readers make their strings with t, so that its
// owner learns how much the strings that it keeps may hold on to.
func WithTexts(ctx context.Context, t *Texts) context.Context {
	return context.WithValue(ctx, textsKey{}, t)
}

// TextsOf returns what [WithTexts] has put in ctx, or else new ones. They are for the
// goroutine of their owner.
func TextsOf(ctx context.Context) *Texts {
	if t, ok := ctx.Value(textsKey{}).(*Texts); ok {
		return t
	}
	return new(Texts)
}

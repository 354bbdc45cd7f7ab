package textual

import (
	"context"
	"sync"

	"github.com/rddbatch/rddbatch/internal/format/tabular"
)

// HeadSize is how much of a file's start settles how it is read.
const HeadSize = 64 << 10

// Heads remembers what the starts of files said, so that each range of a large
// file need not fetch that again. It is safe for concurrent use.
type Heads[T any] struct {
	Encoding Encoding

	// Settle looks at the start of a file, and leaves the input at its first row.
	// What it returns must depend on the file's text alone.
	Settle func(*Input) (T, error)

	mutex sync.Mutex
	known map[fileVersion]head[T]
}

type fileVersion struct {
	url, version string
	size         int64
}

func versionOf(r tabular.Request) fileVersion {
	return fileVersion{r.Store.URL(r.File.Path), r.File.Version, r.File.Size}
}

type head[T any] struct {
	value    T
	seekable bool
}

// Open opens a file at its first row, and expects to read r.Length bytes.
func (h *Heads[T]) Open(ctx context.Context, r tabular.Request) (in *Input, value T, err error) {
	r.Offset = 0
	if in, err = h.Encoding.Open(ctx, r); err != nil {
		return nil, value, err
	}
	if value, err = h.Settle(in); err != nil {
		in.Close()
		return nil, value, err
	}
	if in.Seekable && r.Length < r.File.Size {
		h.remember(r, head[T]{value, true})
	}
	return in, value, nil
}

// Of returns what the start of a file says, and whether ranges after the first
// can be read. If they cannot, the first owns every row.
func (h *Heads[T]) Of(ctx context.Context, r tabular.Request) (value T, seekable bool, err error) {
	h.mutex.Lock()
	known, ok := h.known[versionOf(r)]
	h.mutex.Unlock()
	if ok || !h.Encoding.Seekable(r.File.Path) {
		return known.value, known.seekable, nil
	}
	r.Length = HeadSize
	in, value, err := h.Open(ctx, r)
	if err != nil {
		return value, false, err
	}
	defer in.Close()
	h.remember(r, head[T]{value, in.Seekable})
	return value, in.Seekable, nil
}

func (h *Heads[T]) remember(r tabular.Request, known head[T]) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.known == nil || len(h.known) >= 256 {
		h.known = map[fileVersion]head[T]{}
	}
	h.known[versionOf(r)] = known
}

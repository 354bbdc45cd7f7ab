package compact

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/rddbatch/rddbatch/source"
)

// tinyFile is the size below which asking a store for a file takes longer than
// receiving it.
const tinyFile = 256 << 10

// eachPart calls visit with each part in turn, and a store to read it from. It
// fetches the next few tiny ones meanwhile.
func eachPart(ctx context.Context, store source.Store, parts []part, visit func(source.Store, part) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var buffers [atOnce][]byte
	var coming []chan source.Store
	for i, p := range parts {
		for next := i + len(coming); next < min(i+atOnce, len(parts)); next++ {
			file, buffer, ready := parts[next].File, &buffers[next%atOnce], make(chan source.Store, 1)
			go func() { ready <- fetch(ctx, store, file, buffer) }()
			coming = append(coming, ready)
		}
		if err := visit(<-coming[0], p); err != nil {
			return err
		}
		coming = coming[1:]
	}
	return nil
}

// fetch returns a store that has the file in buffer, if it is tiny. A fault is
// left for whoever then reads the file to meet.
func fetch(ctx context.Context, store source.Store, file source.File, buffer *[]byte) source.Store {
	if file.Size > tinyFile {
		return store
	}
	r, err := store.Open(ctx, file, 0, file.Size)
	if err != nil {
		return store
	}
	defer r.Close()
	*buffer = slices.Grow((*buffer)[:0], int(file.Size))[:file.Size]
	if _, err := io.ReadFull(r, *buffer); err != nil {
		return store
	}
	return fetched{store, bytes.NewReader(*buffer)}
}

// fetched is a store that can open one file only.
type fetched struct {
	source.Store
	contents *bytes.Reader
}

func (f fetched) Open(_ context.Context, _ source.File, offset, length int64) (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(f.contents, offset, length)), nil
}

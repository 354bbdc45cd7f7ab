package compact

import (
	"bytes"
	"context"
	"io"

	"github.com/rddbatch/rddbatch/source"
)

// tinyFile is the size below which asking a store for a file takes longer than
// receiving it.
const tinyFile = 256 << 10

// eachPart calls visit with each part in turn, and a store to read it from. It
// fetches the next few tiny ones meanwhile.
func (m merge) eachPart(ctx context.Context, store source.Store, visit func(source.Store, part) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var coming []chan source.Store
	for i, p := range m.Parts {
		for len(coming) < min(atOnce, len(m.Parts)-i) {
			file, ready := m.Parts[i+len(coming)].File, make(chan source.Store, 1)
			go func() { ready <- fetch(ctx, store, file) }()
			coming = append(coming, ready)
		}
		if err := visit(<-coming[0], p); err != nil {
			return err
		}
		coming = coming[1:]
	}
	return nil
}

// fetch returns a store that has the file in memory, if it is tiny. A fault is
// left for whoever then reads the file to meet.
func fetch(ctx context.Context, store source.Store, file source.File) source.Store {
	if file.Size > tinyFile {
		return store
	}
	r, err := store.Open(ctx, file, 0, file.Size)
	if err != nil {
		return store
	}
	defer r.Close()
	contents := make([]byte, file.Size)
	if _, err := io.ReadFull(r, contents); err != nil {
		return store
	}
	return fetched{store, bytes.NewReader(contents)}
}

// fetched is a store that can open one file only.
type fetched struct {
	source.Store
	contents *bytes.Reader
}

func (f fetched) Open(_ context.Context, _ source.File, offset, length int64) (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(f.contents, offset, length)), nil
}

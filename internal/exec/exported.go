package exec

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/local"
)

// An Exported is an output as one file in the folder that all workers share.
type Exported struct {
	File     source.File
	Manifest shuffle.Manifest
	Digest   uint64
}

// A folder holds exported outputs.
type folder struct {
	stores source.Resolver
	url    string
}

// A scratchStore has cheaper ways with files that never change and need not last.
type scratchStore interface {
	CreateScratch(ctx context.Context, path string) (source.Writer, error)
	OpenScratch(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error)
}

func (f folder) export(ctx context.Context, output *shuffle.Output) (*Exported, error) {
	store, dir, err := f.stores.Resolve(ctx, f.url)
	if err != nil {
		return nil, err
	}
	name, create := path.Join(dir, rand.Text()), store.Create
	switch store := store.(type) {
	case local.Store:
		create = createScratch
	case scratchStore:
		create = store.CreateScratch
	}
	file, err := create(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Abort()
	var e Exported
	digest := xxh3.New()
	w := bufio.NewWriterSize(io.MultiWriter(file, digest), 64<<10)
	if e.Manifest, err = output.Export(w); err != nil {
		return nil, err
	}
	if err := w.Flush(); err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	e.Digest = max(digest.Sum64(), 1)
	if e.File, err = store.Stat(ctx, name); errors.Is(err, fs.ErrNotExist) {
		// Unlike a missing input, this is cured by another attempt.
		return nil, fmt.Errorf("the map output %s was deleted as it was written", store.URL(name))
	}
	return &e, err
}

// The bounds on how much of a run is fetched at a time.
const (
	smallestWindow = 16 << 10
	largestWindow  = 8 << 20
)

// open returns outputs of which ctx's task will read one partition of so many.
func (f folder) open(ctx context.Context, files []*Exported, partitions int) ([]*shuffle.Output, error) {
	store, _, err := f.stores.Resolve(ctx, f.url)
	if err != nil {
		return nil, err
	}
	runs := 1
	for _, e := range files {
		runs += len(e.Manifest.Runs)
	}
	room := min(memory.From(ctx).Share()/8/int64(runs), largestWindow)
	outputs := make([]*shuffle.Output, len(files))
	for i, e := range files {
		// A little more than the average, so that one request mostly gets it all.
		expected := e.File.Size / int64(max(len(e.Manifest.Runs), 1)) / int64(partitions) * 5 / 4
		outputs[i] = shuffle.Import(&rangeReader{
			ctx: ctx, store: store, file: e.File,
			window: min(max(expected, smallestWindow), room), mostWindows: 2 * len(e.Manifest.Runs),
		}, e.Manifest)
	}
	return outputs, nil
}

// A rangeReader reads a file in a few large requests, and keeps nothing open
// between them. A reader moves through the index and the blocks of each run side
// by side, so there is a window for each.
type rangeReader struct {
	ctx         context.Context
	store       source.Store
	file        source.File
	window      int64
	mostWindows int

	mu      sync.Mutex
	windows []window // the one last used comes last
}

type window struct {
	offset int64
	data   []byte
}

func (w window) end() int64 { return w.offset + int64(len(w.data)) }

func (r *rangeReader) ReadAt(p []byte, offset int64) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	end := offset + int64(len(p))
	var w window
	if i := slices.IndexFunc(r.windows, func(w window) bool { return w.offset <= offset && end <= w.end() }); i >= 0 {
		w = r.take(i)
	} else {
		size := min(r.window, r.file.Size-offset)
		if w = (window{offset, r.buffer(offset, size, len(p))}); w.data == nil {
			return r.fetch(p, offset)
		}
		if _, err := r.fetch(w.data, offset); err != nil {
			return 0, err
		}
	}
	r.windows = append(r.windows, w)
	return copy(p, w.data[offset-w.offset:]), nil
}

// buffer returns room for a window at offset, or nil if one would not help. It
// takes the place of the window that the reader has just come to the end of.
func (r *rangeReader) buffer(offset, size int64, wanted int) []byte {
	if size < int64(wanted) {
		return nil
	}
	account := memory.From(r.ctx)
	if i := slices.IndexFunc(r.windows, func(w window) bool { return w.offset <= offset && offset <= w.end() }); i >= 0 {
		account.Free(r.take(i).data)
	} else if len(r.windows) == r.mostWindows {
		account.Free(r.take(0).data)
	}
	return account.TryAlloc(int(size))
}

func (r *rangeReader) take(i int) window {
	w := r.windows[i]
	r.windows = slices.Delete(r.windows, i, i+1)
	return w
}

func (r *rangeReader) fetch(p []byte, offset int64) (int, error) {
	open := r.store.Open
	if store, ok := r.store.(scratchStore); ok {
		open = store.OpenScratch
	}
	body, err := open(r.ctx, r.file, offset, int64(len(p)))
	if err != nil {
		return 0, err
	}
	defer body.Close()
	return io.ReadFull(body, p)
}

// A scratchFile is a local file that need not outlast a power cut, and so does
// not wait for the disk.
type scratchFile struct{ *os.File }

func createScratch(_ context.Context, name string) (source.Writer, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return scratchFile{file}, err
}

func (f scratchFile) Abort() {
	if f.Close() == nil { // it was still open
		_ = os.Remove(f.Name())
	}
}

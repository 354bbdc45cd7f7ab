package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/readahead"
	"github.com/rddbatch/rddbatch/source"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 4 + len(magic) // the footer's length, then the magic

	// tailSize is how much of a file's end the first request takes: nearly any
	// footer, and the whole of a small file.
	tailSize = 256 << 10

	// localTailSize is less, where a second request costs less than memory that is not needed.
	localTailSize = 8 << 10

	maxFooter = 256 << 20
)

// A footer is what the end of a file says. It does not change until it is released.
type footer struct {
	*description
	groups []rowGroup // that have rows
	rows   int64

	tail      []byte // the file's last bytes
	tailStart int64

	firstChunks []chunk // of the first group, which in a small file is mostly the only one
	rest        []byte  // the description, encoded
	lent        bool    // whether it is from smallFooters
}

// smallFooters are those of files that are read whole. Where such files are thousands,
// they would otherwise be most of the garbage.
var smallFooters = sync.Pool{New: func() any { return &footer{lent: true} }}

// release ends the use of a footer, and of the pages in its tail.
func (f *footer) release() {
	if f.lent {
		smallFooters.Put(f)
	}
}

// A description is a footer but for its rows, so files that were written alike can share one.
type description struct {
	format.FileMetaData
	encoded   []byte
	root      *node
	leaves    int
	signature func() (string, error)
}

// describedBy parses a description, unless it is the last one again.
func (c *footerCache) describedBy(encoded []byte) (d *description, err error) {
	if d = c.last.Load(); d != nil && bytes.Equal(d.encoded, encoded) {
		return d, nil
	}
	d = &description{encoded: bytes.Clone(encoded)}
	if err := decodeThrift(d.encoded, &d.FileMetaData); err != nil {
		return nil, typed.Corruptf("its footer: %v", err)
	}
	if d.root, err = parseSchema(d.Schema); err != nil {
		return nil, err
	}
	d.leaves, d.signature = len(d.root.leaves(nil)), sync.OnceValues(d.sign)
	c.last.Store(d)
	return d, nil
}

func (c *footerCache) read(ctx context.Context, store source.Store, file source.File) (*footer, error) {
	var f *footer
	guess := min(file.Size, tailSize)
	if guess == file.Size {
		f = smallFooters.Get().(*footer)
	} else if f = new(footer); !readahead.IsRemote(store) {
		guess = localTailSize
	}
	f.tail, f.rows = f.tail[:0], 0
	if err := f.growTail(ctx, store, file, guess); err != nil {
		return nil, err
	}
	if bytes.HasSuffix(f.tail, []byte(encryptedMagic)) {
		return nil, errEncrypted
	}
	if len(f.tail) < len(magic)+trailerSize || !bytes.HasSuffix(f.tail, []byte(magic)) {
		return nil, typed.Corruptf("it does not end as a Parquet file does")
	}
	size := int64(binary.LittleEndian.Uint32(f.tail[len(f.tail)-trailerSize:])) + int64(trailerSize)
	if size > min(file.Size, maxFooter) {
		return nil, typed.Corruptf("its footer claims %d bytes", size)
	}
	if err := f.growTail(ctx, store, file, size); err != nil {
		return nil, err
	}
	err := f.cutRowGroups(f.tail[len(f.tail)-int(size) : len(f.tail)-trailerSize])
	if err != nil {
		return nil, typed.Corruptf("its footer: %v", err)
	}
	if f.description, err = c.describedBy(f.rest); err != nil {
		return nil, err
	}
	return f, f.placeGroups(file.Size)
}

var errEncrypted = typed.Refusef("encrypted Parquet is not supported")

func (f *footer) growTail(ctx context.Context, store source.Store, file source.File, size int64) error {
	missing := size - int64(len(f.tail))
	if missing <= 0 {
		return nil
	}
	tail := slices.Grow(f.tail[:0], int(size)+typed.Padding)[:size]
	copy(tail[missing:], f.tail)
	f.tail, f.tailStart = tail, file.Size-size
	return readAt(ctx, store, file, f.tailStart, tail[:missing])
}

func readAt(ctx context.Context, store source.Store, file source.File, offset int64, dst []byte) error {
	r, err := store.Open(ctx, file, offset, int64(len(dst)))
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.ReadFull(r, dst)
	return err
}

// placeGroups checks that every column chunk lies in the file.
func (f *footer) placeGroups(fileSize int64) error {
	groups := f.groups
	f.groups = groups[:0]
	for g, group := range groups {
		if group.rows == 0 {
			continue
		}
		if f.rows+group.rows < f.rows || len(group.chunks) != f.leaves || f.leaves == 0 {
			return typed.Corruptf("row group %d does not match the schema", g)
		}
		first, last := fileSize-1, int64(0)
		for _, chunk := range group.chunks {
			switch {
			case chunk.encrypted:
				return errEncrypted
			case len(chunk.otherFile) > 0:
				return typed.Refusef("it only summarises other files, such as %q; read those", chunk.otherFile)
			case chunk.entries < group.rows:
				return typed.Corruptf("row group %d has fewer values than rows", g)
			case chunk.start < 0 || chunk.size <= 0 || chunk.size > fileSize-chunk.start:
				return typed.Corruptf("row group %d lies outside the file", g)
			}
			first, last = min(first, chunk.start), max(last, chunk.start+chunk.size)
		}
		group.firstRow, group.start, group.size = f.rows, first, last-first
		f.groups, f.rows = append(f.groups, group), f.rows+group.rows
	}
	return nil
}

// A footerCache spares each range of a file the wait for its footer.
type footerCache struct {
	mu     sync.Mutex
	recent []*cachedFooter // oldest first
	last   atomic.Pointer[description]
}

type cachedFooter struct {
	url, version string

	mu     sync.Mutex // held while it is read, so that the other ranges wait
	footer *footer
}

// get returns a footer that the caller must release.
func (c *footerCache) get(ctx context.Context, store source.Store, file source.File) (*footer, error) {
	entry := new(cachedFooter)
	if file.Size > tailSize && file.Version != "" {
		entry = c.entry(store.URL(file.Path), file.Version)
	}
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.footer == nil {
		footer, err := c.read(ctx, store, file)
		if err != nil {
			return nil, typed.InFile(store, file, err)
		}
		entry.footer = footer
	}
	return entry.footer, nil
}

func (c *footerCache) entry(url, version string) *cachedFooter {
	const kept = 4
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.recent, func(e *cachedFooter) bool { return e.url == url && e.version == version }); i >= 0 {
		return c.recent[i]
	}
	if len(c.recent) == kept {
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	c.recent = append(c.recent, &cachedFooter{url: url, version: version})
	return c.recent[len(c.recent)-1]
}

package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/source"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 4 + len(magic) // the footer's length, then the magic

	// tailSize is how much of a file's end the first request takes: nearly any
	// footer, and the whole of a small file.
	tailSize  = 256 << 10
	maxFooter = 256 << 20
)

// A footer is what the end of a file says. It does not change once it is read.
type footer struct {
	format.FileMetaData
	root   *node
	groups []rowGroup

	tail      []byte // the file's last bytes
	tailStart int64
}

type rowGroup struct {
	*format.RowGroup
	firstRow int64
	middle   int64 // an offset in the file
}

func readFooter(ctx context.Context, store source.Store, file source.File) (*footer, error) {
	f := &footer{tailStart: file.Size}
	if err := f.growTail(ctx, store, file, min(file.Size, tailSize)); err != nil {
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
	_, err := newThriftDecoder().decode(f.tail[len(f.tail)-int(size):len(f.tail)-trailerSize], &f.FileMetaData)
	if err != nil {
		return nil, typed.Corruptf("its footer: %v", err)
	}
	if f.root, err = parseSchema(f.Schema); err != nil {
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
	tail := make([]byte, size, size+typed.Padding)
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
	leaves, rows := len(f.root.leaves(nil)), int64(0)
	for g := range f.RowGroups {
		group := &f.RowGroups[g]
		if group.NumRows == 0 {
			continue
		}
		if rows+group.NumRows < rows || len(group.Columns) != leaves || leaves == 0 {
			return typed.Corruptf("row group %d does not match the schema", g)
		}
		first, last := fileSize-1, int64(0)
		for c := range group.Columns {
			chunk := &group.Columns[c]
			start, size := chunkStart(&chunk.MetaData), chunk.MetaData.TotalCompressedSize
			switch {
			case chunk.CryptoMetadata.Value != nil:
				return errEncrypted
			case chunk.FilePath != "":
				return typed.Refusef("it only summarises other files, such as %q; read those", chunk.FilePath)
			case chunk.MetaData.NumValues < group.NumRows:
				return typed.Corruptf("row group %d has fewer values than rows", g)
			case start < 0 || size <= 0 || size > fileSize-start:
				return typed.Corruptf("row group %d lies outside the file", g)
			}
			first, last = min(first, start), max(last, start+size)
		}
		f.groups = append(f.groups, rowGroup{group, rows, (first + last) / 2})
		rows += group.NumRows
	}
	f.NumRows = rows // some writers leave it at 0
	return nil
}

func chunkStart(chunk *format.ColumnMetaData) int64 {
	// Some writers give 0 for a dictionary that they do not have.
	if at := chunk.DictionaryPageOffset; at > 0 && at < chunk.DataPageOffset {
		return at
	}
	return chunk.DataPageOffset
}

// A footerCache spares each range of a file the wait for its footer.
type footerCache struct {
	mu     sync.Mutex
	recent []*cachedFooter // oldest first
}

type cachedFooter struct {
	url, version string

	mu     sync.Mutex // held while it is read, so that the other ranges wait
	footer *footer
}

func (c *footerCache) get(ctx context.Context, store source.Store, file source.File) (*footer, error) {
	entry := new(cachedFooter)
	if file.Size > tailSize && file.Version != "" {
		entry = c.entry(store.URL(file.Path), file.Version)
	}
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.footer == nil {
		footer, err := readFooter(ctx, store, file)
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

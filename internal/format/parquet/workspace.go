package parquet

import (
	"bytes"
	"hash/crc32"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// A workspace is what the columns of one writer share. It is pooled, as a
// partitioned output is thousands of short files.
type workspace struct {
	codec     format.CompressionCodec
	checkText bool
	pages     arena
	chunks    []*chunkWriter // of the leaves, in order, as those of the next file are likely to be alike

	seen         sketch
	picks        []int32
	ones, rising []uint32
	words        []uint64
	bounds       [][2]uint32
	text         []byte
	body, packed []byte
	header       bytes.Buffer
	encoder      *thrift.Encoder // to header
}

var workspaces = sync.Pool{New: func() any {
	w := new(workspace)
	w.encoder = thrift.NewEncoder(compactProtocol.NewWriter(&w.header))
	return w
}}

func newWorkspace(account *memory.Account, codec format.CompressionCodec) *workspace {
	w := workspaces.Get().(*workspace)
	w.codec, w.checkText, w.pages = codec, false, arena{account: account}
	return w
}

// chunk returns a writer for leaf i, which must come after leaf i-1.
func (w *workspace) chunk(i int) *chunkWriter {
	if i == len(w.chunks) {
		w.chunks = append(w.chunks, &chunkWriter{shared: w})
	}
	return w.chunks[i]
}

func (w *workspace) release() {
	w.pages.free()
	workspaces.Put(w)
}

// present sets the levels of a top-level column, and returns the places of those of its
// values that are not null.
func (w *workspace) present(defs []int32, nulls []bool) []int32 {
	n := len(nulls)
	for len(w.ones) < n {
		w.ones, w.rising = append(w.ones, 1), append(w.rising, uint32(len(w.rising)))
	}
	simd.ZeroWhere(simd.View[uint32](defs), w.ones[:n], nulls)
	w.picks = extend(w.picks[:0], n)
	return w.picks[:simd.Keep(simd.View[uint32](w.picks), w.rising[:n], defs, simd.Bits{1 << 1}, 2)]
}

// keep completes the header of a compressed page, and returns a lasting copy of both.
func (w *workspace) keep(header *format.PageHeader, packed []byte) ([]byte, error) {
	header.CompressedPageSize, header.CRC = int32(len(packed)), int32(crc32.ChecksumIEEE(packed))
	w.header.Reset()
	if err := w.encoder.Encode(header); err != nil {
		return nil, err
	}
	page := w.pages.take(w.header.Len() + len(packed))
	copy(page[copy(page, w.header.Bytes()):], packed)
	return page, nil
}

// An arena hands out parts of blocks, which grow with it.
type arena struct {
	account *memory.Account
	blocks  [][]byte
	rest    []byte
	size    int64 // handed out
}

func (a *arena) take(n int) []byte {
	if n > len(a.rest) {
		a.rest = a.account.Alloc(max(n, min(int(a.size)/4, memory.HugePage)))
		a.blocks, a.rest = append(a.blocks, a.rest), a.rest[:cap(a.rest)]
	}
	part := a.rest[:n]
	a.rest, a.size = a.rest[n:], a.size+int64(n)
	return part
}

func (a *arena) free() {
	for _, block := range a.blocks {
		a.account.Free(block)
	}
	*a = arena{account: a.account}
}

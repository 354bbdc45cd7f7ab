package avro

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/syncmark"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/source"
)

const (
	magic    = "Obj\x01"
	syncSize = 16

	schemaKey, codecKey = "avro.schema", "avro.codec"

	maxHeader = 64 << 20
	maxBlock  = 1 << 30
)

// A blockReader goes through the blocks that a byte range owns.
type blockReader struct {
	store source.Store
	file  source.File

	metadata map[string][]byte
	sync     [syncSize]byte

	stored  *compress.Range
	in      *bufio.Reader
	at, end int64
	err     error

	// Of the current block.
	start, rows int64
	packed      []byte
	buffer      typed.Buffer
	inflater    inflater
}

func openBlocks(ctx context.Context, store source.Store, file source.File, offset, length int64) (*blockReader, error) {
	account := memory.From(ctx)
	b := &blockReader{store: store, file: file, in: bufio.NewReaderSize(nil, 16<<10), end: offset + min(length, file.Size-offset)}
	b.buffer.Account, b.inflater.buffer.Account = account, account
	if offset == 0 {
		b.open(ctx, 0, length)
	} else {
		b.open(ctx, 0, 0)
	}
	if b.readHeader(); b.err == nil && b.at-syncSize < offset {
		b.open(ctx, offset, length)
		b.skipPastSync()
	}
	if b.err != nil {
		b.close()
		return nil, typed.InFile(store, file, b.err)
	}
	return b, nil
}

func (b *blockReader) open(ctx context.Context, offset, length int64) {
	if b.stored != nil {
		b.stored.Close()
	}
	b.stored, b.at = compress.OpenStored(ctx, b.store, b.file, offset, length), offset
	b.in.Reset(b.stored)
}

func (b *blockReader) close() {
	b.stored.Close()
	b.buffer.Free()
	b.inflater.buffer.Free()
}

func (b *blockReader) schema() []byte { return b.metadata[schemaKey] }

func (b *blockReader) readHeader() {
	var first [len(magic)]byte
	if b.fill(first[:]); b.err == nil && string(first[:]) != magic {
		b.err = typed.Corruptf("it does not start as an Avro file does")
	}
	b.metadata = map[string][]byte{}
	for n := b.long(); n != 0; n = b.long() {
		if n < 0 {
			n = -n
			b.long() // the size in bytes
		}
		for ; n > 0 && b.err == nil; n-- {
			key := b.headerBytes()
			b.metadata[string(key)] = b.headerBytes()
		}
	}
	b.fill(b.sync[:])
}

func (b *blockReader) headerBytes() []byte {
	value := make([]byte, b.length(maxHeader-b.at))
	b.fill(value)
	return value
}

// skipPastSync moves past the first sync marker, or else past the range.
func (b *blockReader) skipPastSync() {
	skipped, found, err := syncmark.Seek(b.in, b.sync[:], b.end-b.at, b.file.Size-b.at)
	if b.at, b.err = b.at+skipped, err; found {
		b.skipBuffered(syncSize)
	} else {
		b.at = b.file.Size
	}
}

func (b *blockReader) skipBuffered(n int) {
	skipped, _ := b.in.Discard(n)
	b.at += int64(skipped)
}

// next reads a block. If it reports false, err says whether that was the end.
func (b *blockReader) next() bool {
	if b.at-syncSize >= b.end || b.at >= b.file.Size {
		return false
	}
	b.start, b.rows = b.at, b.long()
	block := b.buffer.Sized(b.length(maxBlock) + syncSize)
	b.packed = block[:len(block)-syncSize]
	if b.fill(block); b.err == nil && (b.rows < 0 || b.rows > maxBlock || !bytes.HasSuffix(block, b.sync[:])) {
		b.err = typed.Corruptf("it does not end with the file's sync marker")
	}
	if b.err != nil {
		b.err = b.inBlock(b.err)
	}
	return b.err == nil
}

// records returns the current block, decompressed.
func (b *blockReader) records() ([]byte, error) {
	data, err := b.inflater.inflate(string(b.metadata[codecKey]), b.packed)
	if err == nil && b.rows > int64(len(data))+maxFreeValues {
		err = typed.Corruptf("it claims %d records", b.rows)
	}
	if err != nil {
		return nil, b.inBlock(err)
	}
	return data, nil
}

func (b *blockReader) inBlock(err error) error {
	return typed.InFile(b.store, b.file, fmt.Errorf("the block at byte %d: %w", b.start, err))
}

var errCut = typed.Corruptf("the file ends too soon")

func (b *blockReader) fill(dst []byte) {
	if b.err != nil {
		return
	}
	if int64(len(dst)) > b.file.Size-b.at {
		b.err = errCut
		return
	}
	b.at += int64(len(dst))
	_, b.err = io.ReadFull(b.in, dst)
}

// long returns 0 once there is an error.
func (b *blockReader) long() int64 {
	if b.err != nil {
		return 0
	}
	window, err := b.in.Peek(binary.MaxVarintLen64)
	value, n := binary.Varint(window)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		b.err = err
	case n <= 0:
		b.err = errCut
	default:
		b.skipBuffered(n)
		return value
	}
	return 0
}

// length reads the length of what follows.
func (b *blockReader) length(limit int64) int {
	switch n := b.long(); {
	case b.err != nil:
	case n > b.file.Size-b.at:
		b.err = errCut
	case n < 0 || n > limit:
		b.err = typed.Corruptf("it claims a length of %d bytes", n)
	default:
		return int(n)
	}
	return 0
}

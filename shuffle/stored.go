package shuffle

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

// A stored run is the blocks of each bucket in turn, then an index. Numbers are
// little-endian, and a checksum is the CRC-32C of the rest of its block or entry.
//
//	block: checksum (4), packed size (4), plain size (4), one S2 block
//	entry: checksum (4), offset of the first block (8), of the end (8), bytes (8), records (8)
const (
	blockHeader = 12
	blockSize   = 64 << 10
	entrySize   = 36
)

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errChecksum = errors.New("spilled data is corrupt: its checksum does not match")
)

func sealChecksum(data []byte) {
	binary.LittleEndian.PutUint32(data, crc32.Checksum(data[4:], castagnoli))
}

func checksumHolds(data []byte) bool {
	return binary.LittleEndian.Uint32(data) == crc32.Checksum(data[4:], castagnoli)
}

// blockBuffers is the scratch memory for writing or reading blocks.
type blockBuffers struct {
	plain, packed []byte
}

var (
	largestBlock = blockHeader + s2.MaxEncodedLen(blockSize)
	scratchPool  = sync.Pool{New: func() any {
		return &blockBuffers{make([]byte, blockSize), make([]byte, 5*largestBlock)}
	}}
)

// store writes the buckets as a stored run, and returns its size.
func (b *buckets) store(w io.Writer) (size int64, err error) {
	scratch := scratchPool.Get().(*blockBuffers)
	defer scratchPool.Put(scratch)
	pending := scratch.packed[:0]
	index := make([]byte, 0, len(b.chains)*entrySize)
	for _, c := range b.chains {
		start, at := size, chainPosition{chunk: c.first}
		for left := c.bytes; left > 0; left -= blockSize {
			if cap(pending)-len(pending) < largestBlock {
				if _, err := w.Write(pending); err != nil {
					return 0, err
				}
				pending = pending[:0]
			}
			plain := scratch.plain[:min(left, blockSize)]
			b.read(&at, plain)
			block := packBlock(pending[len(pending):cap(pending)], plain)
			pending = pending[:len(pending)+len(block)]
			size += int64(len(block))
		}
		index = indexEntry{start, size, c.extent}.append(index)
	}
	_, err = w.Write(slices.Concat(pending, index))
	return size + int64(len(index)), err
}

func packBlock(dst, plain []byte) []byte {
	packed := s2.Encode(dst[blockHeader:], plain)
	block := dst[:blockHeader+len(packed)]
	binary.LittleEndian.PutUint32(block[4:], uint32(len(packed)))
	binary.LittleEndian.PutUint32(block[8:], uint32(len(plain)))
	sealChecksum(block)
	return block
}

// An indexEntry says where the blocks of a bucket lie in a stored run.
type indexEntry struct {
	start, end int64
	extent
}

func (e indexEntry) append(index []byte) []byte {
	index = append(index, 0, 0, 0, 0)
	for _, n := range [...]int64{e.start, e.end, e.bytes, e.records} {
		index = binary.LittleEndian.AppendUint64(index, uint64(n))
	}
	sealChecksum(index[len(index)-entrySize:])
	return index
}

func parseIndexEntry(data []byte) (indexEntry, error) {
	if !checksumHolds(data[:entrySize]) {
		return indexEntry{}, errChecksum
	}
	number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(data[4+8*i:])) }
	return indexEntry{number(0), number(1), extent{number(2), number(3)}}, nil
}

// readBlocks unpacks as many whole blocks from the start of blocks as one read
// gives and dst holds, and moves blocks past them. The first skip bytes, which
// are fewer than a block, are left out. dst must hold a block, or all that is left.
func readBlocks(file io.ReaderAt, blocks *indexEntry, skip int, dst []byte) (n int, err error) {
	scratch := scratchPool.Get().(*blockBuffers)
	defer scratchPool.Put(scratch)
	packed := scratch.packed[:min(blocks.end-blocks.start, int64(min(len(scratch.packed), max(len(dst), largestBlock))))]
	if read, err := file.ReadAt(packed, blocks.start); read < len(packed) {
		return 0, fmt.Errorf("reading spilled data: %w", err)
	}
	for len(packed) >= blockHeader {
		size := blockHeader + int(binary.LittleEndian.Uint32(packed[4:]))
		plainSize := int(binary.LittleEndian.Uint32(packed[8:]))
		if size > len(packed) || plainSize-skip > len(dst)-n {
			break
		}
		if !checksumHolds(packed[:size]) {
			return 0, errChecksum
		}
		into := dst[n:]
		if skip > 0 {
			into = scratch.plain
		}
		plain, err := s2.Decode(into[:plainSize:plainSize], packed[blockHeader:size])
		if err != nil {
			return 0, fmt.Errorf("spilled data is corrupt: %w", err)
		}
		if skip > 0 {
			copy(dst, plain[skip:])
		}
		n += plainSize - skip
		packed, skip = packed[size:], 0
		blocks.start += int64(size)
	}
	if n == 0 {
		return 0, errChecksum // the first block's sizes are impossible
	}
	return n, nil
}

// skipBlock moves blocks past one block without unpacking it. A wrong size here
// fails the checksum of what is read next.
func skipBlock(file io.ReaderAt, blocks *indexEntry) error {
	var header [blockHeader]byte
	if read, err := file.ReadAt(header[:], blocks.start); read < len(header) {
		return fmt.Errorf("reading spilled data: %w", err)
	}
	blocks.start += blockHeader + int64(binary.LittleEndian.Uint32(header[4:]))
	if blocks.start > blocks.end {
		return errChecksum
	}
	return nil
}

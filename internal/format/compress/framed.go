package compress

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"github.com/rddbatch/rddbatch/internal/format/compress/snappy"
	"github.com/rddbatch/rddbatch/internal/reuse"
)

// Hadoop frames snappy and lz4 alike. A block is its plain size and then chunks,
// each a stored size and raw compressed bytes. Sizes are big-endian 32-bit
// numbers, and there is no checksum.

const (
	// writtenChunk stays well within the 256 KiB buffers that Hadoop reads with.
	writtenChunk = 128 << 10

	// maxChunk bounds the memory that a size in a file can claim.
	maxChunk = 64 << 20

	// maxExpansion is more than either codec can make of one stored byte.
	maxExpansion = 256
)

var errChunkSize = errors.New("a chunk is larger than its block, or than 64 MiB")

type framedDecoder struct {
	// expand decodes a chunk of at most limit plain bytes, reusing dst.
	expand func(dst, chunk []byte, limit int) ([]byte, error)

	input         *bufio.Reader
	lacking       int // plain bytes that the block's later chunks hold
	stored, plain []byte
	unread        []byte
}

func newSnappyDecoder() decoder { return &framedDecoder{expand: expandSnappy} }
func newLZ4Decoder() decoder    { return &framedDecoder{expand: expandLZ4} }

func expandSnappy(dst, chunk []byte, limit int) ([]byte, error) {
	size, _ := s2.DecodedLen(chunk) // a bad one is for Decode to report
	if size > limit {
		return nil, errChunkSize
	}
	dst = reuse.Slice(dst, size)
	return dst, snappy.Decode(dst, chunk)
}

func expandLZ4(dst, chunk []byte, limit int) ([]byte, error) {
	dst = reuse.Slice(dst, limit)
	n, err := lz4.UncompressBlock(chunk, dst)
	return dst[:n], err
}

func (d *framedDecoder) Reset(r *bufio.Reader) error {
	d.input, d.lacking, d.unread = r, 0, nil
	return nil
}

func (d *framedDecoder) Read(p []byte) (n int, err error) {
	for len(d.unread) == 0 {
		if d.lacking == 0 {
			d.lacking, err = d.readSize()
		} else {
			err = noEOF(d.readChunk())
		}
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *framedDecoder) readSize() (int, error) {
	var size [4]byte
	if _, err := io.ReadFull(d.input, size[:]); err != nil {
		return 0, err
	}
	if magic := string(size[:]); magic == "\x04\x22\x4d\x18" || magic == "\xff\x06\x00\x00" {
		return 0, errors.New("it has the framing of the lz4 or snzip command, not Hadoop's")
	}
	return int(binary.BigEndian.Uint32(size[:])), nil
}

func (d *framedDecoder) readChunk() error {
	size, err := d.readSize()
	if err != nil {
		return err
	}
	if size == 0 || size > maxChunk {
		return fmt.Errorf("a chunk claims %d bytes", size)
	}
	d.stored = reuse.Slice(d.stored, size)
	if _, err := io.ReadFull(d.input, d.stored); err != nil {
		return err
	}
	if d.plain, err = d.expand(d.plain, d.stored, min(d.lacking, maxChunk, size*maxExpansion)); err != nil {
		return err
	}
	d.lacking -= len(d.plain)
	d.unread = d.plain
	return nil
}

// A framedEncoder writes blocks of one chunk each.
type framedEncoder struct {
	// shrink encodes plain into dst, which has room for the worst case.
	shrink func(dst, plain []byte) (int, error)

	output       io.Writer
	plain, frame []byte
	wrote        bool
}

func newSnappyEncoder() encoder {
	return newFramedEncoder(s2.MaxEncodedLen(writtenChunk), func(dst, plain []byte) (int, error) {
		return len(s2.EncodeSnappy(dst, plain)), nil
	})
}

func newLZ4Encoder() encoder {
	return newFramedEncoder(lz4.CompressBlockBound(writtenChunk), func(dst, plain []byte) (int, error) {
		return lz4.CompressBlock(plain, dst, nil)
	})
}

func newFramedEncoder(worstCase int, shrink func(dst, plain []byte) (int, error)) encoder {
	return &framedEncoder{shrink: shrink, plain: make([]byte, 0, writtenChunk), frame: make([]byte, 8+worstCase)}
}

func (e *framedEncoder) Reset(w io.Writer) {
	e.output, e.plain, e.wrote = w, e.plain[:0], false
}

func (e *framedEncoder) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		n := min(len(p)-written, writtenChunk-len(e.plain))
		e.plain = append(e.plain, p[written:written+n]...)
		written += n
		if len(e.plain) == writtenChunk {
			err = e.writeBlock()
		}
	}
	return written, err
}

func (e *framedEncoder) writeBlock() error {
	n, err := e.shrink(e.frame[8:], e.plain)
	if err != nil {
		return err
	}
	binary.BigEndian.PutUint32(e.frame, uint32(len(e.plain)))
	binary.BigEndian.PutUint32(e.frame[4:], uint32(n))
	e.plain, e.wrote = e.plain[:0], true
	_, err = e.output.Write(e.frame[:8+n])
	return err
}

func (e *framedEncoder) Close() (err error) {
	switch {
	case len(e.plain) > 0:
		err = e.writeBlock()
	case !e.wrote:
		_, err = e.output.Write(make([]byte, 4)) // Hadoop's empty stream
	}
	return err
}

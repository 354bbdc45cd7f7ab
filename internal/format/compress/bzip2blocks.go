package compress

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/rddbatch/rddbatch/internal/memory"
)

// A bzip2 stream is "BZh" and a digit, blocks, and a trailer. A block or trailer
// starts, at any bit, with a 48-bit mark and a 32-bit checksum. So a block can
// be found, and then decoded as a stream of its own.

const (
	blockMark    = 0x314159265359
	trailerMark  = 0x177245385090
	markBits     = 48
	checksumBits = 32

	// bzip2Margin usually covers the end of a range's last block and the next.
	bzip2Margin = 1 << 20

	// maxStoredBlock is more than 900,000 symbols of the longest code take.
	maxStoredBlock = 4 << 20

	// maxFalseMarks is how often a block may spell a mark by chance.
	maxFalseMarks = 3
)

// A blockReader decodes a bzip2 file from the first block at or after a byte.
type blockReader struct {
	account *memory.Account
	codec   *Codec
	bits    bitWindow
	limit   int64 // the byte from which blocks belong to later ranges

	started bool
	next    int64 // the bit at which the next mark stands
	stream  []byte
	decoder io.ReadCloser
	block   *bufio.Reader

	position, end int64 // as in Range
}

func newBlockReader(account *memory.Account, codec *Codec, stored io.Reader, offset, limit int64) *blockReader {
	return &blockReader{
		account: account, codec: codec, bits: bitWindow{input: stored, start: offset}, limit: limit,
		block: bufio.NewReaderSize(bytes.NewReader(nil), 16), position: offset, end: math.MaxInt64,
	}
}

func (r *blockReader) Read(p []byte) (int, error) {
	for {
		n, err := r.block.Read(p)
		r.position += int64(n)
		if err != io.EOF { //nolint:errorlint // only a bare EOF is the end
			return n, err
		}
		if r.started {
			err = r.openNext()
		} else {
			r.started = true
			err = r.openFirst()
		}
		if r.bits.fault != nil {
			return 0, r.bits.fault
		}
		if err != nil {
			return 0, err
		}
	}
}

func (r *blockReader) Close() error {
	if r.decoder == nil {
		return nil
	}
	return r.decoder.Close()
}

// openFirst finds the range's first block. It passes over a mark whose block
// does not decode: if that is damage and not chance, the range before reports
// it, since that one reads on into the block.
func (r *blockReader) openFirst() error {
	if r.bits.start == 0 {
		if err := r.passHeader(0); err != nil {
			return err
		}
		return r.openNext()
	}
	for from := r.bits.start * 8; ; {
		mark, found := r.bits.findMark(from, min(r.limit*8, from+maxStoredBlock*8))
		if !found {
			return io.EOF
		}
		r.bits.discardBefore(mark)
		if r.next = mark; r.bits.at(mark, markBits) == blockMark && r.openBlock() == nil {
			return nil
		}
		from = mark + 1
	}
}

// openNext moves past any trailers and headers to the next block.
func (r *blockReader) openNext() error {
	for r.bits.at(r.next, markBits) == trailerMark {
		after := (r.next + markBits + checksumBits + 7) &^ 7
		if !r.bits.has(after) {
			return r.corruptAt(r.next, io.ErrUnexpectedEOF)
		}
		if !r.bits.has(after + 8) {
			return io.EOF
		}
		r.bits.discardBefore(after)
		if err := r.passHeader(after); err != nil {
			return err
		}
	}
	return r.openBlock()
}

func (r *blockReader) passHeader(bit int64) error {
	const headerBits, lowest, highest = 32, 0x425a6831, 0x425a6839 // BZh1 to BZh9
	r.next = bit + headerBits
	if header := r.bits.at(bit, headerBits); header < lowest || header > highest || !isMark(r.bits.at(r.next, markBits)) {
		return r.corruptAt(bit, errors.New("no stream starts here"))
	}
	return nil
}

// openBlock starts on the block at r.next. The decoder parses all of a block
// before it gives a byte, so one byte shows that the right end was found.
func (r *blockReader) openBlock() error {
	start := r.next
	r.bits.discardBefore(start)
	end := start + markBits + checksumBits - 1
	for range maxFalseMarks + 1 {
		var found bool
		if end, found = r.bits.findMark(end+1, start+maxStoredBlock*8); !found {
			break
		}
		r.Close()
		r.stream = r.bits.appendAsStream(r.stream[:0], start, end)
		r.decoder = r.codec.newReader(r.account, bytes.NewReader(r.stream))
		r.block.Reset(r.decoder)
		if _, err := r.block.Peek(1); err == nil {
			if r.next = end; start/8 >= r.limit {
				r.end = min(r.end, r.position)
			}
			return nil
		}
	}
	return r.corruptAt(start, errors.New("the block does not decode"))
}

func (r *blockReader) corruptAt(bit int64, cause error) error {
	return fmt.Errorf("at byte %d: %w", bit/8, corrupt(r.codec.Name, cause))
}

func isMark(bits uint64) bool { return bits == blockMark || bits == trailerMark }

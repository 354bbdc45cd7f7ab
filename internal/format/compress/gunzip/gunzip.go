// Package gunzip reads gzip streams (RFC 1952) and the deflate data in them (RFC 1951).
//
// Headers, rare symbols and the last bytes of the input are read here, a few bits at
// a time. All else goes through one loop in assembly, which looks symbols up in
// tables (code.go). Where that loop is not [Available], a library is quicker.
package gunzip

import (
	"errors"
	"hash/crc32"
	"io"
)

const (
	inputSize = 32 << 10
	history   = 32 << 10 // how far back a match may reach

	// outputSize is where decoding pauses. The symbol that passes it, and the
	// vectors that write that one, need less than slack.
	outputSize = history + 128<<10
	slack      = 512
)

var (
	errHeader   = errors.New("a gzip header is missing or damaged")
	errChecksum = errors.New("it fails its checksum")
	errDeflate  = errors.New("a block is invalid")
)

// A Reader decompresses gzip streams that lie end to end.
type Reader struct {
	bitReader
	step  func(*Reader) // what comes next in the stream
	final bool          // whether this block is the stream's last
	left  int           // bytes of a stored block

	checksum, size uint32 // of the stream, up to summed

	// Places in output.
	oldest                     int // that a match may reach
	delivered, summed, written int

	lengths, distances code
	output             [outputSize + slack]byte
}

// Reset starts to read from source. It must come before the first Read.
func (r *Reader) Reset(source io.Reader) {
	r.source, r.err, r.sourceErr, r.bits, r.count, r.at, r.end = source, nil, nil, 0, 0, 0, 0
	r.step, r.delivered, r.summed, r.written = (*Reader).readHeader, 0, 0, 0
}

// Read implements [io.Reader]. A stream that is cut short gives [io.ErrUnexpectedEOF].
func (r *Reader) Read(p []byte) (int, error) {
	if r.delivered == r.written {
		if r.written >= outputSize {
			r.slide()
		}
		// A reader that wants only the start of a file should not pay for more.
		for r.err == nil && r.written < min(r.delivered+max(len(p), 1), outputSize) {
			r.step(r)
		}
		if r.sum(); r.delivered == r.written {
			return 0, r.err
		}
	}
	n := copy(p, r.output[r.delivered:r.written])
	r.delivered += n
	return n, nil
}

// slide keeps only the history.
func (r *Reader) slide() {
	dropped := r.written - history
	copy(r.output[:], r.output[dropped:r.written])
	r.oldest, r.delivered, r.summed, r.written = max(r.oldest-dropped, 0), history, history, history
}

func (r *Reader) sum() {
	fresh := r.output[r.summed:r.written]
	r.checksum, r.size, r.summed = crc32.Update(r.checksum, crc32.IEEETable, fresh), r.size+uint32(len(fresh)), r.written
}

// The flags of a header.
const (
	hasChecksum = 2 << iota
	hasExtra
	hasName
	hasComment
)

func (r *Reader) readHeader() {
	var checksum uint32
	next := func() int {
		b := byte(r.take(8))
		checksum = crc32.IEEETable[byte(checksum)^b^0xff] ^ checksum>>8 ^ 0xff000000 // crc32.Update, of one byte
		return int(b)
	}
	skip := func(n int) {
		for range n {
			next()
		}
	}
	if next() != 0x1f || next() != 0x8b || next() != 8 {
		r.fail(errHeader)
	}
	flags := next()
	if skip(6); flags&hasExtra != 0 { // past the time, the level and the system
		skip(next() | next()<<8)
	}
	for _, text := range []int{hasName, hasComment} {
		for more := flags&text != 0; more; {
			more = next() != 0
		}
	}
	if flags&hasChecksum != 0 && r.take(16) != int(uint16(checksum)) {
		r.fail(errHeader)
	}
	r.step, r.final, r.oldest, r.checksum, r.size = (*Reader).startBlock, false, r.written, 0, 0
}

func (r *Reader) readTrailer() {
	r.sum()
	r.align()
	if uint32(r.take(32)) != r.checksum || uint32(r.take(32)) != r.size {
		r.fail(errChecksum)
	}
	if r.refill(); r.count == 0 {
		r.fail(r.sourceErr)
	}
	r.step = (*Reader).readHeader
}

package gunzip

import (
	"encoding/binary"
	"io"
)

// A bitReader takes numbers from a stream, lowest bit first. After a fault it gives zeros.
type bitReader struct {
	cursor
	input          []byte
	source         *source
	err, sourceErr error // the second becomes the first once the input is used up
}

// A cursor is a place in the input.
type cursor struct {
	bits  uint64 // those above count are zero
	count int
	at    int // the first byte that is not in bits
}

// position counts bits from the start of the input.
func (c cursor) position() int { return 8*c.at - c.count }

func (b *bitReader) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *bitReader) failForInput() {
	if b.sourceErr == io.EOF { //nolint:errorlint // only a bare EOF is the end
		b.fail(io.ErrUnexpectedEOF)
	}
	b.fail(b.sourceErr)
}

// hasInput reads from the source if it must.
func (b *bitReader) hasInput() bool {
	for b.at == len(b.input) && b.sourceErr == nil {
		b.at = 0
		b.input, b.sourceErr = b.source.next()
	}
	return b.at < len(b.input)
}

func (b *bitReader) refill() {
	if rest := b.input[b.at:]; len(rest) >= 8 {
		n := (63 - b.count) / 8
		b.bits |= binary.LittleEndian.Uint64(rest) & (1<<(8*n) - 1) << b.count
		b.at, b.count = b.at+n, b.count+8*n
	}
	for b.count < 56 && b.hasInput() {
		b.bits |= uint64(b.input[b.at]) << b.count
		b.at, b.count = b.at+1, b.count+8
	}
}

// peek gives zeros for what is past the end.
func (b *bitReader) peek(n int) int {
	if b.count < n {
		b.refill()
	}
	return int(b.bits & (1<<n - 1))
}

func (b *bitReader) take(n int) int {
	number := b.peek(n)
	if b.count < n {
		b.failForInput()
	}
	if b.err != nil {
		return 0
	}
	b.bits, b.count = b.bits>>n, b.count-n
	return number
}

// align goes on to the start of a byte.
func (b *bitReader) align() { b.take(b.count % 8) }

// takeBytes fills some of dst, which is not empty, from the start of a byte.
func (b *bitReader) takeBytes(dst []byte) int {
	if b.count == 0 && b.hasInput() {
		n := copy(dst, b.input[b.at:])
		b.at += n
		return n
	}
	if dst[0] = byte(b.take(8)); b.err != nil {
		return 0
	}
	return 1
}

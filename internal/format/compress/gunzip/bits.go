package gunzip

import "io"

// A bitReader takes numbers from a stream, lowest bit first. After a fault it gives zeros.
type bitReader struct {
	source         io.Reader
	err, sourceErr error // the second becomes the first once the input is used up

	bits    uint64 // those above count are zero
	count   int
	at, end int // of the unread input
	input   [inputSize]byte
}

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
	for b.at == b.end && b.sourceErr == nil {
		b.at = 0
		b.end, b.sourceErr = b.source.Read(b.input[:])
	}
	return b.at < b.end
}

func (b *bitReader) refill() {
	for b.count < 56 && b.hasInput() {
		b.bits |= uint64(b.input[b.at]) << b.count
		b.at, b.count = b.at+1, b.count+8
	}
}

func (b *bitReader) take(n int) int {
	if b.count < n {
		if b.refill(); b.count < n {
			b.failForInput()
		}
	}
	if b.err != nil {
		return 0
	}
	number := b.bits & (1<<n - 1)
	b.bits, b.count = b.bits>>n, b.count-n
	return int(number)
}

// align goes on to the start of a byte.
func (b *bitReader) align() { b.take(b.count % 8) }

// takeBytes fills some of dst, which is not empty, from the start of a byte.
func (b *bitReader) takeBytes(dst []byte) int {
	if b.count == 0 && b.hasInput() {
		n := copy(dst, b.input[b.at:b.end])
		b.at += n
		return n
	}
	if dst[0] = byte(b.take(8)); b.err != nil {
		return 0
	}
	return 1
}

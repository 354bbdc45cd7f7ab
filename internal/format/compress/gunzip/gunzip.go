// Package gunzip reads gzip streams (RFC 1952) and the deflate data in them (RFC 1951).
//
// It works in two stages. A tokenizer turns Huffman codes into literals and matches
// (tokens.go, blocks.go, code.go), and a [Reader] expands those. The first is most of
// the work and needs no earlier output, so idle cores can do it for later chunks of a
// large file (guess.go, source.go).
//
// Each stage has one loop in assembly. Where those are not [Available], a library is quicker.
package gunzip

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

const (
	batchSize = 32 << 10
	history   = 32 << 10 // how far back a match may reach

	// outputSize is where decoding pauses. The token that passes it, and the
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
	source    source
	tokenizer tokenizer
	err       error

	batch        // the tokenizer's, or a guess's
	expanded int // of its tokens, in bytes

	checksum, size uint32 // of the stream, up to summed

	// Places in output.
	oldest                     int // that a match may reach
	delivered, summed, written int

	tokenSpace [batchSize]byte
	output     [outputSize + slack]byte
}

// Reset starts to read from input. It must come before the first Read.
func (r *Reader) Reset(input io.Reader) {
	r.source.reset(input, &r.tokenizer.final)
	t := &r.tokenizer
	t.bitReader, t.progress, t.tokens = bitReader{source: &r.source}, progress{}, r.tokenSpace[:0]
	r.err, r.batch, r.expanded, r.checksum, r.size = nil, batch{}, 0, 0, 0
	r.oldest, r.delivered, r.summed, r.written = 0, 0, 0, 0
}

// Read implements [io.Reader]. A stream that is cut short gives [io.ErrUnexpectedEOF].
func (r *Reader) Read(p []byte) (int, error) {
	if r.delivered == r.written {
		if r.written >= outputSize {
			r.slide()
		}
		// A reader that wants only the start of a file should not pay for more.
		for r.err == nil && r.written < min(r.delivered+max(len(p), 1), outputSize) {
			r.step()
		}
		if r.sum(); r.delivered == r.written {
			return 0, r.err
		}
	}
	n := copy(p, r.output[r.delivered:r.written])
	r.delivered += n
	return n, nil
}

func (r *Reader) step() {
	switch {
	case len(r.trailers) > 0 && r.expanded == r.trailers[0].at:
		r.endStream()
	case len(r.trailers) > 0:
		r.expand(r.trailers[0].at)
	case r.expanded < len(r.tokens):
		r.expand(len(r.tokens))
	case r.tokenizer.err != nil:
		r.err = r.tokenizer.err
	case r.tokenizer.next == storedBytes:
		r.copyStored()
	default:
		r.batch, r.expanded = r.nextBatch(), 0
	}
}

// nextBatch tokenizes, or takes the work of a guess that proves right.
func (r *Reader) nextBatch() batch {
	t := &r.tokenizer
	if g := r.source.current; g.startsAt(t) {
		return g.handOver(t)
	}
	t.batch = batch{t.tokens[:0], t.trailers[:0]}
	for t.err == nil && t.canStep() && len(t.trailers) == 0 && !r.source.current.startsAt(t) {
		t.step()
	}
	return t.batch
}

// expand leaves to the assembly all that it will take, or else writes one token itself.
func (r *Reader) expand(end int) {
	if Available {
		if expandSound(r, end); r.expanded == end || r.written >= outputSize {
			return
		}
	}
	token := r.tokens[r.expanded:][:tokenSize]
	r.expanded += tokenSize
	first, second := int(binary.LittleEndian.Uint16(token)), int(binary.LittleEndian.Uint16(token[2:]))
	if second <= distanceMark {
		r.written += copy(r.output[r.written:], token[:second-literalMark])
		return
	}
	from, to := r.written-(second-distanceMark), r.written+first
	if from < r.oldest {
		r.err = errDeflate
	}
	for r.written < to && r.err == nil { // a match may repeat its own output
		r.written += copy(r.output[r.written:to], r.output[from:r.written])
	}
}

func (r *Reader) copyStored() {
	t := &r.tokenizer
	n := t.takeBytes(r.output[r.written:min(r.written+t.left, outputSize)])
	if r.written, t.left = r.written+n, t.left-n; t.left == 0 {
		t.endBlock()
	}
}

func (r *Reader) endStream() {
	if r.sum(); r.trailers[0].checksum != r.checksum || r.trailers[0].size != r.size {
		r.err = errChecksum
	}
	r.trailers, r.oldest, r.checksum, r.size = r.trailers[1:], r.written, 0, 0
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

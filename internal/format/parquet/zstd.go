package parquet

import (
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// A zstdPacker packs a chunk's pages in the quickest of three ways that does about as
// well as the usual one.
type zstdPacker struct {
	untilTrial int // pages
	way        func(dst, src []byte) []byte
}

func (p *zstdPacker) pack(dst, page []byte) []byte {
	const (
		trialEvery   = 32 // pages
		leastTried   = 8 << 10
		leastSampled = 64 << 10
	)
	if p.untilTrial--; p.untilTrial >= 0 {
		return p.way(dst[:0], page)
	}
	if dst = appendUsualZstd(dst[:0], page); len(page) < leastTried {
		return dst
	}
	p.untilTrial, p.way = trialEvery, appendUsualZstd
	usual := len(dst)
	sizeBy := func(way func(dst, src []byte) []byte, src []byte) int {
		dst = way(dst[:usual], src)
		return len(dst) - usual
	}
	if sizeBy(appendHuffmanZstd, page) <= usual+usual/12 {
		p.way = appendHuffmanZstd
	} else if sample := page[len(page)-len(page)/4&^7:]; len(page) >= leastSampled {
		if size := sizeBy(appendUsualZstd, sample); sizeBy(appendQuickZstd, sample) <= size+size/32 {
			p.way = appendQuickZstd
		}
	}
	return dst[:usual]
}

var appendQuickZstd, appendUsualZstd = zstdAt(zstd.SpeedFastest), zstdAt(zstd.SpeedDefault)

func zstdAt(level zstd.EncoderLevel) func(dst, src []byte) []byte {
	encoders := &sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, // only a bad option fails
			zstd.WithEncoderLevel(level), zstd.WithAllLitEntropyCompression(true), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))
		return e
	}}
	return func(dst, src []byte) []byte {
		e := encoders.Get().(*zstd.Encoder)
		defer encoders.Put(e)
		return e.EncodeAll(src, dst)
	}
}

var huffmanCoders = sync.Pool{New: func() any { return &huff0.Scratch{Reuse: huff0.ReusePolicyNone, WantLogLess: 6} }}

// appendHuffmanZstd appends a frame (RFC 8878) that only shortens the common bytes. In
// hashes, measurements and packed indexes, the search for repeats takes most of the time
// and finds nothing of worth.
func appendHuffmanZstd(dst, src []byte) []byte {
	const (
		frameHeader = "\x28\xb5\x2f\xfd\x80\x38" // with a window of 128 KB, and then the size in four bytes
		blockSize   = 64 << 10
		leastCoded  = 1 << 10
		lastBlock   = 1
		rawBlock    = 0 << 1
		codedBlock  = 2 << 1
		fourStreams = 2 | 3<<2 // of literals, with two sizes of 18 bits
	)
	coder := huffmanCoders.Get().(*huff0.Scratch)
	defer huffmanCoders.Put(coder)
	dst = binary.LittleEndian.AppendUint32(append(dst, frameHeader...), uint32(len(src)))
	for first := true; first || len(src) > 0; first = false {
		block, flags := src[:min(len(src), blockSize)], 0
		if src = src[len(block):]; len(src) == 0 {
			flags = lastBlock
		}
		if len(block) >= leastCoded {
			if coded, _, err := huff0.Compress4X(block, coder); err == nil {
				dst = appendField(dst, flags|codedBlock|(5+len(coded)+1)<<3, 3)
				dst = appendField(dst, fourStreams|len(block)<<4|len(coded)<<22, 5)
				dst = append(append(dst, coded...), 0) // and no sequences
				continue
			}
		}
		dst = append(appendField(dst, flags|rawBlock|len(block)<<3, 3), block...)
	}
	return dst
}

func appendField(dst []byte, value, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(value))[:len(dst)+size]
}

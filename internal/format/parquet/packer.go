package parquet

import (
	"bytes"
	"cmp"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/compress/snappy"
)

// A packer compresses the pages of one column chunk, and learns what suits them.
type packer struct {
	snappy snappy.Encoder
	zstd   *sync.Pool // nil until a page has been worth a trial
}

// pack returns a page of head and then plain values of some width, in w's memory.
func (p *packer) pack(w *workspace, head, values []byte, width int) []byte {
	if w.codec == format.Snappy {
		w.packed = p.snappy.Encode(w.packed, head, values, shapeOf(width))
		return w.packed
	}
	switch w.body = append(append(w.body[:0], head...), values...); w.codec {
	case format.Zstd:
		w.packed = p.packZstd(w.packed, w.body)
	case format.Gzip:
		buffer := bytes.NewBuffer(w.packed[:0])
		gzip := compress.BySuffix(".gz").NewWriter(buffer)
		_, _ = gzip.Write(w.body) // a buffer takes everything
		_ = gzip.Close()
		w.packed = buffer.Bytes()
	default:
		return w.body
	}
	return w.packed
}

func shapeOf(width int) snappy.Shape {
	switch width {
	case 0:
		return snappy.Texts
	case 8:
		return snappy.Words
	}
	return snappy.Unknown
}

var quickZstd, usualZstd = zstdEncoders(zstd.SpeedFastest), zstdEncoders(zstd.SpeedDefault)

func zstdEncoders(level zstd.EncoderLevel) *sync.Pool {
	return &sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, // only a bad option fails
			zstd.WithEncoderLevel(level), zstd.WithAllLitEntropyCompression(true), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))
		return e
	}}
}

// packZstd takes the quick level, which needs half the time, if that packs a sample as well.
func (p *packer) packZstd(dst, page []byte) []byte {
	const leastTried = 64 << 10
	if p.zstd == nil && len(page) >= leastTried {
		sample := page[len(page)-len(page)/4&^7:]
		dst = encodeZstd(usualZstd, dst, sample)
		usual := len(dst)
		if dst, p.zstd = encodeZstd(quickZstd, dst, sample), usualZstd; len(dst) <= usual+usual/64 {
			p.zstd = quickZstd
		}
	}
	return encodeZstd(cmp.Or(p.zstd, usualZstd), dst, page)
}

func encodeZstd(encoders *sync.Pool, dst, src []byte) []byte {
	e := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(e)
	return e.EncodeAll(src, dst[:0])
}

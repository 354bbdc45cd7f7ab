package parquet

import (
	"bytes"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/compress/snappy"
)

// A packer compresses the pages of one column chunk, and learns what suits them.
type packer struct {
	snappy snappy.Encoder
	zstd   zstdPacker
}

// pack returns a page of head and then plain values of a leaf, in w's memory.
func (p *packer) pack(w *workspace, head, values []byte, leaf *node) []byte {
	if w.codec == format.Snappy {
		w.packed = p.snappy.Encode(w.packed, head, values, leaf.shape())
		return w.packed
	}
	switch w.body = append(append(w.body[:0], head...), values...); w.codec {
	case format.Zstd:
		w.packed = p.zstd.pack(w.packed, w.body)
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

func (n *node) shape() snappy.Shape {
	switch {
	case n.width == 0:
		return snappy.Texts
	case n.order() == asDecimals:
		return snappy.BigEndian(n.width)
	case n.width == 8:
		return snappy.Words
	}
	return snappy.Unknown
}

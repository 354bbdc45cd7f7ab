package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/compress/snappy"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// codecNames has the codecs that are written.
var codecNames = map[string]format.CompressionCodec{
	"": format.Snappy, "snappy": format.Snappy, "zstd": format.Zstd, "gzip": format.Gzip, "none": format.Uncompressed,
}

var zstdDecoders = sync.Pool{New: func() any {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)) // only a bad option fails
	return d
}}

var errPageSize = errors.New("it is not of the size that its header gives")

// decompress fills dst exactly.
func decompress(codec format.CompressionCodec, dst, src []byte) error {
	var err error
	switch codec {
	case format.Snappy:
		err = snappy.Decode(dst, src)
	case format.Zstd:
		d := zstdDecoders.Get().(*zstd.Decoder)
		defer zstdDecoders.Put(d)
		var plain []byte
		if plain, err = d.DecodeAll(src, dst[:0]); err == nil && len(plain) != len(dst) {
			err = errPageSize
		} else if err == nil && &plain[0] != &dst[0] {
			copy(dst, plain)
		}
	case format.Gzip:
		r := compress.BySuffix(".gz").NewReader(bytes.NewReader(src))
		defer r.Close()
		err = readExactly(r, dst)
	case format.Brotli:
		err = readExactly(brotli.NewReader(bytes.NewReader(src)), dst)
	case format.Lz4, format.Lz4Raw:
		// Under the older name Java wrote Hadoop's framing, and others wrote none.
		if codec == format.Lz4Raw || !decodeHadoopLZ4(dst, src) {
			var n int
			if n, err = lz4.UncompressBlock(src, dst); err == nil && n != len(dst) {
				err = errPageSize
			}
		}
	default:
		return typed.Refusef("compression %s is not supported", codec)
	}
	if err != nil {
		return typed.Corruptf("a %s page: %v", codec, err)
	}
	return nil
}

// readExactly reads on to the end, where a stream has its checksum.
func readExactly(r io.Reader, dst []byte) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	if extra, err := io.CopyN(io.Discard, r, 1); extra > 0 {
		return errPageSize
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// decodeHadoopLZ4 knows the size in advance, so unlike the stream codec it
// accepts the chunks of any size that Arrow wrote.
func decodeHadoopLZ4(dst, src []byte) bool {
	for owed := 0; len(dst) > 0; {
		if owed == 0 && len(src) >= 4 {
			owed, src = int(binary.BigEndian.Uint32(src)), src[4:]
		}
		if len(src) < 4 || owed > len(dst) || int(binary.BigEndian.Uint32(src)) > len(src)-4 {
			return false
		}
		end := 4 + int(binary.BigEndian.Uint32(src))
		n, err := lz4.UncompressBlock(src[4:end], dst[:owed])
		if err != nil {
			return false
		}
		dst, src, owed = dst[n:], src[end:], owed-n
	}
	return true
}

package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/compress/snappy"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// codecNames has Avro's names for the codecs that are written. Its deflate is
// gzip's compression without the wrapping.
var codecNames = map[string]string{
	"": "snappy", "snappy": "snappy", "zstd": "zstandard", "zstandard": "zstandard", "deflate": "deflate", "gzip": "deflate", "none": "null",
}

// An inflater decompresses blocks.
type inflater struct {
	buffer typed.Buffer
	size   int // that has been enough for a block of unknown size
	source bytes.Reader
	flate  io.Reader
}

// inflate returns bytes that are valid until the next call.
func (f *inflater) inflate(codec string, packed []byte) (data []byte, err error) {
	f.source.Reset(packed)
	switch codec {
	case "", "null":
		return packed, nil
	case "snappy":
		data, err = f.unsnap(packed)
	case "deflate":
		if f.flate == nil {
			f.flate = flate.NewReader(&f.source)
		} else if err := f.flate.(flate.Resetter).Reset(&f.source, nil); err != nil {
			return nil, err
		}
		data, err = f.readAll(f.flate)
	case "zstandard", "bzip2":
		stream := compress.BySuffix(map[string]string{"zstandard": ".zst", "bzip2": ".bz2"}[codec]).NewReader(&f.source)
		defer stream.Close()
		return f.readAll(stream)
	default:
		return nil, typed.Refusef("compression %.50q is not supported", codec)
	}
	if err != nil {
		return nil, typed.Corruptf("%s: %v", codec, err)
	}
	return data, nil
}

// unsnap reads a snappy block, and after it the checksum of what that holds.
func (f *inflater) unsnap(packed []byte) ([]byte, error) {
	end := max(len(packed)-crc32.Size, 0)
	size, err := s2.DecodedLen(packed[:end])
	if err != nil || size > maxBlock {
		return nil, s2.ErrCorrupt
	}
	data := f.buffer.Sized(size)
	err = snappy.Decode(data, packed[:end])
	if err == nil && crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(packed[end:]) {
		err = errors.New("the checksum is wrong")
	}
	return data, err
}

func (f *inflater) readAll(r io.Reader) ([]byte, error) {
	f.size = max(f.size, 128<<10)
	data, filled := f.buffer.Sized(f.size), 0
	for {
		n, err := r.Read(data[filled:])
		if filled += n; errors.Is(err, io.EOF) {
			return data[:filled], nil
		} else if err != nil {
			return nil, err
		}
		if filled < len(data) {
			continue
		}
		if f.size *= 2; f.size > maxBlock {
			return nil, typed.Refusef("it holds more than %d bytes", maxBlock)
		}
		larger := typed.Buffer{Account: f.buffer.Account}
		data = append(larger.Sized(f.size)[:0], data...)[:f.size]
		f.buffer.Free()
		f.buffer = larger
	}
}

var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.DefaultCompression) // it fails only on a bad level
	return w
}}

// deflate appends a block's records to dst, compressed.
func deflate(codec string, dst *bytes.Buffer, data []byte) error {
	var stream io.WriteCloser
	switch codec {
	case "snappy":
		dst.Grow(s2.MaxEncodedLen(len(data)) + crc32.Size)
		packed := s2.EncodeSnappy(dst.AvailableBuffer()[:dst.Available()], data)
		dst.Write(binary.BigEndian.AppendUint32(packed, crc32.ChecksumIEEE(data)))
		return nil
	case "deflate":
		w := deflaters.Get().(*flate.Writer)
		defer deflaters.Put(w)
		w.Reset(dst)
		stream = w
	case "zstandard":
		stream = compress.BySuffix(".zst").NewWriter(dst)
	default:
		dst.Write(data)
		return nil
	}
	_, err := stream.Write(data)
	return errors.Join(err, stream.Close())
}

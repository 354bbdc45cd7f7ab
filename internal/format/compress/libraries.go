package compress

import (
	"bufio"
	"errors"
	"io"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/rddbatch/rddbatch/internal/format/compress/gunzip"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// This file fits the libraries' codecs to decoder and encoder.

// maxZstdWindow bounds a decoder's memory. The zstd command has the same limit.
const maxZstdWindow = 128 << 20

// must is for constructors that fail only on a bad option.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type gzipDecoder struct{ gzip.Reader }

func newGzipEncoder() encoder { return gzip.NewWriter(nil) }

func newGzipDecoder() decoder {
	if gunzip.Available {
		return new(gunzipDecoder)
	}
	return new(gzipDecoder)
}

func (d *gzipDecoder) Reset(r *bufio.Reader) error { return d.Reader.Reset(r) }

type gunzipDecoder struct{ gunzip.Reader }

func (d *gunzipDecoder) Reset(r *bufio.Reader) error {
	d.Reader.Reset(r)
	return nil
}

// A zlibDecoder reads streams that are joined end to end, as Hadoop does.
type zlibDecoder struct {
	input  *bufio.Reader
	stream io.Reader
}

func newZlibDecoder() decoder { return new(zlibDecoder) }
func newZlibEncoder() encoder { return zlib.NewWriter(nil) }

func (d *zlibDecoder) Reset(r *bufio.Reader) (err error) {
	d.input = r
	if used, ok := d.stream.(zlib.Resetter); ok {
		return used.Reset(r, nil)
	}
	d.stream, err = zlib.NewReader(r)
	return err
}

func (d *zlibDecoder) Read(p []byte) (int, error) {
	for {
		n, err := d.stream.Read(p)
		if err != io.EOF {
			return n, err
		}
		if _, err := d.input.Peek(1); err != nil {
			return n, err
		}
		if err := d.Reset(d.input); err != nil || n > 0 {
			return n, noEOF(err)
		}
	}
}

type zstdDecoder struct {
	input *bufio.Reader
	alone *zstd.Decoder // which starts no goroutine, and so needs no Close

	// pipeline, if set, decodes literals, decodes matches and copies them on three goroutines.
	pipeline *zstd.Decoder
}

func newZstdDecoder() decoder { return &zstdDecoder{alone: newZstdReader(nil, 1)} }

func newZstdReader(r io.Reader, blocksAtOnce int) *zstd.Decoder {
	return must(zstd.NewReader(r, zstd.WithDecoderConcurrency(blocksAtOnce), zstd.WithDecoderMaxWindow(maxZstdWindow)))
}

func newZstdEncoder() encoder {
	return must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true)))
}

func (d *zstdDecoder) Reset(r *bufio.Reader) error {
	if _, err := r.Peek(1); err != nil {
		return err // the library takes no bytes for an empty stream
	}
	d.input = r
	return d.alone.Reset(r)
}

func (d *zstdDecoder) Spread(account *memory.Account, room int64, idleCores func() int) (stop func()) {
	// A block keeps its input, literals, matches and output. With fewer, stages would stand idle.
	const blockMemory, fewest, most = 1536 << 10, 6, 12
	blocks := min(room/blockMemory, most)
	if blocks < fewest || idleCores() <= 0 {
		return func() {}
	}
	account.Reserve(blocks * blockMemory)
	d.pipeline = newZstdReader(d.input, int(blocks))
	return func() {
		d.pipeline.Close()
		d.pipeline = nil
		account.Release(blocks * blockMemory)
	}
}

func (d *zstdDecoder) Read(p []byte) (int, error) {
	if d.pipeline == nil {
		return d.alone.Read(p)
	}
	n, err := d.pipeline.Read(p)
	if err != nil {
		d.pipeline.Close() // so that it has let go of the input
	}
	return n, err
}

// window goes by the first frame. A bad header is for Read to report.
func (*zstdDecoder) window(r *bufio.Reader) int64 {
	start, _ := r.Peek(zstd.HeaderMaxSize)
	var header zstd.Header
	if header.Decode(start) != nil {
		return 0
	}
	if header.SingleSegment {
		return int64(min(header.FrameContentSize, maxZstdWindow))
	}
	return int64(min(header.WindowSize, maxZstdWindow))
}

type bzip2Decoder struct {
	stream  *bzip2.Reader
	drained bool
}

func newBzip2Decoder() decoder { return new(bzip2Decoder) }

// Reset reuses only a reader that reached its end: the library's own Reset keeps
// unread bytes, and gives them as the start of the next stream.
func (d *bzip2Decoder) Reset(r *bufio.Reader) (err error) {
	if d.drained {
		d.drained = false
		return d.stream.Reset(r)
	}
	d.stream, err = bzip2.NewReader(r, nil)
	return err
}

func (d *bzip2Decoder) Read(p []byte) (int, error) {
	n, err := d.stream.Read(p)
	d.drained = errors.Is(err, io.EOF)
	return n, err
}

// bzip2Level makes blocks of 400 KB. The encoder needs over 20 times a block, so
// the usual 900 KB would not fit the smallest share of memory.
const bzip2Level = 4

type bzip2Encoder struct{ *bzip2.Writer }

func newBzip2Encoder() encoder {
	return bzip2Encoder{must(bzip2.NewWriter(nil, &bzip2.WriterConfig{Level: bzip2Level}))}
}

func (e bzip2Encoder) Reset(w io.Writer) { _ = e.Writer.Reset(w) } // it never fails

package compress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// ErrCorrupt matches the errors for data that is cut short or damaged.
var ErrCorrupt = errors.New("cut short or corrupt")

func corrupt(codec string, cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		// Not wrapped, lest a caller take it for a short last block.
		cause = errors.New("it ends too soon")
	}
	return retry.Permanent(fmt.Errorf("the %s data is %w: %w", codec, ErrCorrupt, cause))
}

// NewReader returns the decompressed contents of r, which may hold several
// streams end to end. Close frees the decoder and leaves r open.
func (c *Codec) NewReader(r io.Reader) io.ReadCloser { return c.newReader(nil, r) }

// newReader counts the decoder in account, unless that is nil.
func (c *Codec) newReader(account *memory.Account, r io.Reader) *reader {
	d, ok := c.decoders.Get().(*decoding)
	if !ok {
		d = &decoding{decoder: c.newDecoder(), buffered: bufio.NewReaderSize(nil, 64<<10)}
	}
	d.input = watchedReader{Reader: r}
	d.buffered.Reset(&d.input)
	return &reader{codec: c, state: d, charge: charge{account: account}}
}

// A charge is what an encoder or a decoder has reserved.
type charge struct {
	account *memory.Account // or nil
	bytes   int64
}

func (c *charge) add(n int64) {
	if c.account != nil {
		c.account.Reserve(n)
		c.bytes += n
	}
}

func (c *charge) release() {
	if c.bytes > 0 {
		c.account.Release(c.bytes)
		c.bytes = 0
	}
}

// decoding is the reusable part of a reader.
type decoding struct {
	input    watchedReader
	buffered *bufio.Reader
	decoder  decoder
}

// A watchedReader remembers its fault, which decoders may disguise.
type watchedReader struct {
	io.Reader
	fault error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF && w.fault == nil {
		w.fault = err
	}
	return n, err
}

type reader struct {
	codec   *Codec
	state   *decoding
	charge  charge
	started bool
	err     error

	large bool   // whether the stream is worth idle cores
	stop  func() // ends their work, if they have any
}

func (r *reader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	if !r.started {
		r.started = true
		r.charge.add(r.codec.decoderSize)
		if d, ok := r.state.decoder.(windowed); ok {
			r.charge.add(d.window(r.state.buffered))
		}
		if err := r.state.decoder.Reset(r.state.buffered); err != nil {
			return 0, r.finish(noEOF(err))
		}
		if r.large {
			r.stop = spread(r.state.decoder, r.charge.account)
		}
	}
	n, err := r.state.decoder.Read(p)
	if err != nil {
		err = r.finish(err)
	}
	return n, err
}

// finish decides whose fault it is, if anyone's, that the decoder stopped.
func (r *reader) finish(err error) error {
	switch {
	case r.state.input.fault != nil:
		r.err = r.state.input.fault
	case err == io.EOF: //nolint:errorlint // only a bare EOF is the end
		r.err = err
	default:
		r.err = corrupt(r.codec.Name, err)
	}
	return r.err
}

func (r *reader) Close() error {
	if r.state != nil {
		if r.stop != nil {
			r.stop()
		}
		r.charge.release()
		r.state.input = watchedReader{}
		r.codec.decoders.Put(r.state)
		r.state, r.err = nil, fs.ErrClosed
	}
	return nil
}

// noEOF is for places where the data must go on.
func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// NewWriter returns a writer that compresses to w. Close ends the stream and
// leaves w open.
func (c *Codec) NewWriter(w io.Writer) io.WriteCloser { return c.newWriter(w) }

// NewTaskWriter is like NewWriter, for a stream that lasts: until it is closed,
// the encoder counts against the memory of ctx's task.
func (c *Codec) NewTaskWriter(ctx context.Context, w io.Writer) io.WriteCloser {
	writer := c.newWriter(w)
	writer.charge.account = memory.From(ctx)
	writer.charge.add(c.encoderSize)
	return writer
}

func (c *Codec) newWriter(w io.Writer) *writer {
	e, ok := c.encoders.Get().(*encoding)
	if !ok {
		e = &encoding{encoder: c.newEncoder(), buffered: bufio.NewWriterSize(nil, 64<<10)}
	}
	e.buffered.Reset(w)
	e.encoder.Reset(e.buffered)
	return &writer{codec: c, state: e}
}

// encoding is the reusable part of a writer. It has a buffer because deflate
// writes a few hundred bytes at a time.
type encoding struct {
	encoder  encoder
	buffered *bufio.Writer
}

type writer struct {
	codec  *Codec
	state  *encoding
	charge charge
}

func (w *writer) Write(p []byte) (int, error) {
	if w.state == nil {
		return 0, fs.ErrClosed
	}
	return w.state.encoder.Write(p)
}

func (w *writer) Close() error {
	e := w.state
	if e == nil {
		return nil
	}
	w.state = nil
	defer w.charge.release()
	if err := e.encoder.Close(); err != nil {
		return err
	}
	if err := e.buffered.Flush(); err != nil {
		return err
	}
	e.buffered.Reset(nil)
	w.codec.encoders.Put(e)
	return nil
}

package compress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/source"
)

// A Range is the plain contents of a file from the first byte that a byte range
// owns. It reads on past the last one, so that a record can be finished. Ranges
// that tile a file own each of its plain bytes once.
//
// A position counts plain bytes from the offset at which the range was opened.
type Range struct {
	url     string
	plain   io.Reader
	end     *int64
	closers []io.Closer
}

// OpenRange opens length bytes of file from offset, and decompresses them as
// the file's suffix says. Of a bzip2 file a range owns the blocks that start in
// it. Of any other compressed file the range at offset 0 owns everything.
func OpenRange(ctx context.Context, store source.Store, file source.File, offset, length int64) *Range {
	codec := BySuffix(file.Path)
	length = min(length, file.Size-offset)
	r := &Range{url: store.URL(file.Path), end: new(int64(math.MaxInt64))}
	switch {
	case length <= 0 && file.Size > 0, codec != nil && !codec.Splittable && offset > 0:
		r.plain, *r.end = strings.NewReader(""), offset
	case codec == nil:
		return OpenStored(ctx, store, file, offset, length)
	case codec.Splittable && length < file.Size:
		stored := newStoredReader(ctx, store, file, offset, length+bzip2Margin)
		blocks := newBlockReader(memory.From(ctx), codec, stored, offset, offset+length)
		r.plain, r.end, r.closers = blocks, &blocks.end, []io.Closer{blocks, stored}
	default:
		r.openWhole(ctx, store, file, codec)
	}
	return r
}

func (r *Range) openWhole(ctx context.Context, store source.Store, file source.File, codec *Codec) {
	stored := newStoredReader(ctx, store, file, 0, file.Size)
	plain := codec.newReader(memory.From(ctx), stored)
	r.plain, r.closers = plain, []io.Closer{plain, stored}
	if file.Size >= aheadFrom {
		ctx, cancel := context.WithCancel(ctx)
		stored.ctx, plain.large = ctx, file.Size >= spreadFrom
		ahead := readAhead(ctx, cancel, plain)
		r.plain, r.closers = ahead, []io.Closer{ahead, plain, stored}
	}
}

// OpenStored is like OpenRange, but gives the bytes as they are stored.
func OpenStored(ctx context.Context, store source.Store, file source.File, offset, length int64) *Range {
	length = min(length, file.Size-offset)
	stored := newStoredReader(ctx, store, file, offset, length+margin)
	return &Range{url: store.URL(file.Path), plain: stored, end: new(offset + length), closers: []io.Closer{stored}}
}

// End returns the position after the last byte that the range owns. It may
// return math.MaxInt64 until a byte past that has been read.
func (r *Range) End() int64 { return *r.end }

// Read implements io.Reader. Its errors name the file.
func (r *Range) Read(p []byte) (int, error) {
	n, err := r.plain.Read(p)
	if errors.Is(err, ErrCorrupt) {
		err = fmt.Errorf("%s: %w", r.url, err)
	}
	return n, err
}

// Close frees the decoder and the store's reader. Reading has already reported
// every fault that matters.
func (r *Range) Close() {
	for _, c := range r.closers {
		c.Close()
	}
}

const (
	// margin is how far past a range a store is asked for at first: enough to
	// finish most records, and little to waste.
	margin = 16 << 10

	// Each later request is four times the one before, within these bounds.
	smallestRequest, largestRequest = 256 << 10, 64 << 20
)

// A storedReader reads a file from an offset to its end, but asks the store only
// for what is expected to be read, and then for more in growing steps.
type storedReader struct {
	ctx   context.Context
	store source.Store
	file  source.File

	body              io.ReadCloser
	offset, bodyEnd   int64
	request, nextStep int64
}

func newStoredReader(ctx context.Context, store source.Store, file source.File, offset, expected int64) *storedReader {
	return &storedReader{ctx: ctx, store: store, file: file, offset: offset, bodyEnd: offset, request: expected, nextStep: smallestRequest}
}

func (r *storedReader) Read(p []byte) (int, error) {
	if r.offset >= r.file.Size {
		return 0, io.EOF
	}
	if r.offset == r.bodyEnd {
		if err := r.openNext(); err != nil {
			return 0, err
		}
	}
	n, err := r.body.Read(p)
	r.offset += int64(n)
	meter.From(r.ctx).Add(meter.Traffic{Read: int64(n)})
	if err != io.EOF {
		return n, err
	}
	if r.offset < r.bodyEnd {
		return n, fmt.Errorf("%s ends at byte %d of %d: %w", r.store.URL(r.file.Path), r.offset, r.file.Size, source.ErrChanged)
	}
	return n, nil
}

func (r *storedReader) openNext() error {
	r.Close()
	length := min(r.request, r.file.Size-r.offset)
	body, err := r.store.Open(r.ctx, r.file, r.offset, length)
	if err != nil {
		return err
	}
	r.body, r.bodyEnd = body, r.offset+length
	r.request, r.nextStep = r.nextStep, min(4*r.nextStep, largestRequest)
	return nil
}

func (r *storedReader) Close() error {
	body := r.body
	if r.body = nil; body == nil {
		return nil
	}
	return body.Close()
}

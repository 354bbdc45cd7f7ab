package input

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/source"
)

// readMarked adds each record whose first mark starts in the piece.
func (f Format) readMarked(ctx context.Context, store source.Store, p inputsplit.Piece, out *record.Builder) error {
	r := compress.OpenRange(ctx, store, p.File.File, p.Offset, p.Length)
	defer r.Close()
	w := window{input: r, position: p.Offset}
	begin, end := []byte(f.Begin), []byte(f.End)
	for {
		for i := -1; i < 0; {
			if i = bytes.Index(w.data, begin); i >= 0 {
				w.drop(i)
			} else {
				w.drop(max(0, len(w.data)-len(begin)+1))
			}
			if w.position >= r.End() || i < 0 && !w.fill() {
				return w.err
			}
		}
		length := 0
		for searched := len(begin); length == 0; {
			if i := bytes.Index(w.data[searched:], end); i >= 0 {
				length = searched + i + len(end)
				continue
			}
			if searched = max(searched, len(w.data)-len(end)+1); searched > text.MaxLine {
				return retry.Permanent(fmt.Errorf("%s: the record at byte %d has no %s within the limit of 128 MiB", p.URL, w.position, f.End))
			}
			if !w.fill() {
				return w.err // as in Hadoop, what has no end is no record
			}
		}
		if err := out.Add(w.data[:length], nil); err != nil {
			return err
		}
		w.drop(length)
	}
}

// A window is the part of a stream that has been read and is still needed.
type window struct {
	input    io.Reader
	data     []byte
	position int64 // of data[0]
	err      error
}

func (w *window) drop(n int) { w.data, w.position = w.data[n:], w.position+int64(n) }

// fill reads on, and reports false at the end or with w.err set.
func (w *window) fill() bool {
	w.data = slices.Grow(w.data, 128<<10)
	n, err := io.ReadAtLeast(w.input, w.data[len(w.data):cap(w.data)], 1)
	if w.data = w.data[:len(w.data)+n]; err != io.EOF {
		w.err = err
	}
	return err == nil
}

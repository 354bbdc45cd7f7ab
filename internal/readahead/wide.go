package readahead

import (
	"context"
	"io"
	"io/fs"
	"time"
)

const (
	// A stream is slow if, after a trial, it has given fewer bytes than this for each
	// second that it has kept its reader waiting.
	trialBytes, slowRate = 4 << 20, 160 << 20

	// A slow stream's rest is fetched in chunks, this many at a time if memory allows.
	width, smallestChunk = 8, 1 << 20
)

// A wideReader reads a range as one stream while that keeps up, which costs no
// copy and no further request, and otherwise in chunks that travel side by side.
type wideReader struct {
	ctx  context.Context
	rest Range // what has been neither read nor queued

	stream  io.ReadCloser // nil while the queue serves
	owed    int64         // what the stream is yet to give, before the queue takes over
	tried   int64
	waited  time.Duration
	longest time.Duration // of the waits
	queue   *queue
	chunk   int64
	current int // how much of the queue's first fetch has been read
	closed  bool
}

// mayWiden reports whether chunks could beat one stream. A store with blocks streams
// from a disk, which more streams would only make seek. And with room for few chunks,
// the wait for each costs more than is gained.
func mayWiden(ctx context.Context, r Range) bool {
	return r.Length >= 2*trialBytes && len(r.File.Blocks) == 0 && roomIn(ctx) >= width*smallestChunk
}

func newWideReader(ctx context.Context, r Range, stream io.ReadCloser) *wideReader {
	q := newQueue(ctx)
	return &wideReader{ctx: ctx, rest: r, stream: stream, queue: q, chunk: q.room / width}
}

func (w *wideReader) Read(p []byte) (n int, err error) {
	if w.closed {
		return 0, fs.ErrClosed
	}
	if w.owed > 0 {
		return w.readOwed(p)
	}
	if len(w.queue.fetches) > 0 {
		return w.readQueued(p)
	}
	if w.rest.Length == 0 {
		return 0, io.EOF
	}
	if w.stream == nil { // memory ran short
		if w.stream, err = w.rest.Store.Open(w.ctx, w.rest.File, w.rest.Offset, w.rest.Length); err != nil {
			return 0, err
		}
	}
	start := time.Now()
	n, err = w.stream.Read(p)
	wait := time.Since(start)
	w.skip(int64(n))
	w.tried, w.waited, w.longest = w.tried+int64(n), w.waited+wait, max(w.longest, wait)
	if err == nil && w.isSlow() && w.rest.Length >= 2*w.chunk {
		w.tried, w.waited, w.longest = 0, 0, 0
		w.widen()
	}
	return n, err
}

// isSlow judges by all that the stream has given, and forgives it one pause.
func (w *wideReader) isSlow() bool {
	return w.tried >= trialBytes && float64(w.tried) < slowRate*(w.waited-w.longest).Seconds()
}

func (w *wideReader) skip(n int64) { w.rest.Offset, w.rest.Length = w.rest.Offset+n, w.rest.Length-n }

// widen leaves the next chunk to the stream, so that the others have time to arrive.
func (w *wideReader) widen() {
	w.skip(w.chunk)
	if w.fill(); len(w.queue.fetches) > 0 {
		w.owed = w.chunk
	} else {
		w.skip(-w.chunk)
	}
}

func (w *wideReader) readOwed(p []byte) (int, error) {
	n, err := w.stream.Read(p[:min(int64(len(p)), w.owed)])
	if w.owed -= int64(n); w.owed > 0 {
		return n, err
	}
	w.stream.Close()
	w.stream = nil
	return n, nil
}

func (w *wideReader) fill() {
	for w.rest.Length > 0 {
		chunk := w.rest
		if chunk.Length = min(chunk.Length, w.chunk); !w.queue.tryPush(chunk) {
			return
		}
		w.skip(chunk.Length)
	}
}

func (w *wideReader) readQueued(p []byte) (int, error) {
	first := w.queue.fetches[0]
	if err := first.await(w.ctx); err != nil {
		return 0, err
	}
	n := copy(p, first.data[w.current:])
	if w.current += n; w.current == len(first.data) {
		w.current = 0
		w.queue.pop()
		w.fill()
	}
	return n, nil
}

func (w *wideReader) Close() error {
	stream := w.stream
	w.stream, w.closed = nil, true
	if w.queue.close(); stream == nil {
		return nil
	}
	return stream.Close()
}

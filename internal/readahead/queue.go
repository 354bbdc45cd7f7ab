// Package readahead hides the waits of remote stores from code that reads one
// range after another.
//
// A request to S3 waits tens of milliseconds for its first byte, and then carries
// under 100 MB/s, which is far less than a core parses. So [Each] fetches a
// task's next small files while it reads the current one, and spreads a long read
// over several connections once it proves slow. Both work through a queue of
// fetches whose buffers come from the task's memory.
package readahead

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/source"
)

const maxHeld = 64 << 20

// A Range is bytes of a file.
type Range struct {
	Store          source.Store
	File           source.File
	Offset, Length int64
}

func (r Range) end() int64 { return r.Offset + r.Length }

// Holds reports whether part lies within r, in the same version of the same file.
func (r Range) Holds(part Range) bool {
	return part.File.Path == r.File.Path && part.File.Version == r.File.Version && part.Length >= 0 && part.Offset >= r.Offset && part.end() <= r.end()
}

// A fetch is a range on its way into memory.
type fetch struct {
	Range
	data   []byte // nil once freed
	err    error  // like data, to be read once done is closed
	done   chan struct{}
	cancel context.CancelFunc
}

func (f *fetch) run(ctx context.Context) {
	defer close(f.done)
	var body io.ReadCloser
	if body, f.err = f.Store.Open(ctx, f.File, f.Offset, f.Length); f.err == nil {
		defer body.Close()
		if _, f.err = io.ReadFull(body, f.data); errors.Is(f.err, io.EOF) {
			f.err = io.ErrUnexpectedEOF // or it would pass for the end of the file
		}
	}
}

// ReadAt reads what has arrived, counting from the start of the range.
func (f *fetch) ReadAt(p []byte, offset int64) (int, error) {
	if f.data == nil {
		return 0, fs.ErrClosed
	}
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func (f *fetch) await(ctx context.Context) error {
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A queue is fetches in the order in which they will be needed.
type queue struct {
	ctx     context.Context
	account *memory.Account
	room    int64
	fetches []*fetch
}

func newQueue(ctx context.Context) *queue {
	return &queue{ctx: ctx, account: memory.From(ctx), room: roomIn(ctx)}
}

// roomIn returns how many bytes a queue may hold in the task of ctx.
func roomIn(ctx context.Context) int64 { return min(memory.From(ctx).Share()/8, maxHeld) }

// maxFetches returns a task's part of the requests under way, which goes by its part of
// the memory. Few tasks read tiny files faster than a few dozen connections bring them.
func (q *queue) maxFetches() int {
	tasks := max(q.account.Limit()/max(q.account.Share(), 1), 1)
	return int(min(max(256/tasks, 32), 128))
}

// tryPush starts to fetch r, unless the queue or the task's memory is full.
func (q *queue) tryPush(r Range) bool {
	if len(q.fetches) == q.maxFetches() || r.Length > q.room {
		return false
	}
	buffer := q.account.TryAlloc(int(r.Length))
	if buffer == nil {
		return false
	}
	ctx, cancel := context.WithCancel(q.ctx)
	f := &fetch{Range: r, data: buffer, done: make(chan struct{}), cancel: cancel}
	q.fetches, q.room = append(q.fetches, f), q.room-r.Length
	go f.run(ctx)
	return true
}

// pop ends and frees the first fetch, once nothing writes to its buffer.
func (q *queue) pop() {
	f := q.fetches[0]
	f.cancel()
	<-f.done
	q.account.Free(f.data)
	f.data = nil
	q.fetches, q.room = q.fetches[1:], q.room+f.Length
}

func (q *queue) close() {
	for len(q.fetches) > 0 {
		q.pop()
	}
}

package compress

import (
	"context"
	"io"
	"runtime"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/memory"
)

const (
	// aheadFrom is the stored size from which a file is worth a goroutine.
	aheadFrom = 1 << 20

	aheadBuffers, aheadBufferSize = 4, 256 << 10
)

// spreadFrom is the stored size from which a file is worth the fresh memory that further cores need.
var spreadFrom int64 = 8 << 20

// largeStreams counts those that the process is decoding. Each keeps a core busy.
var largeStreams atomic.Int64

// A spreader can use idle cores for the stream that it has just been reset to, and
// room bytes of an account for them, until stop.
type spreader interface {
	Spread(account *memory.Account, room int64, idleCores func() int) (stop func())
}

// spread offers the decoder of a large stream the cores that no other has.
func spread(d decoder, account *memory.Account) (stop func()) {
	cores := min(runtime.GOMAXPROCS(0), int(account.Limit()/account.Share())) // the job has a share for each
	largeStreams.Add(1)
	stopDecoder := func() {}
	if s, ok := d.(spreader); ok {
		stopDecoder = s.Spread(account, account.Share()/4, func() int { return cores - int(largeStreams.Load()) })
	}
	return func() {
		stopDecoder()
		largeStreams.Add(-1)
	}
}

// An aheadReader decompresses on a goroutine of its own, so that a file that
// cannot be split still keeps two cores busy.
type aheadReader struct {
	account *memory.Account
	memory  []byte
	cancel  context.CancelFunc

	empty, filled   chan []byte
	err             error // set before filled is closed
	current, unread []byte
}

// readAhead starts to read input. Close calls cancel, which must end a Read.
func readAhead(ctx context.Context, cancel context.CancelFunc, input io.Reader) *aheadReader {
	r := &aheadReader{
		account: memory.From(ctx), cancel: cancel,
		empty: make(chan []byte, aheadBuffers), filled: make(chan []byte, aheadBuffers),
	}
	r.memory = r.account.Alloc(aheadBuffers * aheadBufferSize)
	for i := range aheadBuffers {
		r.empty <- r.memory[i*aheadBufferSize:][:0:aheadBufferSize]
	}
	go r.fill(ctx, input)
	return r
}

func (r *aheadReader) fill(ctx context.Context, input io.Reader) {
	defer close(r.filled)
	for r.err == nil {
		select {
		case buffer := <-r.empty:
			for len(buffer) < cap(buffer) && r.err == nil {
				var n int
				n, r.err = input.Read(buffer[len(buffer):cap(buffer)])
				buffer = buffer[:len(buffer)+n]
			}
			r.filled <- buffer
		case <-ctx.Done():
			r.err = context.Cause(ctx)
		}
	}
}

func (r *aheadReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.current != nil {
			r.empty <- r.current[:0]
		}
		if r.current = <-r.filled; r.current == nil {
			return 0, r.err
		}
		r.unread = r.current
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Close returns once the goroutine has let go of its input.
func (r *aheadReader) Close() error {
	r.cancel()
	for range r.filled { // until the goroutine closes it
	}
	r.account.Free(r.memory)
	r.memory, r.unread = nil, nil
	return nil
}

package splitread

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/readahead"
	"github.com/rddbatch/rddbatch/source"
)

const (
	// patience is how long a reply waits for its task. Tasks that take longer hardly
	// notice a request, and the job may have ended meanwhile.
	patience = 5 * time.Second

	// mostUnclaimed bounds the connections that wait for a task, over all inputs.
	mostUnclaimed = 256
)

// An earlyRequest was sent for a task that has yet to start.
type earlyRequest struct {
	readahead.Range
	cancel context.CancelCauseFunc

	answered chan struct{}
	body     io.ReadCloser
	err      error
}

// A waitingRoom holds early requests. Whoever takes one out owns it.
type waitingRoom struct {
	mu       sync.Mutex
	requests map[pieceKey]*earlyRequest
}

// unclaimed is one for the process, since a planner sends requests before their dataset exists.
var unclaimed = waitingRoom{requests: map[pieceKey]*earlyRequest{}}

type pieceKey struct {
	store          source.Store
	path, version  string
	offset, length int64
}

func keyOf(piece readahead.Range) pieceKey {
	return pieceKey{piece.Store, piece.File.Path, piece.File.Version, piece.Offset, piece.Length}
}

// send asks for a piece, if there is room, and reports whether a request for it was
// there already. The reply waits no longer than lifetime lasts.
func (w *waitingRoom) send(lifetime context.Context, piece readahead.Range) (already bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := keyOf(piece)
	if _, already = w.requests[key]; already || len(w.requests) >= mostUnclaimed {
		return already
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	e := &earlyRequest{Range: piece.WithMargins(), cancel: cancel, answered: make(chan struct{})}
	w.requests[key] = e

	waiting, giveUp := context.WithTimeout(lifetime, patience)
	context.AfterFunc(waiting, func() {
		if w.withdraw(key, e) {
			e.discard()
		}
	})
	go func() {
		defer close(e.answered)
		if e.body, e.err = e.Store.Open(ctx, e.File, e.Offset, e.Length); e.err != nil {
			giveUp() // the fault may have passed by the time that the task asks
		}
	}()
	return false
}

// withdraw takes a request out, unless it has been claimed.
func (w *waitingRoom) withdraw(key pieceKey, e *earlyRequest) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.requests[key] != e {
		return false
	}
	delete(w.requests, key)
	return true
}

// claim takes out the request for a piece, or returns nil.
func (w *waitingRoom) claim(piece readahead.Range) *earlyRequest {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := keyOf(piece)
	e := w.requests[key]
	delete(w.requests, key)
	return e
}

func (e *earlyRequest) discard() {
	e.cancel(nil)
	if <-e.answered; e.err == nil {
		e.body.Close()
	}
}

// open returns part of a claimed reply, as if it had been asked for under ctx.
func (e *earlyRequest) open(ctx context.Context, part readahead.Range) (io.ReadCloser, error) {
	stop := context.AfterFunc(ctx, func() { e.cancel(context.Cause(ctx)) })
	if <-e.answered; e.err != nil {
		stop()
		return nil, e.err
	}
	body := &earlyBody{io.LimitReader(e.body, part.Length), e, stop}
	if _, err := io.CopyN(io.Discard, e.body, part.Offset-e.Offset); err != nil {
		body.Close()
		return nil, err
	}
	return body, nil
}

type earlyBody struct {
	io.Reader
	request *earlyRequest
	stop    func() bool
}

func (b *earlyBody) Close() error {
	b.stop()
	defer b.request.cancel(nil) // afterwards, so that a connection that is done can be used again
	return b.request.body.Close()
}

package splitread

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/readahead"
	"github.com/rddbatch/rddbatch/source"
)

// patience is how long a reply waits for its task. Tasks that take longer hardly
// notice a request, and the job may have ended meanwhile.
const patience = 5 * time.Second

// An earlyRequest was sent for a task that has yet to start.
type earlyRequest struct {
	readahead.Range
	cancel context.CancelCauseFunc

	answered chan struct{}
	body     io.ReadCloser
	err      error
}

// unclaimed holds the early requests by their pieceKey. Whoever deletes one owns it.
var unclaimed sync.Map

type pieceKey struct {
	store          source.Store
	path, version  string
	offset, length int64
}

func keyOf(piece readahead.Range) pieceKey {
	return pieceKey{piece.Store, piece.File.Path, piece.File.Version, piece.Offset, piece.Length}
}

// sendEarly reports false if there is an unclaimed request for the piece already.
func sendEarly(piece readahead.Range) bool {
	ctx, cancel := context.WithCancelCause(context.Background())
	e := &earlyRequest{Range: piece.WithMargins(), cancel: cancel, answered: make(chan struct{})}
	if _, already := unclaimed.LoadOrStore(keyOf(piece), e); already {
		cancel(nil)
		return false
	}
	go func() {
		defer close(e.answered)
		e.body, e.err = e.Store.Open(ctx, e.File, e.Offset, e.Length)
	}()
	time.AfterFunc(patience, func() {
		if unclaimed.CompareAndDelete(keyOf(piece), e) {
			e.discard()
		}
	})
	return true
}

// claim returns the early request for a piece, or nil.
func claim(piece readahead.Range) *earlyRequest {
	found, _ := unclaimed.LoadAndDelete(keyOf(piece))
	e, _ := found.(*earlyRequest)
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

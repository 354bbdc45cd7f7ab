package splitread

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/rddbatch/rddbatch/internal/readahead"
)

// patience is how long a reply waits for its task. Tasks that take longer hardly
// notice a request, and the job may have ended meanwhile.
const patience = 5 * time.Second

// An earlyRequest was sent for a task that has yet to start. A nil one cannot be claimed.
type earlyRequest struct {
	readahead.Range
	claimed atomic.Bool
	cancel  context.CancelCauseFunc

	answered chan struct{}
	body     io.ReadCloser
	err      error
}

func sendEarly(r readahead.Range) *earlyRequest {
	ctx, cancel := context.WithCancelCause(context.Background())
	e := &earlyRequest{Range: r, cancel: cancel, answered: make(chan struct{})}
	go func() {
		defer close(e.answered)
		e.body, e.err = r.Store.Open(ctx, r.File, r.Offset, r.Length)
	}()
	time.AfterFunc(patience, e.discard)
	return e
}

// claim reports whether the reply is the caller's, as it is for one caller only.
func (e *earlyRequest) claim() bool { return e != nil && !e.claimed.Swap(true) }

// discard closes the reply, unless it has been claimed.
func (e *earlyRequest) discard() {
	if !e.claim() {
		return
	}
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

package s3

import (
	"context"
	"errors"
	"io/fs"

	"github.com/minio/minio-go/v7"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// S3's limits on the parts of an upload.
const (
	minPartSize = 5 << 20
	maxPartSize = 5 << 30
	maxParts    = 10_000
)

const (
	firstBufferSize = 64 << 10 // all that a small file costs
	maxBuffers      = 8
)

// partSize returns the size of a part by its index. It is the least allowed for
// the first 24 GiB, then doubles often enough for 10,000 parts to hold 5 TB.
func partSize(index int) int {
	return int(min(int64(minPartSize)<<max(0, index/500-9), maxPartSize))
}

// Create starts an object, which appears whole when the writer is closed. The
// buffers come from the account of ctx's task.
func (s *Store) Create(ctx context.Context, path string) (source.Writer, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, s.pathError("create", path, err)
	}
	return s.newWriter(ctx, path, func() error { return nil }), nil
}

// A writer fills a buffer and sends it as a part, filling the next meanwhile if
// memory allows. A file that fits one part takes a single request.
type writer struct {
	store   *Store
	ctx     context.Context
	cancel  context.CancelFunc
	account *memory.Account

	announce func() error
	upload   upload // has no ID until the first part is sent
	buffer   []byte
	inFlight int
	sent     chan sentPart
	err      error // the first failure, which later calls repeat
	finished bool
}

type sentPart struct {
	index int
	part  part
	err   error
}

func (s *Store) newWriter(ctx context.Context, path string, announce func() error) *writer {
	w := &writer{store: s, account: memory.From(ctx), announce: announce, upload: upload{Path: path}, sent: make(chan sentPart, maxBuffers)}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.finished {
		return 0, w.store.pathError("write", w.upload.Path, fs.ErrClosed)
	}
	if err := context.Cause(w.ctx); err != nil {
		w.fail(w.store.pathError("write", w.upload.Path, err))
	}
	for n < len(p) && w.err == nil {
		room := min(cap(w.buffer), w.partSize()) - len(w.buffer)
		if room == 0 {
			w.makeRoom()
			continue
		}
		room = min(room, len(p)-n)
		w.buffer = append(w.buffer, p[n:n+room]...)
		n += room
	}
	return n, w.err
}

func (w *writer) partSize() int { return partSize(len(w.upload.Parts)) }

// makeRoom grows a buffer that is smaller than a part, and sends one that is not.
func (w *writer) makeRoom() {
	if len(w.buffer) < w.partSize() {
		small := w.buffer
		w.buffer = w.account.Alloc(min(max(16*len(small), firstBufferSize), w.partSize()))[:len(small)]
		copy(w.buffer, small)
		w.account.Free(small)
		return
	}
	w.send()
	size := w.partSize()
	affordable := int(min(w.account.Share()/4/int64(size), maxBuffers))
	for w.buffer == nil && w.err == nil {
		if w.inFlight == 0 {
			w.buffer = w.account.Alloc(size)
		} else if w.inFlight < affordable {
			w.buffer = w.account.TryAlloc(size)
		}
		if w.buffer == nil {
			w.awaitPart()
		}
	}
	w.buffer = w.buffer[:0]
}

// send hands the buffer to a goroutine, which uploads and frees it.
func (w *writer) send() {
	if w.err == nil && w.upload.ID == "" {
		if w.err = w.announce(); w.err == nil {
			w.upload, w.err = w.store.startUpload(w.ctx, w.upload.Path)
		}
	}
	if len(w.upload.Parts) == maxParts {
		w.fail(w.store.pathError("write", w.upload.Path, retry.Permanent(errors.New("the file is too large for one object"))))
	}
	if w.err != nil {
		return
	}
	u, index, data := w.upload, len(w.upload.Parts), w.buffer
	w.upload.Parts, w.buffer = append(w.upload.Parts, part{}), nil
	w.inFlight++
	go func() {
		p, err := w.store.putPart(w.ctx, u, index+1, data)
		w.account.Free(data)
		w.sent <- sentPart{index, p, err}
	}()
}

func (w *writer) awaitPart() {
	sent := <-w.sent
	w.inFlight--
	w.upload.Parts[sent.index] = sent.part
	w.fail(sent.err)
}

// fail notes the first error, and stops the other parts.
func (w *writer) fail(err error) {
	if w.err == nil && err != nil {
		w.err = err
		w.cancel()
	}
}

func (w *writer) Close() error {
	return w.finish(func() error {
		if w.upload.ID == "" {
			return w.store.put(w.ctx, w.upload.Path, w.buffer)
		}
		if err := w.sendRest(); err != nil {
			return err
		}
		return w.store.completeUpload(w.ctx, w.upload, minio.PutObjectOptions{})
	})
}

// sendRest sends the last part, which is empty only if the file is, and waits
// for all. After w.finish(w.sendRest), w.upload is left for anyone to complete.
func (w *writer) sendRest() error {
	w.send()
	for w.inFlight > 0 {
		w.awaitPart()
	}
	return w.err
}

func (w *writer) Abort() {
	_ = w.finish(func() error { return w.store.pathError("write", w.upload.Path, fs.ErrClosed) })
}

// finish ends the writer, once, with its last step. If that or an earlier one
// failed, it discards the upload.
func (w *writer) finish(lastStep func() error) error {
	if w.finished {
		return w.err
	}
	w.finished = true
	if w.err == nil {
		w.fail(lastStep())
	}
	w.cancel()
	for w.inFlight > 0 {
		w.awaitPart()
	}
	w.account.Free(w.buffer)
	w.buffer = nil
	if w.err != nil && w.upload.ID != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), abortTimeout)
		defer cancel()
		_ = w.store.abortUpload(ctx, w.upload) // what is left is invisible, and can expire
	}
	return w.err
}

package sinktest

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

var errInjected = errors.New("injected fault")

// A fault is a way for one store operation to go wrong.
type fault string

const (
	refused   fault = "refused"    // it fails and has no effect
	replyLost fault = "reply lost" // it has its effect and fails
	killed    fault = "killed"     // it and all later ones have no effect
	frozen    fault = "frozen"     // it and all later ones wait until the run is woken
)

// An injector is a resolver whose stores go wrong at one operation. Only refusals
// hit reads: any other fault there is the same as one at the next write.
type injector struct {
	source.Resolver
	fault fault
	at    int // counted from 1

	asleep, wake, landed chan struct{} // for frozen

	// earlier are the operations that began before the fault. A run is asleep only once
	// they have ended, or the store would change under whoever looks at it.
	earlier sync.WaitGroup

	// stale makes the files of runs that were there before look an hour old.
	stale bool

	mu    sync.Mutex
	count int
	hit   string // the operation, once it was reached
	own   map[string]bool
}

func (in *injector) Resolve(ctx context.Context, url string) (source.Store, string, error) {
	store, name, err := in.Resolver.Resolve(ctx, url)
	switch store := store.(type) {
	case source.Renamer:
		return faultyRenamer{faultyStore{store, in}, store}, name, err
	case source.Uploader:
		return faultyUploader{faultyStore{store, in}, store}, name, err
	}
	return store, name, err
}

func (in *injector) reached() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.hit
}

func (in *injector) do(op, name string, writes bool, call func() error) error {
	in.mu.Lock()
	now := false
	if writes || in.fault == refused {
		if in.count++; in.count == in.at {
			in.hit, now = op+" "+name, true
		}
	}
	past := in.hit != ""
	if !past {
		in.earlier.Add(1)
		defer in.earlier.Done()
	}
	in.mu.Unlock()
	switch {
	case now && in.fault == refused, past && in.fault == killed:
		return errInjected
	case now && in.fault == replyLost:
		return errors.Join(errInjected, call())
	case past && in.fault == frozen:
		if now {
			in.earlier.Wait()
			close(in.asleep)
			defer close(in.landed)
		}
		<-in.wake
	}
	return call()
}

func (in *injector) write(op, name string, call func() error) error {
	return in.do(op, name, true, call)
}

func read[T any](in *injector, op, name string, call func() (T, error)) (result T, err error) {
	err = in.do(op, name, false, func() (err error) {
		result, err = call()
		return err
	})
	return result, err
}

func runOf(name string) string {
	run, _, _ := strings.Cut(path.Base(name), ".")
	return run
}

type faultyStore struct {
	source.Locker
	in *injector
}

func (s faultyStore) Stat(ctx context.Context, name string) (source.File, error) {
	return read(s.in, "stat", name, func() (source.File, error) { return s.Locker.Stat(ctx, name) })
}

func (s faultyStore) List(ctx context.Context, dir string) ([]source.File, error) {
	files, err := read(s.in, "list", dir, func() ([]source.File, error) { return s.Locker.List(ctx, dir) })
	s.in.mu.Lock()
	defer s.in.mu.Unlock()
	for i := range files {
		if s.in.stale && !s.in.own[runOf(files[i].Path)] {
			files[i].ModTime = files[i].ModTime.Add(-time.Hour)
		}
	}
	return files, err
}

func (s faultyStore) Open(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	return read(s.in, "open", file.Path, func() (io.ReadCloser, error) { return s.Locker.Open(ctx, file, offset, length) })
}

func (s faultyStore) Create(ctx context.Context, name string) (source.Writer, error) {
	w, err := read(s.in, "create", name, func() (source.Writer, error) { return s.Locker.Create(ctx, name) })
	return faultyWriter{w, name, s.in}, err
}

func (s faultyStore) RemoveAll(ctx context.Context, name string) error {
	return s.in.write("remove all", name, func() error { return s.Locker.RemoveAll(ctx, name) })
}

func (s faultyStore) CreateExclusive(ctx context.Context, name string, data []byte) error {
	if s.in.stale && strings.HasSuffix(name, ".claim") {
		s.in.mu.Lock()
		s.in.own[runOf(name)] = true
		s.in.mu.Unlock()
	}
	return s.in.write("create exclusive", name, func() error { return s.Locker.CreateExclusive(ctx, name, data) })
}

func (s faultyStore) Touch(ctx context.Context, name string) error {
	return s.in.write("touch", name, func() error { return s.Locker.Touch(ctx, name) })
}

func (s faultyStore) Remove(ctx context.Context, name string) error {
	return s.in.write("remove", name, func() error { return s.Locker.Remove(ctx, name) })
}

type faultyWriter struct {
	source.Writer
	name string
	in   *injector
}

func (w faultyWriter) Close() error { return w.in.write("close", w.name, w.Writer.Close) }

type faultyRenamer struct {
	faultyStore
	store source.Renamer
}

func (s faultyRenamer) Rename(ctx context.Context, from, to string) error {
	return s.in.write("rename to", to, func() error { return s.store.Rename(ctx, from, to) })
}

func (s faultyRenamer) MkdirAll(ctx context.Context, dir string) error {
	return s.in.write("mkdir", dir, func() error { return s.store.MkdirAll(ctx, dir) })
}

func (s faultyRenamer) CopyAccess(ctx context.Context, model, name string) error {
	return s.in.write("chmod", name, func() error { return s.store.CopyAccess(ctx, model, name) })
}

type faultyUploader struct {
	faultyStore
	store source.Uploader
}

// ReadFile keeps a store's shortcut in reach, so that the checks take the paths that jobs do.
func (s faultyUploader) ReadFile(ctx context.Context, name string) ([]byte, error) {
	return read(s.in, "read", name, func() ([]byte, error) { return storeio.ReadFile(ctx, s.store, name) })
}

type faultyUpload struct {
	faultyWriter
	upload source.Upload
}

func (u faultyUpload) Ticket() string { return u.upload.Ticket() }

// Upload announces at once, since an operation that is frozen cannot lie within another.
func (s faultyUploader) Upload(ctx context.Context, name string, announce func() error) (source.Upload, error) {
	if err := announce(); err != nil {
		return nil, err
	}
	upload, err := read(s.in, "upload", name, func() (source.Upload, error) {
		return s.store.Upload(ctx, name, func() error { return nil })
	})
	return faultyUpload{faultyWriter{upload, name, s.in}, upload}, err
}

func (s faultyUploader) CompleteUpload(ctx context.Context, name, ticket string) error {
	return s.in.write("complete", name, func() error { return s.store.CompleteUpload(ctx, name, ticket) })
}

func (s faultyUploader) AbortUpload(ctx context.Context, name, ticket string) error {
	return s.in.write("abort", name, func() error { return s.store.AbortUpload(ctx, name, ticket) })
}

func (s faultyUploader) AbortUploads(ctx context.Context, name string) error {
	return s.in.write("abort all", name, func() error { return s.store.AbortUploads(ctx, name) })
}

func (s faultyUploader) IsUploaded(ctx context.Context, name, ticket string) (bool, error) {
	return read(s.in, "head", name, func() (bool, error) { return s.store.IsUploaded(ctx, name, ticket) })
}

func (s faultyUploader) Copy(ctx context.Context, from, to string) error {
	return s.in.write("copy to", to, func() error { return s.store.Copy(ctx, from, to) })
}

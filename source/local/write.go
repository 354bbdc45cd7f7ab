package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/rddbatch/rddbatch/internal/dirsync"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// writebackStep is how much a writer lets pile up before it asks the system to
// start on it, so that the disk works while the job does and Close has little
// to wait for.
const writebackStep = 8 << 20

// Create starts a file with the permissions that the umask allows.
func (Store) Create(ctx context.Context, name string) (source.Writer, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, pathError("create", name, err)
	}
	if err := makeRoom(ctx, name); err != nil {
		return nil, pathError("create", name, err)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, pathError("create", name, err)
	}
	return &writer{ctx: ctx, file: file}, nil
}

// makeRoom unlinks an old file. Truncating it would also hit its other links
// and those who are reading it.
func makeRoom(ctx context.Context, name string) error {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return retry.Permanent(syscall.EISDIR)
	} else if err == nil && !info.Mode().IsRegular() {
		return errNotRegular
	}
	if err := makeFolders(ctx, path.Dir(name)); err != nil {
		return err
	}
	if err := syscall.Unlink(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

type writer struct {
	ctx              context.Context
	file             *os.File
	written, started int64 // started is how far writeback was asked for
	err              error // the first failure, which Close repeats
	finished         bool
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.err = cmp.Or(w.err, context.Cause(w.ctx)); w.err == nil {
		n, w.err = w.file.Write(p)
	}
	if w.written += int64(n); w.written-w.started >= writebackStep {
		startWriteback(w.file, w.started, w.written-w.started)
		w.started = w.written
	}
	return n, pathError("write", w.file.Name(), w.err)
}

func (w *writer) Close() error {
	if !w.finished {
		if w.err = cmp.Or(w.err, context.Cause(w.ctx)); w.err == nil {
			w.err = cmp.Or(w.file.Sync(), w.file.Close(), dirsync.Sync(w.ctx, path.Dir(w.file.Name())))
		}
		if w.err != nil {
			w.Abort()
		}
		w.finished = true
	}
	return pathError("write", w.file.Name(), w.err)
}

func (w *writer) Abort() {
	if w.finished {
		return
	}
	w.finished, w.err = true, cmp.Or(w.err, fs.ErrClosed)
	w.file.Close()
	os.Remove(w.file.Name())
}

package local

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// Open reads a range of file. Every read checks that the file is unchanged.
func (Store) Open(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, pathError("open", file.Path, err)
	}
	// Without O_NONBLOCK, opening a pipe waits for a writer.
	f, err := os.OpenFile(file.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, pathError("open", file.Path, err)
	}
	info, err := f.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = retry.Permanent(syscall.EISDIR)
	case !info.Mode().IsRegular():
		err = errNotRegular
	case describe(file.Path, info).Version != file.Version:
		err = source.ErrChanged
	}
	if err != nil {
		f.Close()
		return nil, pathError("open", file.Path, err)
	}
	return &reader{ctx: ctx, file: f, opened: info, offset: offset, left: min(length, file.Size-offset)}, nil
}

type reader struct {
	ctx          context.Context
	file         *os.File
	opened       fs.FileInfo
	offset, left int64
}

func (r *reader) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.left)]
	if err := r.fill(p); err != nil {
		return 0, pathError("read", r.file.Name(), err)
	}
	r.offset += int64(len(p))
	r.left -= int64(len(p))
	return len(p), nil
}

// fill checks the file after each read, not at the end, because a reader of
// lines stops before the end of its range.
func (r *reader) fill(p []byte) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if _, err := r.file.ReadAt(p, r.offset); errors.Is(err, io.EOF) {
		return source.ErrChanged
	} else if err != nil {
		return err
	}
	now, err := r.file.Stat()
	if err == nil && (now.Size() != r.opened.Size() || !now.ModTime().Equal(r.opened.ModTime())) {
		return source.ErrChanged
	}
	return err
}

func (r *reader) Close() error { return r.file.Close() }

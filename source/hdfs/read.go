package hdfs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// readBufferSize serves only small reads, which the library handles badly.
// Larger ones go straight to the caller's buffer.
const readBufferSize = 16 << 10

// Open reads a range of file. When a DataNode fails, the read goes on from
// another replica.
func (s *Store) Open(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	return s.open(&reader{store: s, ctx: ctx, file: file}, offset, length)
}

func (s *Store) open(r *reader, offset, length int64) (io.ReadCloser, error) {
	file := r.file
	if offset < 0 || length < 0 {
		return nil, s.fail("open", file.Path, retry.Permanent(fs.ErrInvalid))
	}
	r.offset = min(offset, file.Size)
	r.end = r.offset + min(length, file.Size-r.offset)
	if err := s.persist(r.ctx, r.reopen); err != nil {
		return nil, s.fail("open", file.Path, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(r, readBufferSize), r}, nil
}

// A reader reads a range, and opens the file again after a fault.
type reader struct {
	store       *Store
	ctx         context.Context
	file        source.File
	offset, end int64
	located     *locatedFile // nil after a fault
	closed      bool

	isScratch bool
	opens     int // of a scratch file
}

// reopen is the only way in which a reader moves: the library's Seek can land on
// the wrong bytes once it has read.
func (r *reader) reopen() (err error) {
	var located *locatedFile
	if r.isScratch {
		located, err = r.locateScratch()
	} else {
		located, err = r.store.locate(r.ctx, r.file.Path, r.offset, r.end-r.offset)
	}
	if err != nil {
		return err
	}
	if version(located.status, located.size) != r.file.Version {
		err = source.ErrChanged
	} else {
		_, err = located.file.Seek(r.offset, io.SeekStart)
	}
	if err != nil {
		located.close()
		return err
	}
	r.located = located
	return nil
}

func (r *reader) Read(p []byte) (int, error) {
	switch {
	case r.closed:
		return 0, r.store.fail("read", r.file.Path, fs.ErrClosed)
	case r.offset == r.end:
		return 0, io.EOF
	}
	n, err := r.readOnce(p)
	if err != nil {
		err = r.store.persist(r.ctx, func() (err error) {
			n, err = r.readOnce(p)
			return err
		})
	}
	return n, r.store.fail("read", r.file.Path, err)
}

func (r *reader) readOnce(p []byte) (int, error) {
	if r.located == nil {
		if err := r.reopen(); err != nil {
			return 0, err
		}
	}
	broken := r.located.brokenReads.Load()
	n, err := r.located.file.Read(p)
	if err == nil && r.located.brokenReads.Load() != broken {
		// The library hands over a packet that was cut short without checking its checksums.
		err = errors.New("the connection broke")
	}
	if err != nil {
		err = r.located.cause(err)
		r.release()
		return 0, fmt.Errorf("no DataNode can serve byte %d (%w); see `hdfs fsck`", r.offset, err)
	}
	n = int(min(int64(n), r.end-r.offset))
	r.offset += int64(n)
	return n, nil
}

func (r *reader) release() {
	if r.located != nil {
		r.located.close()
		r.located = nil
	}
}

func (r *reader) Close() error {
	r.release()
	r.closed = true
	return nil
}

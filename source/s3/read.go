package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// Open reads a range of the version of file that was listed. A transfer that
// breaks is resumed from the byte that it had reached.
func (s *Store) Open(ctx context.Context, file source.File, offset, length int64) (io.ReadCloser, error) {
	r := &reader{ctx: ctx, store: s, file: file, offset: offset, end: offset + min(length, file.Size-offset)}
	if r.offset < r.end {
		if err := s.do(ctx, "open", file.Path, r.request); err != nil {
			return nil, err
		}
	}
	return r, nil
}

type reader struct {
	ctx         context.Context
	store       *Store
	file        source.File
	offset, end int64
	body        io.ReadCloser // nil after a break
}

// request asks for the rest of the range.
func (r *reader) request(client *minio.Core) error {
	var options minio.GetObjectOptions
	if err := errors.Join(options.SetMatchETag(r.file.Version), options.SetRange(r.offset, r.end-1)); err != nil {
		return retry.Permanent(err)
	}
	body, object, header, err := client.GetObject(r.ctx, r.store.bucket, keyOf(r.file.Path), options)
	if code := errorCode(err); code == "PreconditionFailed" || code == "InvalidRange" {
		return source.ErrChanged
	} else if err != nil {
		return err
	}
	// A server or a cache that ignores either header must not yield wrong bytes.
	switch {
	case object.ETag != r.file.Version:
		err = source.ErrChanged
	case r.offset > 0 && !strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", r.offset)):
		err = retry.Permanent(errors.New("the server does not honor byte ranges"))
	default:
		r.body = body
		return nil
	}
	body.Close()
	return err
}

// Read goes from the socket straight into p. Each call has the store's whole
// patience, so a transfer that makes progress is never given up.
func (r *reader) Read(p []byte) (n int, err error) {
	if r.offset >= r.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.end-r.offset)]
	err = r.store.do(r.ctx, "read", r.file.Path, func(client *minio.Core) (err error) {
		if r.body == nil {
			if err := r.request(client); err != nil {
				return err
			}
		}
		if n, err = r.body.Read(p); err != nil {
			r.Close()
		}
		switch {
		case n > 0:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the reply ended early")
		}
		return err
	})
	r.offset += int64(n)
	return n, err
}

func (r *reader) Close() error {
	if r.body != nil {
		r.body.Close()
		r.body = nil
	}
	return nil
}

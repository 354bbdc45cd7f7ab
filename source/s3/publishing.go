package s3

import (
	"context"
	"io"
	"io/fs"

	"github.com/minio/minio-go/v7"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// CreateExclusive writes an object on condition that there is none.
func (s *Store) CreateExclusive(ctx context.Context, path string, data []byte) error {
	options := s.putOptions(map[string]string{checksumHeader: checksum(data)})
	options.SetMatchETagExcept("*")
	err := s.putWith(ctx, path, data, options)
	if errorCode(err) == "PreconditionFailed" {
		return s.pathError("create", path, retry.Permanent(fs.ErrExist))
	}
	return err
}

// ReadFile returns a small object, in one request where Stat and Open take up to three.
func (s *Store) ReadFile(ctx context.Context, path string) (data []byte, err error) {
	err = s.do(ctx, "read", path, func(client *minio.Core) error {
		body, _, _, err := client.GetObject(ctx, s.bucket, keyOf(path), minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		data, err = io.ReadAll(body)
		return err
	})
	return data, s.unlessAbsent(ctx, "read", path, err)
}

// Touch writes an empty object.
func (s *Store) Touch(ctx context.Context, path string) error { return s.put(ctx, path, nil) }

// Remove deletes the object at path, and none below it.
func (s *Store) Remove(ctx context.Context, path string) error {
	return s.do(ctx, "remove", path, func(client *minio.Core) error {
		return client.RemoveObject(ctx, s.bucket, keyOf(path), minio.RemoveObjectOptions{})
	})
}

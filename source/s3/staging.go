package s3

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

var _ source.Uploader = (*Store)(nil)

const (
	// copyPartSize keeps each request of a copy short. One may carry 5 GiB.
	copyPartSize = 512 << 20

	parallelCopies = 4
)

// Upload starts a multipart upload that its writer leaves open.
func (s *Store) Upload(ctx context.Context, path string, announce func() error) (source.Upload, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, s.pathError("create", path, err)
	}
	return stagedWriter{s.newWriter(ctx, path, announce)}, nil
}

type stagedWriter struct{ *writer }

func (w stagedWriter) Close() error { return w.finish(w.sendRest) }

// Ticket is kept in journals, so later releases must read it.
func (w stagedWriter) Ticket() string {
	u := w.upload
	u.Path = ""                  // the caller knows it
	ticket, _ := json.Marshal(u) // strings cannot fail
	return string(ticket)
}

func (s *Store) parseTicket(path, ticket string) (u upload, err error) {
	if err := json.Unmarshal([]byte(ticket), &u); err != nil || u.ID == "" || u.Token == "" {
		return u, s.pathError("publish", path, retry.Permanent(errors.New("the record of its upload is damaged")))
	}
	u.Path = path
	return u, nil
}

// CompleteUpload makes the object appear.
func (s *Store) CompleteUpload(ctx context.Context, path, ticket string) error {
	u, err := s.parseTicket(path, ticket)
	if err != nil {
		return err
	}
	if err = s.completeUpload(ctx, u, minio.PutObjectOptions{}); errorCode(err) == "NoSuchUpload" {
		return s.pathError("publish", path, retry.Permanent(errors.New("its upload has expired or was aborted; run the job again")))
	}
	return err
}

// AbortUpload discards one upload.
func (s *Store) AbortUpload(ctx context.Context, path, ticket string) error {
	u, err := s.parseTicket(path, ticket)
	if err != nil {
		return err
	}
	return s.abortUpload(ctx, u)
}

// AbortUploads discards the open uploads to exactly path. Listing them is a right
// on the whole bucket; without it they are left to expire, and harm no output.
func (s *Store) AbortUploads(ctx context.Context, path string) error {
	var page minio.ListMultipartUploadsResult
	for more := true; more; more = page.IsTruncated {
		key, id := page.NextKeyMarker, page.NextUploadIDMarker
		err := s.do(ctx, "list uploads of", path, func(client *minio.Core) (err error) {
			page, err = client.ListMultipartUploads(ctx, s.bucket, keyOf(path), key, id, "", pageSize)
			return err
		})
		if errorCode(err) == "AccessDenied" {
			return nil
		} else if err != nil {
			return err
		}
		for _, open := range page.Uploads {
			if open.Key != keyOf(path) { // AWS goes on to the keys that begin with it
				return nil
			}
			if err := s.abortUpload(ctx, upload{Path: path, ID: open.UploadID}); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsUploaded looks for the upload's token in the object's metadata.
func (s *Store) IsUploaded(ctx context.Context, path, ticket string) (bool, error) {
	u, err := s.parseTicket(path, ticket)
	if err != nil {
		return false, err
	}
	object, err := s.head(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && object.Metadata.Get(tokenHeader) == u.Token, err
}

// Copy copies an object within the server.
func (s *Store) Copy(ctx context.Context, from, to string) error {
	object, err := s.head(ctx, from)
	if err != nil {
		return err
	}
	if object.Size > copyPartSize {
		return s.copyInParts(ctx, from, to, object, max(copyPartSize, object.Size/maxParts+1))
	}
	// Core's own CopyObject misses an error in the body of a 200.
	return s.do(ctx, "copy", from, func(client *minio.Core) error {
		_, err := client.Client.CopyObject(ctx,
			minio.CopyDestOptions{Bucket: s.bucket, Object: keyOf(to), Encryption: s.settings.encryption},
			minio.CopySrcOptions{Bucket: s.bucket, Object: keyOf(from)})
		return err
	})
}

func (s *Store) copyInParts(ctx context.Context, from, to string, object minio.ObjectInfo, size int64) error {
	if err := s.AbortUploads(ctx, to); err != nil { // those of a copy that was killed
		return err
	}
	u, err := s.startUploadWith(ctx, to, map[string]string{})
	if err != nil {
		return err
	}
	u.Parts = make([]part, (object.Size+size-1)/size)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCopies)
	for i := range u.Parts {
		group.Go(func() error {
			return s.do(groupCtx, "copy", from, func(client *minio.Core) error {
				offset := int64(i) * size
				copied, err := client.CopyObjectPart(groupCtx, s.bucket, keyOf(from), s.bucket, keyOf(to), u.ID, i+1,
					offset, min(size, object.Size-offset), map[string]string{"X-Amz-Copy-Source-If-Match": `"` + object.ETag + `"`})
				if u.Parts[i].ETag = copied.ETag; err == nil && copied.ETag == "" {
					return fmt.Errorf("the server did not copy part %d", i+1) // an error in the body of a 200
				}
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.completeUpload(ctx, u, minio.PutObjectOptions{})
}

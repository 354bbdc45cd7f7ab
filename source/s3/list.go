package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	pathpkg "path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// pageSize is the most keys that S3 lists, or deletes, in one request.
const pageSize = 1000

var errNoSuchPath = &replyError{"no such file or folder", minio.ErrorResponse{Code: "NoSuchKey"}, fs.ErrNotExist}

// Stat describes the object at path, or else the folder.
func (s *Store) Stat(ctx context.Context, path string) (source.File, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	isFolder := sync.OnceValues(func() (bool, error) { return s.isFolder(ctx, path) })
	if pathpkg.Ext(path) == "" { // so it is likely to be one, and asking now saves a round trip
		go func() { _, _ = isFolder() }()
	}
	var headErr error
	if path != "/" {
		object, err := s.head(ctx, path)
		if err == nil {
			return describe(path, object), nil
		}
		// Even after a refusal the listing is worth a try: a policy may cover
		// only what is below path, and its error has a body that says more.
		if reply, ok := errors.AsType[minio.ErrorResponse](err); !ok || reply.StatusCode >= http.StatusInternalServerError {
			return source.File{}, err
		}
		headErr = err
	}
	if folder, err := isFolder(); !folder {
		return source.File{}, cmp.Or(err, headErr)
	}
	return source.File{Path: path, IsDir: true}, nil
}

func (s *Store) isFolder(ctx context.Context, path string) (bool, error) {
	for page, err := range s.pages(ctx, "stat", path, "/", 1) {
		if err != nil || path == "/" || len(page.Contents)+len(page.CommonPrefixes) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// head describes the object at path.
func (s *Store) head(ctx context.Context, path string) (object minio.ObjectInfo, err error) {
	err = s.do(ctx, "stat", path, func(client *minio.Core) (err error) {
		object, err = client.StatObject(ctx, s.bucket, keyOf(path), minio.StatObjectOptions{})
		return err
	})
	return object, s.unlessAbsent(ctx, "stat", path, err)
}

// unlessAbsent returns err, unless that is a refusal that stands for a missing object.
func (s *Store) unlessAbsent(ctx context.Context, op, path string, err error) error {
	if errorCode(err) == "AccessDenied" && s.isAbsent(ctx, path) {
		return s.pathError(op, path, errNoSuchPath)
	}
	return err
}

// isAbsent reports whether a listing shows that there is no object at path.
// Amazon answers 403, not 404, to those whom it does not let list the bucket,
// and a policy may allow only some prefixes to be listed.
func (s *Store) isAbsent(ctx context.Context, path string) bool {
	var page minio.ListBucketV2Result
	err := s.do(ctx, "stat", path, func(client *minio.Core) (err error) {
		page, err = await(ctx, func() (minio.ListBucketV2Result, error) {
			return client.ListObjectsV2(s.bucket, keyOf(path), "", "", "", 1)
		})
		return err
	})
	if len(page.Contents) == 0 {
		return err == nil && !page.IsTruncated
	}
	return page.Contents[0].Key != keyOf(path)
}

// List describes the objects and folders directly below dir.
func (s *Store) List(ctx context.Context, dir string) ([]source.File, error) {
	var files []source.File
	prefix, exists := prefixOf(dir), dir == "/"
	for page, err := range s.pages(ctx, "list", dir, "/", pageSize) {
		if err != nil {
			return nil, err
		}
		for _, folder := range page.CommonPrefixes {
			page.Contents = append(page.Contents, minio.ObjectInfo{Key: folder.Prefix})
		}
		for _, object := range page.Contents {
			exists = true
			if object.Key == prefix {
				continue // the marker that some tools leave for a folder
			}
			key, isFolder := strings.CutSuffix(object.Key, "/")
			switch name := strings.TrimPrefix(key, prefix); {
			case name == "" || name == "." || name == "..":
				// To skip it would leave data out without a word.
				return nil, s.pathError("list", dir, retry.Permanent(fmt.Errorf("no path can name the key %q; rename it", object.Key)))
			case isFolder:
				files = append(files, source.File{Path: "/" + key, IsDir: true})
			default:
				files = append(files, describe("/"+key, object))
			}
		}
	}
	if !exists {
		return nil, s.pathError("list", dir, errNoSuchPath)
	}
	slices.SortStableFunc(files, func(a, b source.File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

func describe(path string, object minio.ObjectInfo) source.File {
	return source.File{
		Path:    path,
		Size:    object.Size,
		ModTime: object.LastModified.Truncate(time.Second), // only listings have more
		Version: strings.Trim(object.ETag, `"`),
	}
}

// pages lists the keys below dir: all of them if delimiter is "", and one level
// if it is "/". Each page is retried by itself, and may be empty.
func (s *Store) pages(ctx context.Context, op, dir, delimiter string, size int) iter.Seq2[minio.ListBucketV2Result, error] {
	return func(yield func(minio.ListBucketV2Result, error) bool) {
		var page minio.ListBucketV2Result
		for more := true; more; more = page.IsTruncated {
			token := page.NextContinuationToken
			err := s.do(ctx, op, dir, func(client *minio.Core) (err error) {
				page, err = await(ctx, func() (minio.ListBucketV2Result, error) {
					return client.ListObjectsV2(s.bucket, prefixOf(dir), "", token, delimiter, size)
				})
				return err
			})
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}

// await stops waiting for a call that takes no context when ctx ends. The idle
// timeout ends the call itself.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var result, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

// RemoveAll deletes the object at path, and all whose keys are below it.
func (s *Store) RemoveAll(ctx context.Context, path string) error {
	if path == "/" {
		return s.removeBelow(ctx, path)
	}
	emptied := make(chan error, 1)
	go func() { emptied <- s.removeBelow(ctx, path) }()
	_, err := s.head(ctx, path)
	if belowErr := <-emptied; errors.Is(err, fs.ErrNotExist) {
		return belowErr
	} else if err != nil {
		return err
	}
	if err := s.remove(ctx, path, []minio.ObjectInfo{{Key: keyOf(path)}}); err != nil {
		return err
	}
	return s.removeBelow(ctx, path) // on MinIO the object has hidden those keys
}

func (s *Store) removeBelow(ctx context.Context, path string) error {
	for page, err := range s.pages(ctx, "remove", path, "", pageSize) {
		if err == nil {
			err = s.remove(ctx, path, page.Contents)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// remove deletes up to a page of objects. Its errors name path.
func (s *Store) remove(ctx context.Context, path string, objects []minio.ObjectInfo) error {
	return s.do(ctx, "remove", path, func(client *minio.Core) error {
		results, err := client.RemoveObjectsWithIter(ctx, s.bucket, slices.Values(objects), minio.RemoveObjectsOptions{})
		if err != nil {
			return err
		}
		for result := range results {
			if result.Err != nil {
				return result.Err
			}
		}
		return ctx.Err() // the results just stop when it ends
	})
}

// Package s3 is the [source.Store] for one bucket of Amazon S3, or of a server
// that speaks its protocol, such as MinIO.
//
// A path is a key with a slash in front. A folder is a prefix that some key
// has, and a version is an ETag. Settings come from Hadoop's fs.s3a properties,
// then the AWS variables, then the AWS profile; see docs/s3.md.
//
// Every request goes through one retry loop, and the client's own is off. A
// connection on which nothing moves is cut, which that loop sees as any other
// transient fault.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// A Store is one bucket.
type Store struct {
	bucket    string
	settings  settings
	transport *http.Transport
	identity  *identity
	policy    retry.Policy
	client    atomic.Pointer[regionalClient] // replaced if the bucket is in another region
}

type regionalClient struct {
	*minio.Core
	region string
}

var _ source.Store = (*Store)(nil)

// New returns the store for bucket, and sends no request. Any properties
// override the fs.s3a ones in Hadoop's site files.
func New(bucket string, properties map[string]string) (*Store, error) {
	s := &Store{
		bucket: bucket,
		policy: retry.Policy{First: 50 * time.Millisecond, Longest: 2 * time.Second, Patience: 20 * time.Second},
	}
	if err := s.configure(properties); err != nil {
		// The cause is flattened so that a missing settings file is not taken for a missing input.
		return nil, retry.Permanent(errors.New(err.Error()))
	}
	return s, nil
}

func (s *Store) configure(properties map[string]string) (err error) {
	if err := s3utils.CheckValidBucketName(s.bucket); err != nil {
		return err
	}
	if s.settings, err = loadSettings(s.bucket, properties); err != nil {
		return err
	}
	if s.transport, err = newTransport(s.settings); err != nil {
		return err
	}
	if s.identity, err = findIdentity(s.settings); err != nil {
		return err
	}
	return s.useRegion(s.settings.region)
}

func (s *Store) useRegion(region string) error {
	client, err := minio.NewCore(s.settings.endpoint.Host, &minio.Options{
		Creds:        s.identity.credentials,
		Secure:       s.settings.endpoint.Scheme == "https",
		Transport:    lastCheck{s.transport},
		Region:       region,
		BucketLookup: s.settings.lookup,
		MaxRetries:   1,
	})
	if err != nil {
		return fmt.Errorf("the S3 endpoint: %w", err)
	}
	client.SetS3EnableDualstack(false) // private networks often lack those names
	s.client.Store(&regionalClient{client, region})
	return nil
}

// URL returns s3://bucket/path.
func (s *Store) URL(path string) string { return "s3://" + s.bucket + path }

// Close closes idle connections.
func (s *Store) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}

// do calls request until it succeeds, or until another try is useless. Its
// error is a PathError that explains the cause, and that errorCode can read.
func (s *Store) do(ctx context.Context, op, path string, request func(*minio.Core) error) error {
	err := context.Cause(ctx)
	if err == nil {
		err = s.policy.Do(ctx, func() error { return s.attempt(request) })
	}
	if err == nil {
		return nil
	}
	if ctx.Err() == nil && !retry.IsPermanent(err) {
		err = retry.Permanent(fmt.Errorf("gave up on %s after %v: %w; check the endpoint, and that its server is up", s.settings.endpoint, s.policy.Patience, err))
	}
	return s.pathError(op, path, err)
}

func (s *Store) attempt(request func(*minio.Core) error) error {
	client := s.client.Load()
	err := request(client.Core)
	if err == nil {
		return nil
	}
	reply, replied := errors.AsType[minio.ErrorResponse](err)
	if !replied {
		return explainSilence(err)
	}
	if isWrongRegion(reply, client.region) {
		if err := s.useRegion(reply.Region); err != nil {
			return err
		}
		return fmt.Errorf("the bucket is in the region %s", reply.Region)
	}
	return s.explainReply(reply)
}

func (s *Store) pathError(op, path string, err error) error {
	return &fs.PathError{Op: op, Path: s.URL(path), Err: err}
}

func keyOf(path string) string { return strings.TrimPrefix(path, "/") }

// prefixOf returns what the keys below the folder dir begin with.
func prefixOf(dir string) string {
	if dir == "/" {
		return ""
	}
	return keyOf(dir) + "/"
}

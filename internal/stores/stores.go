// Package stores maps URLs and local paths to the stores that hold them.
//
// It reads no configuration and opens no connection until it meets a remote
// URL, so a local job pays for neither.
package stores

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/hdfs"
	"github.com/rddbatch/rddbatch/source/local"
	"github.com/rddbatch/rddbatch/source/s3"
)

// A Resolver is a [source.Resolver] that opens each cluster and bucket once. It
// is safe for concurrent use.
type Resolver struct {
	// RemoteOnly is set, before the first use, if tasks run on other hosts. A
	// local path would there name other files, or hide an output.
	RemoteOnly bool

	overrides []map[string]string

	mu     sync.Mutex
	stores map[location]source.Store // by scheme and authority
}

// New returns a resolver. Any Hadoop properties given to it, such as those of a
// -D flag, override the ones in the site files.
func New(properties ...map[string]string) *Resolver {
	return &Resolver{overrides: properties, stores: map[location]source.Store{}}
}

type forDriverKey struct{}

// ForDriver returns a context for paths that no task opens, which may be local in
// spite of [Resolver.RemoteOnly].
func ForDriver(ctx context.Context) context.Context {
	return context.WithValue(ctx, forDriverKey{}, true)
}

// Resolve returns the store that url names and the clean, absolute path in it.
func (r *Resolver) Resolve(ctx context.Context, url string) (source.Store, string, error) {
	place, err := parse(url)
	if err != nil {
		return nil, "", retry.Permanent(err)
	}
	if place.scheme == "file" {
		if r.RemoteOnly && ctx.Value(forDriverKey{}) == nil {
			return nil, "", retry.Permanent(fmt.Errorf("%s is a local path, which the cluster's workers cannot see; use HDFS or S3", url))
		}
		return local.Store{}, place.path, nil
	}
	store, err := r.store(ctx, location{scheme: place.scheme, authority: place.authority})
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", url, err)
	}
	return store, place.path, nil
}

// Base returns the leading folders of url's path that come from the working
// directory, or "/" if none do. The user did not type them, so any glob
// characters in them are no pattern.
func (r *Resolver) Base(url string) string {
	place, err := parse(url)
	if err != nil {
		return "/"
	}
	return place.base
}

// Close closes the stores that were opened.
func (r *Resolver) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var errs []error
	for _, store := range r.stores {
		if closer, ok := store.(io.Closer); ok {
			errs = append(errs, closer.Close())
		}
	}
	clear(r.stores)
	return errors.Join(errs...)
}

func (r *Resolver) store(ctx context.Context, root location) (source.Store, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if store, ok := r.stores[root]; ok {
		return store, nil
	}
	store, err := r.open(ctx, root)
	if err != nil {
		return nil, err
	}
	r.stores[root] = store
	return store, nil
}

func (r *Resolver) open(ctx context.Context, root location) (source.Store, error) {
	properties := map[string]string{}
	for _, override := range r.overrides {
		maps.Copy(properties, override)
	}
	if root.scheme == "hdfs" {
		return hdfs.New(ctx, root.authority, properties)
	}
	return s3.New(root.authority, properties)
}

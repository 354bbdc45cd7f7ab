// Package storeio holds the small store operations that leases and journals
// share: versioned records, lookups that allow for absence, and parallel loops.
package storeio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// Version is the format of every record that this release writes.
const Version = 1

// parallelism hides the latency of a remote store.
const parallelism = 64

type envelope[T any] struct {
	Version int `json:"version"`
	Record  T   `json:"record"`
}

// Put writes record to path as JSON, unless there is a file there already.
func Put(ctx context.Context, store source.Locker, path string, record any) error {
	if err := Create(ctx, store, path, record); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Create is like Put, but fails with fs.ErrExist if it may not have been the first.
func Create(ctx context.Context, store source.Locker, path string, record any) error {
	data, err := json.Marshal(envelope[any]{Version, record})
	if err != nil {
		return err
	}
	return store.CreateExclusive(ctx, path, append(data, '\n'))
}

// Get reads the record that Put wrote to path. It returns nil if there is none.
func Get[T any](ctx context.Context, store source.Store, path string) (*T, error) {
	data, err := ReadFile(ctx, store, path)
	if err != nil {
		return nil, IgnoreMissing(err)
	}
	record, err := Decode[T](data)
	if err != nil {
		return nil, retry.Permanent(fmt.Errorf("%s: %w", store.URL(path), err))
	}
	return record, nil
}

// Decode parses a record, and refuses one from a later release.
func Decode[T any](data []byte) (*T, error) {
	var outer envelope[json.RawMessage]
	if err := json.Unmarshal(data, &outer); err != nil {
		return nil, fmt.Errorf("damaged record: %w", err)
	}
	if outer.Version != Version {
		return nil, fmt.Errorf("format version %d is not known to this release, which reads %d; upgrade rddbatch", outer.Version, Version)
	}
	record := new(T)
	if err := json.Unmarshal(outer.Record, record); err != nil {
		return nil, fmt.Errorf("damaged record: %w", err)
	}
	return record, nil
}

// A fileReader is a store that can read a small file in one round trip.
type fileReader interface {
	ReadFile(ctx context.Context, path string) ([]byte, error)
}

// ReadFile returns the contents of the small file at path.
func ReadFile(ctx context.Context, store source.Store, path string) ([]byte, error) {
	if direct, ok := store.(fileReader); ok {
		return direct.ReadFile(ctx, path)
	}
	file, err := store.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	return Read(ctx, store, file)
}

// Read returns the contents of a small file.
func Read(ctx context.Context, store source.Store, file source.File) ([]byte, error) {
	reader, err := store.Open(ctx, file, 0, file.Size)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// Exists reports whether there is a file or a folder at path.
func Exists(ctx context.Context, store source.Store, path string) (bool, error) {
	_, err := store.Stat(ctx, path)
	return err == nil, IgnoreMissing(err)
}

// HasFile is [Exists] for a path that can only be a small file. An object store
// then need not look for a folder too.
func HasFile(ctx context.Context, store source.Store, path string) (bool, error) {
	if direct, ok := store.(fileReader); ok {
		_, err := direct.ReadFile(ctx, path)
		return err == nil, IgnoreMissing(err)
	}
	return Exists(ctx, store, path)
}

// List lists dir, and takes a missing folder for an empty one.
func List(ctx context.Context, store source.Store, dir string) ([]source.File, error) {
	children, err := store.List(ctx, dir)
	return children, IgnoreMissing(err)
}

// Walk replaces each folder among entries with the files at any depth below it, if any.
func Walk(ctx context.Context, store source.Store, entries []source.File) (files []source.File, _ error) {
	for len(entries) > 0 {
		var folders []string
		for _, entry := range entries {
			if entry.IsDir {
				folders = append(folders, entry.Path)
			} else {
				files = append(files, entry)
			}
		}
		listings, err := Map(ctx, folders, func(dir string) ([]source.File, error) { return List(ctx, store, dir) })
		if err != nil {
			return nil, err
		}
		entries = slices.Concat(listings...)
	}
	return files, nil
}

// RemoveDurably deletes a file for good. Only an object store's Remove does that,
// and there RemoveAll would take three round trips.
func RemoveDurably(ctx context.Context, store source.Locker, path string) error {
	if _, holdsObjects := store.(source.Uploader); holdsObjects {
		return store.Remove(ctx, path)
	}
	return store.RemoveAll(ctx, path)
}

// IgnoreMissing returns err, or nil if it says that a path does not exist.
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Each calls do for the items, several at once. After a failure, or once ctx
// ends, it starts no more calls but waits for those under way.
func Each[T any](ctx context.Context, items []T, do func(i int, item T) error) error {
	group, stop := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, item := range items {
		group.Go(func() error {
			if stop.Err() != nil {
				return context.Cause(stop)
			}
			return do(i, item)
		})
	}
	return group.Wait()
}

// Both makes two calls at once, and returns the error of the first, or else of the second.
func Both(first, second func() error) error {
	other := make(chan error, 1)
	go func() { other <- second() }()
	return cmp.Or(first(), <-other)
}

// Map is like Each, and returns the results in the order of the items.
func Map[T, R any](ctx context.Context, items []T, do func(T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	err := Each(ctx, items, func(i int, item T) (err error) {
		results[i], err = do(item)
		return err
	})
	return results, err
}

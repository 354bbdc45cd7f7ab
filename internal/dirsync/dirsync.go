// Package dirsync makes the names in local folders durable, at once or later.
//
// Each sync of a folder that has changed costs a trip to the disk. A caller that
// makes many changes, and needs none of them until it has made all, gathers their
// folders in a [Batch] through the context that it gives the store.
package dirsync

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// Sync makes the names in dir durable, or leaves that to the batch of ctx.
func Sync(ctx context.Context, dir string) error {
	b, postponed := ctx.Value(batchKey{}).(*Batch)
	if !postponed {
		return syncNow(dir)
	}
	b.folders.Store(dir, nil)
	return nil
}

// syncNow does what can be asked for: some file systems refuse, and so does a
// folder that may be written but not read.
func syncNow(dir string) error {
	folder, err := os.Open(dir)
	if err == nil {
		defer folder.Close()
		err = folder.Sync()
	}
	for _, cannot := range []error{fs.ErrPermission, fs.ErrNotExist, errors.ErrUnsupported, syscall.EINVAL} {
		if errors.Is(err, cannot) {
			return nil
		}
	}
	return err
}

// A Batch is a set of folders that are yet to be synced. Its zero value is empty,
// and it is safe for concurrent use.
type Batch struct{ folders sync.Map }

type batchKey struct{}

// Gather returns a context under which Sync only adds to the batch.
func (b *Batch) Gather(ctx context.Context) context.Context {
	return context.WithValue(ctx, batchKey{}, b)
}

// Skip returns a context for changes that need never outlast a power cut.
func Skip(ctx context.Context) context.Context { return new(Batch).Gather(ctx) }

// Flush syncs the folders gathered so far, several at once so that they can
// share a trip.
func (b *Batch) Flush() error {
	var group errgroup.Group
	group.SetLimit(16)
	for dir := range b.folders.Range {
		b.folders.Delete(dir)
		group.Go(func() error { return syncNow(dir.(string)) })
	}
	return group.Wait()
}

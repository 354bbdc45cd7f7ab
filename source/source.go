// Package source defines the small interface behind which local disks, HDFS
// and S3 look alike.
//
// A [Store] offers only what every store can do. What some can do besides, such
// as renaming a folder, is a separate interface that callers look for. Package
// storetest holds the contract that every store passes.
package source

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// A Store holds files under clean, absolute, slash-separated paths.
//
// Its methods are safe for concurrent use, return soon after their context
// ends, and retry transient faults themselves. An error is an [io/fs.PathError]
// whose Path is the URL; it matches fs.ErrNotExist, fs.ErrExist or
// fs.ErrPermission where one of those is the cause.
type Store interface {
	// URL spells path as a user would, for messages and for a [Resolver].
	URL(path string) string

	// Stat describes the file or folder at path.
	Stat(ctx context.Context, path string) (File, error)

	// List describes the children of the folder dir, sorted by name.
	List(ctx context.Context, dir string) ([]File, error)

	// Open reads length bytes of file from offset, or fewer if file.Size comes
	// first. If the file is no longer the version that Stat or List described,
	// Open or a Read fails with [ErrChanged]. ctx covers the reads too.
	Open(ctx context.Context, file File, offset, length int64) (io.ReadCloser, error)

	// Create starts a file at path, in place of any file there, and makes the
	// folders above it. ctx covers the writes too.
	Create(ctx context.Context, path string) (Writer, error)

	// RemoveAll deletes path and all below it. A missing path is no error.
	RemoveAll(ctx context.Context, path string) error
}

// A Writer writes one file. Exactly one of Close and Abort takes effect, so
// Abort may be deferred.
type Writer interface {
	io.Writer

	// Close returns nil once the whole file is durable.
	Close() error

	// Abort discards what was written, even if the context has ended.
	Abort()
}

// A File describes a file or a folder.
type File struct {
	Path    string
	IsDir   bool
	Size    int64
	ModTime time.Time

	// Version is opaque, and differs once the file is replaced or modified.
	Version string

	// BlockSize and Blocks are set by stores that keep files in blocks.
	BlockSize int64
	Blocks    []Block
}

// A Block is a range of a file and the places that hold a copy of it.
type Block struct {
	Offset, Length int64
	Replicas       []Replica
}

// A Replica is where one copy of a block lives.
type Replica struct {
	Host, Rack string
}

// A Resolver finds the store that a URL or a local path names, and the path
// within it. Glob characters pass through unchanged, and nothing is unescaped.
type Resolver interface {
	Resolve(ctx context.Context, url string) (store Store, path string, err error)
}

// ErrChanged reports a file that was modified or replaced after it was listed.
// A task that meets it is not tried again.
var ErrChanged = retry.Permanent(errors.New("the file changed after it was listed"))

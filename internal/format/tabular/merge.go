package tabular

import (
	"context"
	"io"

	"github.com/rddbatch/rddbatch/source"
)

// A Mergeable is a format whose files can be joined with their schema kept whole:
// names, nullability, logical types and all that a [Writer] would not know of.
type Mergeable interface {
	// Signature is the same for two files just when their schemas are.
	Signature(ctx context.Context, store source.Store, file source.File) (string, error)

	// NewMerger starts a file that takes its schema from the first one appended,
	// and its compression too unless the format was given one.
	NewMerger(ctx context.Context, w io.Writer) Merger
}

// A Merger writes the rows of several files to one.
type Merger interface {
	// Append adds a file's rows and counts them. It refuses another signature.
	Append(store source.Store, file source.File) (rows int64, err error)

	// Close ends the file, and leaves the underlying writer open.
	Close() error
}

// A Forker is a [Merger] whose work several goroutines can share.
type Forker interface {
	Merger

	// Fork returns a merger for the files that follow all of this one's. It may be called
	// once, and not before the first merger has had a file. Each merger needs a file, and
	// waits for the one before it to be closed, or for its context to end. Closing the
	// last one ends the output.
	Fork() Forker
}

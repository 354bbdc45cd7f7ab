// Package parquet reads and writes Parquet files as column batches.
//
// It takes the schema's types and bit packing from parquet-go, and moves values
// between pages and vectors itself, with no allocation for a page and no copy of
// a string.
//
// Reading goes footer → rows that the range owns (share.go) and the bounds allow →
// pieces of the wanted column chunks (fetch.go) → pages (pages.go) → levels and
// values (leaf.go) → nested vectors (assemble.go). A filter's columns come first
// (sieve.go), and the others only where rows pass it (lazy.go). Writing is the
// reverse: shred.go, chunk.go, write.go. Both follow one tree of nodes (schema.go).
package parquet

import (
	"context"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/source"
)

// Options are the settings of a [Format].
type Options struct {
	// Compression is snappy, zstd, gzip or none. Empty means snappy.
	Compression string

	// Zone places a zoneless time or a date that is wanted as an instant. Nil means UTC.
	Zone *time.Location
}

// A Format is a [tabular.Format] and a [tabular.Mergeable]. It is safe for
// concurrent use, and remembers the footers of the large files that it last read.
type Format struct {
	options Options
	footers footerCache
}

var (
	_ tabular.Format    = (*Format)(nil)
	_ tabular.Mergeable = (*Format)(nil)
)

// New returns the format, or an error if it has no such compression.
func New(options Options) (*Format, error) {
	if _, ok := codecNames[options.Compression]; !ok {
		return nil, typed.Refusef("Parquet has no compression %q: use snappy, zstd, gzip or none", options.Compression)
	}
	return &Format{options: options}, nil
}

// Columns implements [tabular.Format].
func (f *Format) Columns(ctx context.Context, store source.Store, file source.File) (column.Schema, error) {
	footer, err := f.footers.get(ctx, store, file)
	if err != nil {
		return nil, err
	}
	defer footer.release()
	return slices.Clone(footer.root.typ.Fields), nil
}

// Splittable implements [tabular.Format].
func (*Format) Splittable(source.File) bool { return true }

// Read implements [tabular.Format]. A range owns the row groups whose middle it holds,
// or some rows of one that is too much for one core.
func (f *Format) Read(ctx context.Context, r tabular.Request, yield func(*column.Batch) bool) (tabular.Seam, error) {
	footer, err := f.footers.get(ctx, r.Store, r.File)
	if err != nil {
		return tabular.Seam{}, err
	}
	defer footer.release()
	output, err := typed.NewOutput(r, footer.root.typ.Fields, f.options.Zone, rowNumber, yield)
	if err != nil {
		return tabular.Seam{}, err
	}
	s := newScanner(memory.From(ctx), r, footer.root, output)
	defer s.free()
	return tabular.Seam{}, s.scan(ctx, footer)
}

// Locate implements [tabular.Format].
func (*Format) Locate(_ context.Context, _ source.Store, _ source.File, positions []int64, found func(line int64, text []byte)) error {
	for _, position := range positions {
		found(position+1, nil)
	}
	return nil
}

// A position is the count of rows before one in its file.
func rowNumber(position int64) (int64, error) { return position + 1, nil }

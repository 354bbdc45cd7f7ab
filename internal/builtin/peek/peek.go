// Package peek shows the first rows of an input, and the start of a job file that
// reads it. It is the one place where types are guessed, for a person to check.
package peek

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// Options say how to read the input.
type Options struct {
	registry.Options
	Format *registry.Kind // nil if the files are to say
	Rows   int            // how many to show
}

const (
	// Types are guessed from at least sampleRows rows, of at most mostFiles files.
	sampleRows = 1000
	mostFiles  = 100

	mostBadRows = 100
)

// A sample is the first rows of an input.
type sample struct {
	Options
	schema column.Schema // of the first file that has columns
	rows   *column.Batch
	bad    []error
}

// Show writes the first rows of the files that path names, and their columns.
func Show(ctx context.Context, stores source.Resolver, path string, o Options, w io.Writer) error {
	files, err := sink.List(ctx, stores, []string{path}, inputsplit.ListOptions{})
	if err != nil {
		return err
	} else if len(files) == 0 {
		return fmt.Errorf("%s has no files: %w", path, inputsplit.ErrNoMatch)
	}
	s := &sample{Options: o, rows: new(column.Batch)}
	for i := 0; i < min(len(files), mostFiles) && s.rows.Len < max(o.Rows, 1); i++ {
		store, _, err := stores.Resolve(ctx, files[i].URL)
		if err != nil {
			return err
		}
		if err := s.read(ctx, store, files[i].File); err != nil {
			return err
		}
	}
	var out strings.Builder
	s.writeTable(&out)
	if len(s.bad) > 0 {
		fmt.Fprintf(&out, "\nBad rows left out: %d. The first: %s\n", len(s.bad), harmless(s.bad[0].Error()))
	}
	s.writeColumns(&out)
	_, err = io.WriteString(w, out.String())
	return err
}

func (s *sample) read(ctx context.Context, store source.Store, file source.File) error {
	if file.Size == 0 {
		return nil
	}
	format, err := s.formatOf(ctx, store, file)
	if err != nil {
		return err
	}
	if len(s.schema) == 0 {
		if s.schema, err = format.Columns(ctx, store, file); err != nil {
			return err
		}
		s.rows = column.NewBatch(s.schema)
	}
	r := textual.Whole(store, file)
	r.Columns = s.schema
	r.BadRow = func(_ int64, reason error) error {
		if s.bad = append(s.bad, reason); len(s.bad) > mostBadRows {
			return fmt.Errorf("%s has many rows that cannot be read as %s: %w", store.URL(file.Path), s.Format.Name, s.bad[0])
		}
		return nil
	}
	_, err = format.Read(ctx, r, func(b *column.Batch) bool {
		for i, v := range s.rows.Columns {
			v.AppendAll(b.Columns[i])
		}
		s.rows.Len += b.Len
		return s.rows.Len < max(s.Rows, sampleRows)
	})
	return err
}

func (s *sample) formatOf(ctx context.Context, store source.Store, file source.File) (tabular.Format, error) {
	if s.Format = cmp.Or(s.Format, registry.BySuffix(file.Path)); s.Format == nil {
		head, err := registry.Head(ctx, store, file, make([]byte, 8))
		if err != nil {
			return nil, err
		}
		s.Format = cmp.Or(registry.ByContents(head), registry.Text)
	}
	return s.Format.New(s.Options.Options)
}

package records

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/structs"
	"github.com/rddbatch/rddbatch/internal/format/csv"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/stride"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/source"
)

// A binding joins a struct type to a format.
type binding[T any] struct {
	mapping structs.Mapping[T]
	kind    *registry.Kind
	format  tabular.Format
}

func bind[T any](kind string, options CSVOptions, compression string) (b binding[T], err error) {
	if b.mapping, err = structs.For[T](); err != nil {
		return b, rdd.Permanent(err)
	}
	if b.kind, err = registry.ByName(kind); err != nil {
		return b, err
	}
	o := options.format(b.mapping.Schema())
	o.Compression = compression
	if b.format, err = b.kind.New(o); err != nil {
		return b, rdd.Permanent(err)
	}
	return b, nil
}

func read[T any](s *rdd.Session, name, kind string, options CSVOptions, paths []string) *rdd.Dataset[T] {
	b, mistake := bind[T](kind, options, "")
	text, isCSV := b.format.(*csv.Format)
	plan := func(ctx context.Context, paths []string) ([]inputsplit.Split, error) {
		if mistake != nil {
			return nil, mistake
		}
		splits, err := s.Splits(ctx, paths...)
		if isCSV && err == nil {
			err = alignToRows(ctx, s, text, splits)
		}
		return splits, err
	}
	// WholeFiles keeps a sample for a sort from starting anywhere but at a row.
	return rdd.ReadFiles(s, rdd.Format[T]{Name: name, Plan: plan, Read: b.read, WholeFiles: isCSV}, paths...)
}

// alignToRows moves the start of each piece to that of a row. A guess, as job
// files make, could hand a user's function rows that are not there.
func alignToRows(ctx context.Context, s *rdd.Session, format *csv.Format, splits []inputsplit.Split) error {
	var files [][]*inputsplit.Piece // splits are in the order of the input
	for _, split := range splits {
		for i, piece := range split.Pieces {
			if piece.Offset == 0 {
				files = append(files, nil)
			}
			files[len(files)-1] = append(files[len(files)-1], &split.Pieces[i])
		}
	}
	files = slices.DeleteFunc(files, func(pieces []*inputsplit.Piece) bool { return len(pieces) == 1 })
	cores := s.Config().Cores
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for _, pieces := range files {
		group.Go(func() error { return alignFile(ctx, s.Stores(), format, pieces, (cores+len(files)-1)/len(files)) })
	}
	return group.Wait()
}

func alignFile(ctx context.Context, stores source.Resolver, format *csv.Format, pieces []*inputsplit.Piece, cores int) error {
	file, offsets := pieces[0].File, make([]int64, len(pieces))
	for i, piece := range pieces {
		offsets[i] = piece.Offset
	}
	store, _, err := stores.Resolve(ctx, file.URL)
	if err != nil {
		return err
	}
	starts, err := format.Boundaries(ctx, store, file.File, offsets, cores)
	if err != nil {
		return err
	}
	starts = append(starts, file.Size)
	for i, piece := range pieces {
		piece.Offset, piece.Length = starts[i], starts[i+1]-starts[i]
	}
	return nil
}

func (b binding[T]) read(t *rdd.Task, store source.Store, piece inputsplit.Piece, yield func(T) bool) (err error) {
	if piece.Length == 0 {
		return nil
	}
	var stored column.Schema
	if !b.kind.Schemaless { // the first rows of JSON say nothing of the later ones
		if stored, err = b.format.Columns(t, store, piece.File.File); err != nil {
			return err
		}
	}
	_, exact := b.format.(*csv.Format)
	r := tabular.Request{Store: store, File: piece.File.File, Offset: piece.Offset, Length: piece.Length, Exact: exact}
	r.Columns, r.Positions = b.mapping.Wanted(stored), true

	var rows []T
	texts := stride.TextsOf(t)
	var misfit *textual.RowError
	_, err = b.format.Read(t, r, func(batch *column.Batch) bool {
		decoded, failures := b.mapping.Decode(rows, batch, texts)
		if rows = decoded; len(failures) > 0 {
			misfit = &textual.RowError{Position: batch.Columns[len(r.Columns)].Ints[failures[0].Row], Reason: failures[0].Err}
			return false
		}
		for _, row := range rows {
			if !yield(row) {
				return false
			}
		}
		return true
	})
	if misfit != nil {
		return b.locate(t, r, misfit)
	}
	return err
}

func (b binding[T]) locate(ctx context.Context, r tabular.Request, misfit *textual.RowError) error {
	if !b.kind.Typed {
		return textual.NameLine(ctx, b.format, r, misfit)
	}
	var row int64
	if err := b.format.Locate(ctx, r.Store, r.File, []int64{misfit.Position}, func(number int64, _ []byte) { row = number }); err != nil {
		return err
	}
	return rdd.Permanent(fmt.Errorf("%s, row %d: %w", r.Store.URL(r.File.Path), row, misfit.Reason))
}

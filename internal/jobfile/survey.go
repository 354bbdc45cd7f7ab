package jobfile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonl"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// To know every column of an input takes opening each file, and for JSON reading
// all of it. So the planner starts from a glance at one file, and plans again after
// a survey if that was not enough. Where it can, it first finds out which files the
// job's filters leave, and surveys only those.

// errSurveyed ends a plan that was made from too few columns.
var errSurveyed = errors.New("an input has been surveyed")

// askForSurvey starts the plan again if the scans have files whose columns are not
// all known.
func (p *planner) askForSurvey(scans []*scan) {
	if p.survey(scans) {
		document.Abandon(errSurveyed)
	}
}

// surveyLater is like askForSurvey, but waits until filters have ruled out files.
func (p *planner) surveyLater(scans ...*scan) { p.toSurvey = append(p.toSurvey, scans...) }

// survey surveys the files that the scans are to read, unless that has been done.
func (p *planner) survey(scans []*scan) (learned bool) {
	for _, s := range scans {
		if s.hasUnsurveyedFiles() {
			for _, number := range s.files {
				s.listing.Files[number].Surveyed = true
			}
			s.listing.Presumed = nil
			p.lister.survey(s.input, s.listing)
			learned = true
		}
	}
	return learned
}

func (s *scan) hasUnsurveyedFiles() bool {
	return slices.ContainsFunc(s.files, func(number int) bool { return !s.listing.Files[number].Surveyed })
}

// A glancer is the format that looked at a listing's files, and is kept so that tasks need
// not fetch again what it has. It encodes to nothing: a worker makes a format of its own.
type glancer struct{ format tabular.Format }

func (*glancer) MarshalBinary() ([]byte, error) { return nil, nil }
func (*glancer) UnmarshalBinary([]byte) error   { return nil }

func (in *input) format(l *listing) (*registry.Kind, tabular.Format) {
	kind, err := registry.ByName(l.Format)
	document.Abandon(err)
	if in.feed != nil || len(l.Files) == 0 && in.kind == nil {
		return kind, nil // the options may be for a format that no file is here to show
	}
	if l.glancer.format != nil {
		return kind, l.glancer.format
	}
	return kind, newFormat(kind, in.options, in.fields)
}

// glance learns the columns of the first file that has any.
func (l *lister) glance(in *input, listed *listing) {
	kind, format := in.format(listed)
	listed.glancer.format = format
	for i := range listed.Files {
		listed.Files[i].Surveyed = kind == registry.Text || len(listed.Files) == 1 && !kind.Schemaless
	}
	for _, file := range listed.Files {
		store, err := l.store(l.ctx, file.File)
		document.Abandon(err)
		listed.Columns, err = format.Columns(l.ctx, store, file.File.File)
		if retry.IsPermanent(err) && !file.Surveyed {
			continue // the fault comes up again, unless a filter rules the file out
		}
		if document.Abandon(err); len(listed.Columns) > 0 {
			return
		}
	}
}

// survey learns the columns of the files that are marked as surveyed.
func (l *lister) survey(in *input, listed *listing) {
	if f := in.topic(); f != nil {
		f.survey(l, listed)
		return
	}
	_, format := in.format(listed)
	lines, byRange := format.(*jsonl.Format)
	files := slices.DeleteFunc(slices.Clone(listed.Files), func(file listedFile) bool { return !file.Surveyed })
	var pieces []inputsplit.Piece
	for _, split := range plan(l.session, files, !byRange) {
		pieces = append(pieces, split.Pieces...)
	}
	schemas := make([]column.Schema, len(pieces))
	l.eachAtOnce(len(pieces), func(ctx context.Context, i int) error {
		piece := pieces[i]
		store, err := l.store(ctx, piece.File)
		if err == nil && byRange {
			schemas[i], err = lines.AllColumns(ctx, store, piece.File.File, piece.Offset, piece.Length)
		} else if err == nil {
			schemas[i], err = format.Columns(ctx, store, piece.File.File)
		}
		return err
	})
	listed.Columns = nil
	for i, schema := range schemas {
		var err error
		if listed.Columns, err = mergeColumns(listed.Columns, schema, in.options.Names); err != nil {
			document.Abandon(fmt.Errorf("%s: %w", pieces[i].URL, err))
		}
	}
}

func (l *lister) eachAtOnce(n int, f func(ctx context.Context, i int) error) {
	group, ctx := errgroup.WithContext(l.ctx)
	group.SetLimit(min(atOnce, max(2, int(l.session.Config().Memory>>24))))
	for i := range n {
		group.Go(func() error { return f(ctx, i) })
	}
	document.Abandon(group.Wait())
}

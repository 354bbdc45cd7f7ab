package jobfile

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonl"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// To know every column of a text input takes opening each file, and for JSON
// reading all of it. Most jobs name only columns that the first rows have, so the
// planner starts from a glance, and asks for a survey when that is not enough.

func (in *input) format(l *listing) (*registry.Kind, tabular.Format) {
	kind, err := registry.ByName(l.Format)
	document.Abandon(err)
	if len(l.Files) == 0 && in.kind == nil {
		return kind, nil // the options may be for a format that no file is here to show
	}
	return kind, newFormat(kind, in.options, in.fields)
}

// glance learns the columns of the first file that has any.
func (l *lister) glance(in *input, listed *listing) {
	kind, format := in.format(listed)
	if kind.Typed {
		l.survey(in, listed)
		return
	}
	listed.Complete = kind == registry.Text || len(listed.Files) == 0 || len(listed.Files) == 1 && !kind.Schemaless
	for _, file := range listed.Files {
		store, err := l.store(l.ctx, file.File)
		document.Abandon(err)
		listed.Columns, err = format.Columns(l.ctx, store, file.File.File)
		if document.Abandon(err); len(listed.Columns) > 0 {
			return
		}
	}
}

// survey learns the columns of all files.
func (l *lister) survey(in *input, listed *listing) {
	_, format := in.format(listed)
	lines, byRange := format.(*jsonl.Format)
	var pieces []inputsplit.Piece
	for _, split := range plan(l.session, listed.Files, !byRange) {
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
	listed.Columns, listed.Complete = nil, true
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

// mergeColumns returns the columns of two files together. Declared ones are read
// as their declared type, so theirs need not agree.
func mergeColumns(have, more column.Schema, declared []string) (column.Schema, error) {
	if slices.EqualFunc(have, more, func(a, b column.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }) {
		return have, nil
	}
	merged := slices.Clone(have)
	for _, field := range more {
		i := have.Index(field.Name)
		// Names that differ only in case are two columns if one file has both.
		if i < 0 || have[i].Name != field.Name && more[more.Index(have[i].Name)].Name == have[i].Name {
			merged = append(merged, field)
		} else if common := commonType(have[i].Type, field.Type); common != nil {
			merged[i].Type = common
		} else if !slices.ContainsFunc(declared, func(name string) bool { return have.Index(name) == i }) {
			return nil, fmt.Errorf(`the column %s is of type %s here, but %s in the files before; declare it in "columns"`, field.Name, field.Type, have[i].Type)
		}
	}
	return merged, nil
}

// commonType returns the type that holds the values of two others without loss,
// if they differ only in width. Otherwise it returns nil.
func commonType(a, b *column.Type) *column.Type {
	switch {
	case a.Equal(b):
		if a.Undeclared {
			return b
		}
		return a
	case a.Kind == column.Null:
		return b
	case b.Kind == column.Null:
		return a
	case isText(a) && isText(b):
		return &column.Type{Kind: column.String, Undeclared: a.Undeclared && b.Undeclared}
	case a.Kind != b.Kind:
		return nil
	case a.Kind == column.Decimal:
		scale := max(a.Scale, b.Scale)
		return column.DecimalOf(min(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, column.MaxDigits), scale)
	case a.Kind == column.Struct:
		fields, err := mergeColumns(a.Fields, b.Fields, nil)
		if err != nil {
			return nil
		}
		return column.StructOf(fields)
	case len(a.Fields) > 0:
		common := &column.Type{Kind: a.Kind, Fields: slices.Clone(a.Fields)}
		for i, field := range b.Fields {
			if common.Fields[i].Type = commonType(a.Fields[i].Type, field.Type); common.Fields[i].Type == nil {
				return nil
			}
		}
		return common
	case a.Form == column.Nanos && a.Zoneless == b.Zoneless:
		return a
	case b.Form == column.Nanos && a.Zoneless == b.Zoneless:
		return b
	case isTimeOfDay(a) || isTimeOfDay(b):
		return nil
	}
	return commonType(expr.Plain(a), expr.Plain(b))
}

func isText(t *column.Type) bool { return t.Kind == column.String || t.Undeclared }

func isTimeOfDay(t *column.Type) bool { return t.Kind == column.Int && t.Form >= column.Millis }

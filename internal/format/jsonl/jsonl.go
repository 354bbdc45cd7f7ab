// Package jsonl reads and writes rows as JSON objects: one on each line, or the
// elements of an array in a document.
//
// Lines can be read by byte ranges, and one that is not JSON is a bad row. A
// document is streamed from its start, and any fault in its syntax fails it.
// The start of a file says which it is, since Spark names lines ".json".
package jsonl

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// Options are those of a job file.
type Options struct {
	// Document is the format json. It writes one array, not lines.
	Document bool

	// Records is the path to the array of rows in a document, such as data.items
	// or $.pages[0].rows. If it is empty, the document is the array, or one row.
	Records string

	Encoding string
	Spelling spelling.Options
}

// A Format is a [tabular.Format]. It is safe for concurrent use.
type Format struct {
	options Options
	records []jsonvalue.Step
	heads   textual.Heads[bool] // whether a file is a document
}

// Undeclared is the type of a field that a job gives none. See package jsonvalue.
var Undeclared = &column.Type{Kind: column.JSON, Undeclared: true}

// New returns a format, or says which option is wrong.
func New(o Options) (f *Format, err error) {
	f = &Format{options: o}
	f.heads.Settle = f.isDocument
	if f.heads.Encoding, err = textual.EncodingByName(o.Encoding); err != nil {
		return nil, err
	}
	path := o.Records
	if path != "" && !strings.ContainsAny(path[:1], "$/") {
		path = "$." + path
	}
	if f.records, err = jsonvalue.ParsePath(path); err != nil {
		return nil, fmt.Errorf("records: %w", err)
	}
	for _, step := range f.records {
		if step.Index < 0 {
			return nil, fmt.Errorf("records: %q counts from the end of an array, which a stream cannot", o.Records)
		}
	}
	return f, o.Spelling.Check()
}

func (f *Format) isDocument(in *textual.Input) (bool, error) {
	if err := in.FillTo(textual.HeadSize); err != nil {
		return false, err
	}
	head := bytes.TrimLeft(in.Data[:min(len(in.Data), textual.HeadSize)], spaces)
	if len(f.records) > 0 || len(head) == 0 {
		return len(f.records) > 0, nil
	}
	if rest := bytes.TrimLeft(head[1:], spaces); head[0] == '[' {
		return f.options.Document || len(rest) == 0 || rest[0] == '{' || rest[0] == ']', nil
	}
	length := textual.LineLength(head)
	line := bytes.TrimRight(head[:max(length, 0)], spaces)
	return string(line) == "{" || f.options.Document && (length < 0 || valueLength(line) != len(line)), nil
}

// Splittable implements tabular.Format. If the file turns out to be a document,
// its first range owns every row.
func (f *Format) Splittable(file source.File) bool {
	return len(f.records) == 0 && f.heads.Encoding.Seekable(file.Path)
}

// Columns implements tabular.Format, with the keys of the first rows.
func (f *Format) Columns(ctx context.Context, store source.Store, file source.File) (column.Schema, error) {
	return f.ColumnsFrom(ctx, store, file, 0)
}

// ColumnsFrom returns the keys of some rows from an offset on, or from the start of a file that cannot be split.
func (f *Format) ColumnsFrom(ctx context.Context, store source.Store, file source.File, offset int64) (column.Schema, error) {
	const rows = 1000
	if !f.Splittable(file) {
		offset = 0
	}
	return f.keys(ctx, tabular.Request{Store: store, File: file, Offset: offset, Length: min(file.Size-offset, 1<<20)}, rows)
}

// AllColumns returns every top-level key of the rows that a range owns, in the
// order in which they first come. It passes over bad rows.
func (f *Format) AllColumns(ctx context.Context, store source.Store, file source.File, offset, length int64) (column.Schema, error) {
	return f.keys(ctx, tabular.Request{Store: store, File: file, Offset: offset, Length: length}, allRows)
}

const allRows = math.MaxInt

func (f *Format) keys(ctx context.Context, request tabular.Request, mostRows int) (column.Schema, error) {
	return f.collectKeys(request.Store.URL(request.File.Path), request, mostRows, func(r *reader) error { return r.read(ctx) })
}

func (f *Format) collectKeys(place string, request tabular.Request, mostRows int, read func(*reader) error) (schema column.Schema, err error) {
	var r *reader
	request.BadRow = func(int64, error) error { return nil }
	r = f.newReader(request, func(batch *column.Batch) bool {
		mostRows -= batch.Len
		return mostRows > 0 && len(r.decoder.Keys()) <= textual.MaxColumns
	})
	r.decoder.CollectKeys()
	if err := read(r); err != nil {
		return nil, err
	}
	if len(r.decoder.Keys()) > textual.MaxColumns {
		return nil, retry.Permanent(fmt.Errorf("%s has more keys than the limit of %d columns: select those that the job needs", place, textual.MaxColumns))
	}
	for _, key := range r.decoder.Keys() {
		schema = append(schema, column.Field{Name: key, Type: Undeclared})
	}
	return schema, nil
}

// Read implements tabular.Format. A field may be wanted only once.
func (f *Format) Read(ctx context.Context, r tabular.Request, yield func(*column.Batch) bool) (tabular.Seam, error) {
	seen := map[string]bool{}
	for _, c := range r.Columns {
		if seen[c.Name] {
			return tabular.Seam{}, retry.Permanent(fmt.Errorf("the field %q is wanted twice", c.Name))
		}
		seen[c.Name] = true
	}
	return tabular.Seam{}, f.newReader(r, yield).read(ctx)
}

// Locate implements tabular.Format.
func (f *Format) Locate(ctx context.Context, store source.Store, file source.File, positions []int64, found func(int64, []byte)) error {
	in, isDocument, err := f.heads.Open(ctx, tabular.Request{Store: store, File: file, Length: textual.HeadSize})
	if err != nil {
		return err
	}
	in.Close()
	rowLength := textual.LineLength
	if isDocument {
		rowLength = valueLength
	}
	return f.heads.Encoding.Locate(ctx, textual.Whole(store, file), positions, rowLength, found)
}

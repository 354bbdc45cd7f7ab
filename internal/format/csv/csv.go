// Package csv reads and writes CSV, TSV and their kin.
//
// The start of a file settles its layout: separator, header and escapes. After
// that, each block of text is indexed with bit masks, which give the place of
// every separator outside quotes, and only the wanted fields are looked at. A
// block with no quotes and no odd rows takes only one pass, and one whose quotes
// are not all where they belong is indexed byte by byte.
//
// A byte range owns the rows that start in it. Whether its first line break is
// inside quotes cannot be known without reading all before it, so the reader
// tries both, takes the one that gives sound rows, and reports a [tabular.Seam].
package csv

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/source"
)

// maxRow is the length of the longest row, and so of the longest field.
const maxRow = 32 << 20

// Options are those of a job file. The zero value reads what people mean by CSV.
type Options struct {
	// Delimiter is one ASCII character. If it is empty, each file's own is found,
	// and a comma is written.
	Delimiter string

	// Tabs makes the tab, not the comma, the usual delimiter.
	Tabs bool

	// Quote is one ASCII character, `"` if empty. NoQuote reads every byte as itself.
	Quote   string
	NoQuote bool

	// Escape stands before a quote inside quotes. If it is empty, that is the
	// quote, or a backslash where only that makes the start of a file sound.
	Escape string

	// NoHeader says that the first row is data, and that Names are the columns.
	NoHeader bool

	// Names are the declared columns. With a header, they help to find it.
	Names []string

	// NullValues are read as null, as a bare empty field always is.
	NullValues []string

	Encoding string
	Spelling spelling.Options
}

// A Format is a [tabular.Format]. It is safe for concurrent use.
type Format struct {
	options Options
	given   dialect
	heads   textual.Heads[*layout]
}

// New returns a format, or says which option is wrong.
func New(o Options) (*Format, error) {
	usual := ","
	if o.Tabs {
		usual = "\t"
	}
	if o.Delimiter == `\t` {
		o.Delimiter = "\t"
	}
	f := &Format{options: o}
	var errs [5]error
	f.given.delimiter, errs[0] = oneCharacter("delimiter", cmp.Or(o.Delimiter, usual))
	f.given.quote, errs[1] = oneCharacter("quote", cmp.Or(o.Quote, `"`))
	f.given.escape, errs[2] = oneCharacter("escape", cmp.Or(o.Escape, o.Quote, `"`))
	f.heads.Encoding, errs[3] = textual.EncodingByName(o.Encoding)
	errs[4] = o.Spelling.Check()
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	f.given.quoting, f.heads.Settle = !o.NoQuote, f.settle
	if d := f.given; d.quoting && (d.delimiter == d.quote || d.delimiter == d.escape) {
		return nil, errors.New("delimiter must differ from quote and escape")
	}
	return f, nil
}

func oneCharacter(option, value string) (byte, error) {
	if len(value) != 1 || value[0] > 127 || isBreak(value[0]) {
		return 0, fmt.Errorf("%s must be one ASCII character and no line break, not %q", option, value)
	}
	return value[0], nil
}

// Columns implements tabular.Format. A file with no rows at all has no columns.
func (f *Format) Columns(ctx context.Context, store source.Store, file source.File) (column.Schema, error) {
	in, l, err := f.heads.Open(ctx, tabular.Request{Store: store, File: file, Length: textual.HeadSize})
	if err != nil {
		return nil, err
	}
	in.Close()
	return l.columns, nil
}

// Splittable implements tabular.Format.
func (f *Format) Splittable(file source.File) bool { return f.heads.Encoding.Seekable(file.Path) }

// Locate implements tabular.Format.
func (f *Format) Locate(ctx context.Context, store source.Store, file source.File, positions []int64, found func(int64, []byte)) error {
	in, l, err := f.heads.Open(ctx, tabular.Request{Store: store, File: file, Length: textual.HeadSize})
	if err != nil {
		return err
	}
	in.Close()
	return f.heads.Encoding.Locate(ctx, textual.Whole(store, file), positions, func(data []byte) int {
		if r := l.walkRow(data, 0, false, nil); r.next >= 0 {
			return r.end
		}
		return -1
	}, found)
}

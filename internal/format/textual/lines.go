package textual

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/scan"
	"github.com/rddbatch/rddbatch/source"
)

// Lines is the format with one String column, line, which passes any bytes through.
type Lines struct {
	// Zone is that in which timestamps are written. Nil means UTC.
	Zone *time.Location
}

var lineType = column.Of(column.String)

// Columns implements tabular.Format.
func (Lines) Columns(context.Context, source.Store, source.File) (column.Schema, error) {
	return column.Schema{{Name: "line", Type: lineType}}, nil
}

// Splittable implements tabular.Format. A range of a bzip2 file could not say
// which line a row is on.
func (Lines) Splittable(file source.File) bool { return Encoding{}.Seekable(file.Path) }

// Read implements tabular.Format.
func (l Lines) Read(ctx context.Context, r tabular.Request, yield func(*column.Batch) bool) (seam tabular.Seam, err error) {
	for i, f := range r.Columns {
		if !isLine(f) {
			return seam, retry.Permanent(fmt.Errorf("%s has no %s column %q: a text file has only the string line", r.Store.URL(r.File.Path), f.Type, f.Name))
		}
		if r.Present != nil {
			r.Present[i] = true
		}
	}
	if !l.Splittable(r.File) {
		if r.Offset > 0 {
			return seam, nil
		}
		r.Length = r.File.Size
	}
	delivery, columns := NewDelivery(r, yield), column.NewBatch(r.Columns).Columns
	return seam, text.Read(ctx, r.Store, r.File, r.Offset, r.Length, text.Options{RefuseUTF16: true}, func(block *text.Block) bool {
		for lines := range Batches(block.Lines(), 2) {
			for _, v := range columns {
				v.Len, v.Bounds, v.Data = len(lines)/2, lines, block.Data
			}
			// No line is bad, so there is no error.
			if more, _ := delivery.Send(columns, len(lines)/2, func(row int) int64 { return block.Offset + int64(lines[2*row]) }); !more {
				return false
			}
		}
		return true
	})
}

func isLine(f column.Field) bool {
	return strings.EqualFold(f.Name, "line") && (f.Type.Kind == column.String || f.Type.Kind == column.Bytes)
}

// ReadValues implements tabular.ValueFormat. A value may have line breaks.
func (Lines) ReadValues(_ context.Context, r tabular.Request, values iter.Seq[*column.Vector], yield func(*column.Batch) bool) error {
	for _, f := range r.Columns {
		if !isLine(f) {
			return retry.Permanent(fmt.Errorf("there is no %s column %q: text has only the string line", f.Type, f.Name))
		}
	}
	delivery, columns := NewDelivery(r, yield), column.NewBatch(r.Columns).Columns
	for lines := range values {
		for _, v := range columns {
			v.Len, v.Nulls, v.Bounds, v.Data = lines.Len, lines.Nulls, lines.Bounds, lines.Data
		}
		if more, err := delivery.Send(columns, lines.Len, func(row int) int64 { return int64(row) }); !more {
			return err
		}
	}
	return nil
}

// Batches cuts rows of the given number of entries into even batches.
func Batches(rows []uint32, entries int) iter.Seq[[]uint32] {
	count := len(rows) / entries
	return slices.Chunk(rows, (count/(count/column.BatchRows+1)+1)*entries)
}

// Locate implements tabular.Format.
func (Lines) Locate(ctx context.Context, store source.Store, file source.File, positions []int64, found func(int64, []byte)) error {
	return Encoding{raw: true}.Locate(ctx, Whole(store, file), positions, LineLength, found)
}

// NewWriter implements tabular.Format. A null is an empty line.
func (l Lines) NewWriter(_ context.Context, w io.Writer, schema column.Schema) (tabular.Writer, error) {
	if len(schema) != 1 {
		return nil, retry.Permanent(errors.New("a text file holds one column: select one, or use the format tsv"))
	}
	encoder := jsonvalue.NewEncoder(l.Zone)
	encoder.Printer.ISO = true
	field := Field{Printed: schema[0].Type.Kind < column.String}
	out := &Output{To: w, Fields: []Field{field}, Ending: "\n", Printer: encoder.Printer, Special: scan.NewSet()}
	out.AppendValue = func(dst []byte, v *column.Vector, row int) []byte {
		if v.Type.Kind == column.Bytes {
			return append(dst, v.Bytes(row)...)
		}
		return encoder.AppendText(dst, v, row)
	}
	return out, nil
}

package jsonl

import (
	"context"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
)

// ReadValues implements tabular.ValueFormat. An object may span lines.
func (f *Format) ReadValues(_ context.Context, r tabular.Request, values iter.Seq[*column.Vector], yield func(*column.Batch) bool) error {
	return f.newReader(r, yield).readValues(values)
}

// ValueColumns is like [Format.AllColumns] for values, which come from the named place.
func (f *Format) ValueColumns(place string, values iter.Seq[*column.Vector]) (column.Schema, error) {
	return f.collectKeys(place, tabular.Request{}, allRows, func(r *reader) error { return r.readValues(values) })
}

func (r *reader) readValues(values iter.Seq[*column.Vector]) error {
	for texts := range values {
		var rows *column.Vector
		rows, r.delivery.Failures = r.decoder.Decode(texts, r.delivery.Failures)
		for row := range rows.Nulls {
			rows.Nulls[row] = rows.Nulls[row] && !texts.IsNull(row)
		}
		if more, err := r.send(rows, func(row int) int64 { return int64(row) }); !more {
			return err
		}
	}
	return nil
}

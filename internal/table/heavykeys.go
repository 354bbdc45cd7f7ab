package table

import (
	"context"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/report/meter"
)

// meterKeys shows a report, if there is one, the keys by which rows are shuffled.
func meterKeys(task context.Context, b *column.Batch, keys []int) {
	m := meter.From(task)
	if !m.CountsKeys() || len(keys) == 0 {
		return
	}
	encoder := jsonvalue.NewEncoder(time.UTC)
	m.SeeKeys(b.Len, func(dst []byte, row int) []byte {
		for i, c := range keys {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			if v := b.Columns[c]; v.IsNull(row) {
				dst = append(dst, "NULL"...)
			} else {
				dst = encoder.AppendText(dst, v, row)
			}
		}
		return dst
	})
}

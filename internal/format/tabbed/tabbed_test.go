package tabbed

import (
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
)

func FuzzValuesComeBack(f *testing.F) {
	f.Add("a\tb\r\n\\n\\", []byte("\x00\xff\\x41"), int64(-7), 0.1)
	f.Add(`\N`, []byte(`\N`), int64(0), 1e300)
	f.Add("", []byte{}, int64(1), 0.0)
	schema := column.Schema{{Type: column.Of(column.String)}, {Type: column.Of(column.Bytes)}, {Type: column.Of(column.Int)}, {Type: column.Of(column.Float)}}
	f.Fuzz(func(t *testing.T, text string, bytes []byte, n int64, x float64) {
		sent := column.NewBatch(schema)
		for sent.Len = 0; sent.Len <= column.BatchRows; sent.Len += 2 {
			sent.Columns[0].AppendBytes([]byte(text))
			sent.Columns[1].AppendBytes(bytes)
			sent.Columns[2].AppendInt(n)
			sent.Columns[3].AppendFloat(x)
			for _, v := range sent.Columns {
				v.AppendNull()
			}
		}
		lines, rows := strings.SplitSeq(string(NewSpeller(schema, nil).Lines(sent)), "\n"), 0
		err := Read(lines, schema, []bool{true, true, true, true}, nil, func(got *column.Batch) bool {
			for c, v := range got.Columns {
				for row := range got.Len {
					if column.Compare(v, row, sent.Columns[c], rows+row) != 0 {
						t.Fatalf("row %d of column %d differs", rows+row, c)
					}
				}
			}
			rows += got.Len
			return true
		})
		if err != nil || rows != sent.Len {
			t.Fatal(rows, err)
		}
	})
}

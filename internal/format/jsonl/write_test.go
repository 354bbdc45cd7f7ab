package jsonl

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
)

func randomColumn(random *rand.Rand, rows int) *column.Vector {
	kinds := []column.Kind{column.Int, column.Float, column.Date, column.Timestamp, column.String, column.String, column.Bytes}
	v, nullsIn := column.NewVector(column.Of(kinds[random.IntN(len(kinds))])), 1+random.IntN(2*rows+1)
	for range rows {
		switch {
		case random.IntN(nullsIn) == 0:
			v.AppendNull()
		case v.Type.InInts():
			v.AppendInt(random.Int64N(1e6))
		case v.Type.InData():
			odd := []string{"", "", "", "", `"`, `\`, "\n", "é", "\xff"}[random.IntN(9)]
			v.AppendBytes([]byte(strings.Repeat("a", random.IntN(40)) + odd + strings.Repeat("b", random.IntN(3)*20)))
		case random.IntN(2*rows) == 0:
			v.AppendFloat(math.Inf(-1))
		default:
			v.AppendFloat(random.NormFloat64())
		}
	}
	return v
}

func TestRowsAreWrittenAsTheEncoderSpellsThem(t *testing.T) {
	random, encoder := rand.New(rand.NewPCG(1, 2)), jsonvalue.NewEncoder(nil)
	encoder.Printer.ISO = true
	for _, shape := range [][2]int{{0, 3}, {1, 0}, {1, 1}, {3, 5000}, {12, 7}, {40, 900}, {700, 130}} {
		batch, schema := &column.Batch{Len: shape[1]}, column.Schema{}
		for c := range shape[0] {
			batch.Columns = append(batch.Columns, randomColumn(random, batch.Len))
			schema = append(schema, column.Field{Name: fmt.Sprint(strings.Repeat(`n"`, c%30), c), Type: batch.Columns[c].Type})
		}
		var rows []string
		for whole, row := (&column.Vector{Type: column.StructOf(schema), Children: batch.Columns}), 0; row < 2*batch.Len; row++ {
			rows = append(rows, "\n"+string(encoder.Append(nil, whole, row%batch.Len)))
		}
		for document, want := range map[bool]string{false: (strings.Join(rows, "") + "\n")[1:], true: "[" + strings.Join(rows, ",") + "\n]\n"} {
			var got bytes.Buffer
			w, err := (&Format{options: Options{Document: document}}).NewWriter(t.Context(), &got, schema)
			if err != nil || w.Write(&column.Batch{Columns: batch.Columns}) != nil || w.Write(batch) != nil || w.Write(batch) != nil || w.Close() != nil {
				t.Fatal("the writer failed", err)
			}
			if got.String() != want {
				t.Errorf("%v as a document (%t): got %.300s, want %.300s", shape, document, got.String(), want)
			}
		}
	}
}

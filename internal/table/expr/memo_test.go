package expr_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// asDictionary lays out a vector's texts as a Parquet dictionary does. Its nulls point at a text.
func asDictionary(v *column.Vector, number uint64) *column.Vector {
	out := &column.Vector{Type: v.Type, Len: v.Len, Nulls: v.Nulls, Dictionary: number}
	for i := range v.Len {
		if i > 0 && v.IsNull(i) {
			out.Bounds = append(out.Bounds, out.Bounds[:2]...)
			continue
		}
		start := len(out.Data) + column.DictionaryStep
		out.Data = append(append(out.Data, make([]byte, column.DictionaryStep)...), v.Bytes(i)...)
		out.Bounds = append(out.Bounds, uint32(start), uint32(len(out.Data)))
	}
	return out
}

func TestTextsOfADictionaryGiveWhatOthersDo(t *testing.T) {
	const distinct = 12
	g := generator{rand.New(rand.NewPCG(*seed, 9)), map[string][]string{}}
	tables := []*table{newTable(t, "UTC"), newTable(t, "UTC")}
	for _, tb := range tables {
		g.fill(t, tb, distinct)
	}
	texts := []string{"s::int", "try(s::int)", "coalesce(s, 'none')", "s is null or length(s) > 2", "n > 0 and 1 // length(s) > 0"}
	for range 3 * *count {
		texts = append(texts, g.expression(g.oneOf([]string{"int", "text", "text", "bool", "bool", "list"}), 1+g.IntN(3)))
	}
	for i, text := range texts {
		e, err := tables[0].Compile(text)
		if err != nil {
			require.Greater(t, i, 4, err)
			continue
		}
		share := int64(memory.MinimumShare)
		if i%3 == 2 {
			share = g.Int64N(32 << 10) // so that room runs out
		}
		plain, remembering := e.NewEvaluator(), e.NewEvaluatorIn(memory.NewBudget(share).Open(share).NewAllowance())
		for _, number := range []int{0, 0, 1, 1, 0} {
			tb, rows := tables[number], make([]uint32, 1+g.IntN(20))
			for i := range rows {
				rows[i] = g.Uint32N(distinct)
			}
			whole := column.Batch{Len: distinct}
			for c, v := range tb.batch.Columns {
				if v.Type.InData() {
					v = asDictionary(v, uint64(1+2*c+number))
				}
				whole.Columns = append(whole.Columns, v)
			}
			want := tb.spell(plain.Eval(new(column.BatchSelection).Of(&tb.batch, rows)))
			require.Equal(t, want, tb.spell(remembering.Eval(new(column.BatchSelection).Of(&whole, rows))), text)
		}
	}
}

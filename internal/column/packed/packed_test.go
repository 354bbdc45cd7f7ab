package packed

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed/typedtest"
)

// Selected rows come in any order, and share their texts and elements.
func TestBatchesComeBackAsTheyWere(t *testing.T) {
	const rows = 300
	var packer Packer
	var selection column.BatchSelection
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		table := typedtest.RandomTable(seed, append(slices.Clone(typedtest.CommonScalars), column.Of(column.Null)), rows)
		unpacker := NewUnpacker(table.Schema)
		for _, n := range []int{2 * rows, 0, 1, rows} {
			picked := make([]uint32, n)
			for i := range picked {
				picked[i] = random.Uint32N(rows)
			}
			want := typedtest.Table{Schema: table.Schema, Batch: selection.Of(table.Batch, picked)}
			typedtest.Table{Schema: table.Schema, Batch: unpacker.Unpack(packer.Pack(want.Batch))}.MustEqual(t, want)
		}
	}
}

func TestIntegersTakeTheBytesThatTheyNeed(t *testing.T) {
	const overhead = 4 + 1 + 8 + 1
	schema := column.Schema{{Type: column.Of(column.Int)}}
	for width, pairs := range map[int][][2]int64{
		1: {{7, 7}, {-100, 155}, {math.MaxInt64, math.MaxInt64 - 255}},
		2: {{0, 256}, {math.MinInt64, math.MinInt64 + math.MaxUint16}},
		4: {{-1, math.MaxUint16}, {5, 5 + math.MaxUint32}},
		8: {{-1, math.MaxUint32}, {math.MaxInt64, math.MinInt64}},
	} {
		for _, pair := range pairs {
			data := new(Packer).Pack(&column.Batch{Len: 2, Columns: []*column.Vector{{Type: schema[0].Type, Len: 2, Ints: pair[:]}}})
			if got := NewUnpacker(schema).Unpack(data).Columns[0].Ints; !slices.Equal(got, pair[:]) || len(data) != overhead+2*width {
				t.Errorf("%v: got %v from %d bytes, want %d bytes each", pair, got, len(data), width)
			}
		}
	}
}

package rowcode

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
)

var (
	edgeInts   = []int64{0, 1, -1, 127, 128, 255, 256, -256, -257, math.MaxInt64, math.MinInt64}
	edgeFloats = []float64{0, math.Copysign(0, -1), 1.5, -1.5, math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 5e-324}
)

// appendRandom appends a value to v that is often an awkward one, or a repeat.
func appendRandom(v *column.Vector, r *rand.Rand) {
	number := func() int64 {
		if r.IntN(2) == 0 {
			return edgeInts[r.IntN(len(edgeInts))]
		}
		return int64(r.Uint64()) >> r.IntN(64)
	}
	switch t := v.Type; {
	case t.Kind == column.Null || r.IntN(8) == 0:
		v.AppendNull()
	case t.Form == column.Nanos:
		v.AppendWide(r.Int64N(1000), number())
	case t.HasHigh():
		v.AppendWide(number()>>8, number())
	case t.InInts():
		v.AppendInt(number())
	case t.Kind == column.Float:
		v.AppendFloat(edgeFloats[r.IntN(len(edgeFloats))])
	case t.InData():
		text := make([]byte, []int{0, 1, 2, 7, 8, 9, 16, 17, 253, 254, 300}[r.IntN(11)])
		for i := range text {
			text[i] = "aaaaaaab\x00\x01\x02\x80\xfe\xff"[r.IntN(14)]
		}
		v.AppendBytes(text)
	case t.Kind == column.Struct:
		for _, child := range v.Children {
			appendRandom(child, r)
		}
		v.Added()
	default:
		first := v.Children[0].Len
		for range r.IntN(3) {
			for _, child := range v.Children {
				appendRandom(child, r)
			}
		}
		v.AppendRange(first, v.Children[0].Len)
	}
}

func randomBatch(r *rand.Rand, rows int) (column.Schema, *column.Batch) {
	text, number := column.Of(column.String), column.Of(column.Int)
	pair := column.StructOf(column.Schema{{Name: "a", Type: column.Of(column.Float)}, {Name: "b", Type: column.ListOf(text)}})
	var schema column.Schema
	for _, t := range []*column.Type{
		text, number, column.Of(column.Float), column.Of(column.Null), column.DecimalOf(38, 2), pair,
		{Kind: column.Int, Form: column.Uint64}, {Kind: column.Timestamp, Form: column.Nanos},
		column.ListOf(number), column.ListOf(column.Of(column.Null)), column.MapOf(text, pair),
	} {
		schema = append(schema, column.Field{Type: t})
	}
	b := column.NewBatch(schema)
	for ; b.Len < rows; b.Len++ {
		for _, v := range b.Columns {
			appendRandom(v, r)
		}
	}
	return schema, b
}

func TestRecordsDecodeToTheirRows(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		schema, b := randomBatch(r, r.IntN(40))
		some := func() []int { return r.Perm(len(schema))[:r.IntN(4)] }
		l := Layout{Keys: some(), Mark: make([]byte, r.IntN(3)), Values: some(), Grouped: true}
		for _, c := range some() {
			l.Order = append(l.Order, Order{c, r.IntN(2) == 0, r.IntN(2) == 0})
		}
		encoder, decoder := NewEncoder(l), NewDecoder(schema, l)
		_, other := randomBatch(r, 20)
		decoder.Decode(encoder.Encode(other)) // which must leave nothing behind

		records, keys := encoder.Encode(b), NewEncoder(Layout{Keys: l.Keys}).Encode(b)
		decoded := decoder.Decode(records)
		for row := range b.Len {
			if !bytes.Equal(Group(records.At(row)), keys.At(row)) {
				t.Fatalf("seed %d, row %d: the group is not the key", seed, row)
			}
			for i, c := range l.Columns() {
				got, want := decoded[i], b.Columns[c]
				exact := i >= len(l.Keys)+len(l.Order) && want.Type.Kind == column.Float && !want.IsNull(row)
				if column.Compare(got, row, want, row) != 0 || exact && math.Float64bits(got.Floats[row]) != math.Float64bits(want.Floats[row]) {
					t.Fatalf("seed %d, row %d: a %s came back changed", seed, row, want.Type)
				}
			}
		}
	}
}

func TestRecordsCompareAsTheirValues(t *testing.T) {
	schema, b := randomBatch(rand.New(rand.NewPCG(1, 2)), 200)
	for c, v := range b.Columns {
		keys := NewEncoder(Layout{Keys: []int{c}}).Encode(b)
		for _, o := range []Order{{c, false, false}, {c, true, false}, {c, false, true}, {c, true, true}} {
			records := NewEncoder(Layout{Order: []Order{o}}).Encode(b)
			for n := range b.Len * b.Len {
				i, j := n/b.Len, n%b.Len
				want := column.Compare(v, i, v, j)
				if hasNull := v.IsNull(i) || v.IsNull(j); hasNull && o.NullsFirst || !hasNull && o.Descending {
					want = -want
				}
				if v.Type.Kind == column.Null {
					want = 0
				}
				if got := bytes.Compare(records.At(i), records.At(j)); got != want || bytes.Equal(keys.At(i), keys.At(j)) != (want == 0) {
					t.Fatalf("%s, %+v: %x and %x compare as %d, not %d", schema[c].Type, o, records.At(i), records.At(j), got, want)
				}
				if want != 0 && bytes.HasPrefix(records.At(i), records.At(j)) {
					t.Fatalf("%s: %x starts with %x", schema[c].Type, records.At(i), records.At(j))
				}
			}
		}
	}
}

func TestCodingAllocatesNothingForEachRow(t *testing.T) {
	schema, b := randomBatch(rand.New(rand.NewPCG(1, 3)), 2000)
	l := Layout{Keys: []int{0, 5}, Order: []Order{{Column: 10}}, Values: []int{1, 2, 4, 8}}
	encoder, decoder := NewEncoder(l), NewDecoder(schema, l)
	if n := testing.AllocsPerRun(3, func() { decoder.Decode(encoder.Encode(b)) }); n > 20 {
		t.Errorf("%v allocations for a batch", n)
	}
}

func TestFloatRanksAreThoseOfEachFloat(t *testing.T) {
	random, floats := rand.New(rand.NewPCG(4, 4)), make([]float64, 500)
	for i := range floats {
		bits := random.Uint64()
		floats[i] = []float64{edgeFloats[i%len(edgeFloats)], math.Float64frombits(bits), math.Float64frombits(bits | 0x7ff<<52)}[random.IntN(3)]
	}
	ranks := make([]int64, len(floats))
	FloatRanks(ranks, floats)
	for i, f := range floats {
		if ranks[i] != FloatRank(f) {
			t.Errorf("float %d, %v, has rank %x, want %x", i, f, ranks[i], FloatRank(f))
		}
	}
}

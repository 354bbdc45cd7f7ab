package column_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
)

func toBig(x column.Int128) *big.Int {
	n := big.NewInt(x.High)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(x.Low))
}

// randomInt128 gives numbers of every length, often next to a power of two.
func randomInt128(r *rand.Rand) column.Int128 {
	word := func() uint64 {
		return [...]uint64{0, 1, math.MaxUint64, r.Uint64(), r.Uint64()}[r.IntN(5)] >> r.IntN(64)
	}
	x := column.Int128{High: int64(word()>>1) * r.Int64N(2), Low: word()}
	if r.IntN(2) == 0 {
		return x.Neg()
	}
	return x
}

func TestInt128AgreesWithBigInts(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		x, y := randomInt128(r), randomInt128(r)
		a, b := toBig(x), toBig(y)
		check := func(op string, want *big.Int, got column.Int128, fits bool) {
			if fits && want.Cmp(toBig(got)) != 0 || !fits && want.BitLen() < 128 {
				t.Fatalf("%v %s %v = %v, not %v (fits: %v)", a, op, b, want, toBig(got), fits)
			}
		}
		sum, fits := x.Add(y)
		check("+", new(big.Int).Add(a, b), sum, fits)
		product, fits := x.Mul(y)
		check("*", new(big.Int).Mul(a, b), product, fits)
		if b.Sign() != 0 {
			quotient, remainder := x.QuoRem(y)
			check("/", new(big.Int).Quo(a, b), quotient, true)
			check("%", new(big.Int).Rem(a, b), remainder, true)
		}
		places := r.IntN(column.MaxDigits + 1)
		unit := toBig(column.Pow10(places))
		exact := new(big.Rat).SetFrac(a, unit)
		rounded, _ := new(big.Int).SetString(exact.FloatString(0), 10) // halves go away from zero
		shifted, fits := x.Shift(-places)
		check("shifted", rounded, shifted, fits)
		near, _ := exact.Float64()
		require.InDelta(t, near, x.Float(places), math.Abs(near)*1e-12)
		require.Equal(t, a.Cmp(b), x.Compare(y))
		require.Equal(t, a.CmpAbs(unit) < 0, column.DecimalOf(places, 0).Holds(x))
	}
}

func appendRandom(r *rand.Rand, v *column.Vector) {
	switch t := v.Type; {
	case r.IntN(5) == 0 || t.Kind == column.Null:
		v.AppendNull()
	case t.HasHigh():
		v.AppendWide(r.Int64N(3), r.Int64N(3))
	case t.InInts():
		v.AppendInt(r.Int64N(5) - 2)
	case t.Kind == column.Float:
		v.AppendFloat([]float64{math.NaN(), math.Inf(1), 0, -1.5}[r.IntN(4)])
	case t.InData():
		v.AppendBytes([]byte("abc")[r.IntN(4):])
	case t.Kind == column.Struct:
		for _, child := range v.Children {
			appendRandom(r, child)
		}
		v.Added()
	default:
		start := v.Children[0].Len
		for range r.IntN(3) {
			for _, child := range v.Children {
				appendRandom(r, child)
			}
		}
		v.AppendRange(start, v.Children[0].Len)
	}
}

func TestCopiesAndSelectionsKeepValues(t *testing.T) {
	r, text := rand.New(rand.NewPCG(3, 4)), column.Of(column.String)
	record := column.StructOf(column.Schema{{Name: "a", Type: column.DecimalOf(30, 2)}, {Name: "b", Type: column.ListOf(text)}})
	for _, typ := range []*column.Type{
		column.Of(column.Null), column.Of(column.Int), column.Of(column.Float), column.DecimalOf(20, 0), text, record, column.MapOf(text, record),
	} {
		src, copied := column.NewVector(typ), column.NewVector(typ)
		var selection column.Selection
		for range 50 {
			src.Reset()
			copied.Reset()
			rows := make([]uint32, 1+r.IntN(6))
			for i := range rows {
				appendRandom(r, src)
				rows[i] = r.Uint32N(uint32(len(rows)))
			}
			copied.AppendAll(selection.Of(src, rows))
			copied.AppendAll(src)
			require.Equal(t, 2*len(rows), copied.Len)
			for i, row := range rows {
				require.Zero(t, column.Compare(copied, i, src, int(row)), typ)
				require.Zero(t, column.Compare(copied, len(rows)+i, src, i), typ)
			}
		}
	}
}

func TestOrder(t *testing.T) {
	floats := &column.Vector{Type: column.Of(column.Float), Len: 5, Floats: []float64{math.Inf(-1), 0, math.Inf(1), math.NaN(), -9}}
	floats.SetNull(4)
	lists := &column.Vector{Type: column.ListOf(floats.Type), Len: 5, Bounds: []uint32{0, 0, 0, 1, 0, 2, 1, 2, 4, 5}, Children: []*column.Vector{floats}}
	unsigned := &column.Vector{Type: &column.Type{Kind: column.Int, Form: column.Uint64}, Len: 2, Ints: []int64{5, -1}}
	nanos := &column.Vector{Type: &column.Type{Kind: column.Timestamp, Form: column.Nanos}, Len: 3, Ints: []int64{1, 1, 2}, High: []int64{0, 999, 0}}
	for _, rising := range []*column.Vector{floats, lists, unsigned, nanos} {
		for i := 1; i < rising.Len; i++ {
			assert.Equal(t, -1, column.Compare(rising, i-1, rising, i), "%s %d", rising.Type, i)
			assert.Equal(t, 1, column.Compare(rising, i, rising, i-1), "%s %d", rising.Type, i)
		}
	}
}

func TestAnExactNameBeatsAnotherCase(t *testing.T) {
	s := column.Schema{{Name: "Id"}, {Name: "id"}}
	assert.Equal(t, []int{1, 0, -1}, []int{s.Index("id"), s.Index("ID"), s.Index("x")})
}

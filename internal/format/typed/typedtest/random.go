package typedtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// CommonScalars are the types that both formats hold as they are.
var CommonScalars = []*column.Type{
	column.Of(column.Bool), column.Of(column.Int), column.Of(column.Float), column.Of(column.String), column.Of(column.Bytes),
	column.Of(column.Date), column.Of(column.Timestamp),
	column.DecimalOf(2, 1), column.DecimalOf(9, 2), column.DecimalOf(18, 0), column.DecimalOf(19, 4), column.DecimalOf(38, 10),
	{Kind: column.Int, Form: column.Int32}, {Kind: column.Float, Form: column.Float32}, {Kind: column.String, Form: column.UUID},
	{Kind: column.Int, Form: column.Millis}, {Kind: column.Int, Form: column.TimeOfDay},
	{Kind: column.Timestamp, Form: column.Millis}, {Kind: column.Timestamp, Zoneless: true}, {Kind: column.Timestamp, Form: column.Nanos, Zoneless: true},
}

// RandomTable returns a column of each scalar and some nested ones, whose values
// vary in how often they repeat and are null.
func RandomTable(seed uint64, scalars []*column.Type, rows int) Table {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), scalars: scalars}
	var table Table
	for i := range len(scalars) + 5 {
		t := scalars[i%len(scalars)]
		if i >= len(scalars) {
			t = g.nested(3)
		}
		table.Schema = append(table.Schema, column.Field{Name: fmt.Sprint("c", i), Type: t})
	}
	table.Batch = column.NewBatch(table.Schema)
	for _, v := range table.Batch.Columns {
		for v.Len < rows {
			g.nulls, g.distinct = []float64{0, 0, 0.001, 0.3, 1}[g.IntN(5)], []uint64{1, 5, 1000, math.MaxUint64}[g.IntN(4)]
			for range min(1+g.IntN(2*rows), rows-v.Len) {
				g.append(v)
			}
		}
	}
	table.Batch.Len = rows
	return table
}

type generator struct {
	*rand.Rand
	scalars  []*column.Type
	nulls    float64
	distinct uint64
}

func (g *generator) nested(depth int) *column.Type {
	inner := func() *column.Type {
		if depth == 1 || g.IntN(3) == 0 {
			return g.scalars[g.IntN(len(g.scalars))]
		}
		return g.nested(depth - 1)
	}
	switch g.IntN(3) {
	case 0:
		return column.ListOf(inner())
	case 1:
		return column.MapOf(column.Of(column.String), inner())
	}
	return column.StructOf(column.Schema{{Name: "a", Type: inner()}, {Name: "b", Type: inner()}})
}

func (g *generator) append(v *column.Vector) {
	switch t := v.Type; {
	case g.Float64() < g.nulls || t.Kind == column.Null:
		v.AppendNull()
	case t.Kind == column.Struct:
		for _, child := range v.Children {
			g.append(child)
		}
		v.Added()
	case t.Kind >= column.List:
		first := v.Children[0].Len
		for i := range g.IntN(4) {
			if t.Kind == column.Map {
				v.Children[0].AppendBytes(fmt.Append(nil, "key", i))
			}
			g.append(v.Children[len(v.Children)-1])
		}
		v.AppendRange(first, v.Children[0].Len)
	default:
		appendScalar(v, int64((g.Uint64N(g.distinct)+1)*0x9e3779b97f4a7c15))
	}
}

// appendScalar appends the value of v's type that some bits stand for.
func appendScalar(v *column.Vector, bits int64) {
	const centuryMicros = 36500 * typed.MicrosPerDay
	unsigned := uint64(bits)
	switch t := v.Type; {
	case t.Kind == column.Float && unsigned%16 == 0:
		v.AppendFloat([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 0}[unsigned/16%4])
	case t.Kind == column.Float:
		v.AppendFloat(float64(bits>>44) / 8)
	case t.Form == column.UUID:
		v.Extend(typed.AppendUUIDText(v.Data, fmt.Appendf(nil, "%016x", unsigned)))
	case t.InData():
		v.AppendBytes(fmt.Appendf(nil, "%x%s", unsigned, strings.Repeat("é", 20))[:unsigned%29*2])
		if unsigned>>60 == 0 { // fewer than 16 digits would put the cut inside a character
			v.Bounds[2*v.Len-1] = v.Bounds[2*v.Len-2]
		}
	case t.Kind == column.Decimal:
		_, n := column.Int128{High: bits >> 1, Low: unsigned}.QuoRem(column.Pow10(t.Precision))
		if v.AppendInt(int64(n.Low)); t.HasHigh() {
			v.High = append(v.High, n.High)
		}
	case t.Form == column.Nanos:
		v.AppendWide(int64(unsigned%1000), bits%centuryMicros)
	case t.Kind == column.Timestamp:
		v.AppendInt(bits % centuryMicros / 1000 * 1000)
	case t.Kind == column.Date:
		v.AppendInt(bits % 36500)
	case t.Kind == column.Bool:
		v.AppendInt(int64(unsigned >> 63))
	default:
		v.AppendInt(narrow(t.Form, bits))
	}
}

func narrow(form column.Form, bits int64) int64 {
	switch form {
	case column.Int8, column.Int16, column.Int32:
		return bits >> (64 - 8<<(form-column.Int8))
	case column.Uint8, column.Uint16, column.Uint32:
		return int64(uint64(bits) >> (64 - 8<<(form-column.Uint8)))
	case column.Millis, column.TimeOfDay, column.NanosOfDay:
		return int64(uint64(bits)%86_400_000) * 1000
	}
	return bits
}

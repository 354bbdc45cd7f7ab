package aggregate

import (
	"fmt"
	"math"
	"math/big"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A Lane is the values of one call, which a [Reducer] needs in order.
type Lane struct {
	Order []rowcode.Order
	Value rowcode.Layout

	call    Call
	notNull []int
	result  int
	count   int // for a quantile, the word of the state that counts its values
}

// Rows appends the rows of b that belong in the lane.
func (l *Lane) Rows(rows []uint32, b *column.Batch) []uint32 {
	return Passing(rows, b, l.call.Filter, l.notNull)
}

func (p *Plan) addLane(call Call) error {
	l := &Lane{Order: call.Order, Value: rowcode.Layout{Values: call.Args}, call: call, notNull: call.Args, result: len(p.Results)}
	t := p.schema[call.Args[0]].Type
	switch {
	case call.Func == "list":
		l.notNull, t = nil, column.ListOf(t)
	case call.Func == "string_agg" && t.InData():
		t = column.Of(column.String)
	case call.Func == "quantile_cont" && (t.Kind == column.Float || t.Kind == column.Decimal || t.Kind == column.Timestamp):
		l.Order, l.Value, l.count = []rowcode.Order{{Column: call.Args[0]}}, rowcode.Layout{}, p.words
		count := Call{Func: "count", Args: call.Args, Filter: call.Filter}
		f, _ := functionFor(p.schema, count)
		p.place(count, f, -1)
	default:
		return fmt.Errorf("%s does not take a column of type %s", call.Func, t)
	}
	p.Lanes, p.Results = append(p.Lanes, l), append(p.Results, column.Field{Name: call.Name, Type: t})
	return nil
}

// A collector takes one lane of one group after the other, and keeps the records
// that it needs.
type collector struct {
	*Lane
	decoder *rowcode.Decoder
	out     *column.Vector

	kept      shuffle.Batch
	ends      []int     // in kept, of each closed group
	fractions []float64 // of each closed group: where its quantile lies between two values
	seen      int64     // in the open group
}

func (p *Plan) newCollector(l *Lane) *collector {
	layout := l.Value
	if len(layout.Values) == 0 {
		layout.Order = l.Order
	}
	return &collector{Lane: l, decoder: rowcode.NewDecoder(p.schema, layout), out: &column.Vector{Type: p.Results[l.result].Type}}
}

// position returns where a group's quantile lies among its values.
func (c *collector) position(state []int64) float64 {
	return float64(state[c.count]-1) * c.call.Fraction
}

func (c *collector) add(state []int64, order, value []byte) {
	if len(c.Value.Values) > 0 {
		c.kept.Append(value)
	} else if at := c.position(state); c.seen == int64(at) || c.seen == int64(math.Ceil(at)) {
		c.kept.Append(order)
	}
	c.seen++
}

func (c *collector) close(state []int64) {
	if c.ends, c.seen = append(c.ends, c.kept.Len()), 0; len(c.Value.Values) == 0 {
		_, fraction := math.Modf(c.position(state))
		c.fractions = append(c.fractions, fraction)
	}
}

// results returns a value for each closed group.
func (c *collector) results() *column.Vector {
	closed := c.kept.Slice(0, c.closedRecords())
	values, out := c.decoder.Decode(&closed)[0], c.out
	out.Children = nil
	out.Reset()
	start := 0
	for i, end := range c.ends {
		switch {
		case start == end:
			out.AppendNull()
		case c.call.Func == "list":
			out.AppendRange(start, end)
		case c.call.Func == "string_agg":
			out.Extend(appendJoined(out.Data, values, start, end, c.call.Separator))
		default:
			appendBetween(out, values, start, end-1, c.fractions[i])
		}
		start = end
	}
	if c.call.Func == "list" {
		out.Children = []*column.Vector{values}
	}
	return out
}

func (c *collector) closedRecords() int {
	if len(c.ends) == 0 {
		return 0
	}
	return c.ends[len(c.ends)-1]
}

// forgetClosed keeps only the records of the open group.
func (c *collector) forgetClosed() {
	c.kept.DropFirst(c.closedRecords())
	c.ends, c.fractions = c.ends[:0], c.fractions[:0]
}

func appendJoined(dst []byte, texts *column.Vector, start, end int, separator string) []byte {
	dst = append(dst, texts.Bytes(start)...)
	for i := start + 1; i < end; i++ {
		dst = append(append(dst, separator...), texts.Bytes(i)...)
	}
	return dst
}

// appendBetween appends the value that lies a fraction of the way from one to
// another, rounded as DuckDB rounds it.
func appendBetween(out, values *column.Vector, low, high int, fraction float64) {
	switch t := out.Type; {
	case low == high:
		out.AppendFrom(values, low)
	case t.Kind == column.Float:
		out.AppendFloat(between(values.Floats[low], values.Floats[high], fraction))
	case t.Kind == column.Timestamp:
		out.AppendFrom(values, low)
		out.Ints[out.Len-1] = int64(math.Round(between(float64(values.Ints[low]), float64(values.Ints[high]), fraction)))
	default:
		out.AppendFrom(values, low)
		out.SetInt128(out.Len-1, decimalBetween(values.Int128(low), values.Int128(high), fraction))
	}
}

func between(low, high, fraction float64) float64 {
	return float64(low*(1-fraction)) + float64(high*fraction) // the conversions forbid fusing
}

// decimalBetween cuts toward zero, and is exact where a float would not be.
func decimalBetween(low, high column.Int128, fraction float64) column.Int128 {
	const exact = 1e15
	if l, h := low.Float(0), high.Float(0); math.Abs(l) < exact && math.Abs(h) < exact {
		return column.Widen(int64(l + float64((h-l)*fraction)))
	}
	widen := func(x column.Int128) *big.Rat {
		n := new(big.Int).Lsh(big.NewInt(x.High), 64)
		return new(big.Rat).SetInt(n.Add(n, new(big.Int).SetUint64(x.Low)))
	}
	x := new(big.Rat).Sub(widen(high), widen(low))
	x.Add(x.Mul(x, new(big.Rat).SetFloat64(fraction)), widen(low))
	n := new(big.Int).Quo(x.Num(), x.Denom())
	upper := new(big.Int).Rsh(n, 64)
	return column.Int128{High: upper.Int64(), Low: n.Sub(n, new(big.Int).Lsh(upper, 64)).Uint64()}
}

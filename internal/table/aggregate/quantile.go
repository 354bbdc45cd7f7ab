package aggregate

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
)

// A quantile is one of those that share a lane.
type quantile struct {
	fraction float64
	result   int
}

// Pooled reports whether the lane is one of quantiles. Then order means nothing, and
// a record may hold any number of values, as [Lane.Pack] writes them.
func (l *Lane) Pooled() bool { return len(l.quantiles) > 0 }

// Pack appends the values of some rows, as words that sort as they do.
func (l *Lane) Pack(dst []byte, b *column.Batch, rows []uint32) []byte {
	order := binary.NativeEndian
	switch v := b.Columns[l.call.Args[0]]; {
	case v.Type.Kind == column.Float:
		for _, row := range rows {
			dst = order.AppendUint64(dst, uint64(rowcode.FloatRank(v.Floats[row])))
		}
	case v.Type.HasHigh():
		for _, row := range rows {
			dst = order.AppendUint64(order.AppendUint64(dst, uint64(v.High[row])), uint64(v.Ints[row]^math.MinInt64))
		}
	default:
		for _, row := range rows {
			dst = order.AppendUint64(dst, uint64(v.Ints[row]))
		}
	}
	return dst
}

// A pool is the collector of a lane of quantiles. Each lies between two picks.
type pool struct {
	*Lane
	selector *selector // which holds one lane's values at a time
	width    int
	out      []*column.Vector

	count   int // of the open group's values, once they are settled
	picks   []pick
	pending []*pick
}

func (p *Plan) newPool(l *Lane, s *selector) *pool {
	t := p.schema[l.call.Args[0]].Type
	c := &pool{Lane: l, selector: s, width: 1, picks: make([]pick, 2*len(l.quantiles))}
	if t.HasHigh() {
		c.width = 2
	}
	for i := range l.quantiles {
		c.out, c.pending = append(c.out, column.NewVector(t)), append(c.pending, &c.picks[2*i], &c.picks[2*i+1])
	}
	return c
}

func (c *pool) add(values []byte) {
	c.selector.width = c.width
	c.selector.add(c.selector.pile(0), memory.As[int64](values))
}

// position returns where a quantile lies among the values.
func (c *pool) position(q quantile) float64 { return float64(c.count-1) * q.fraction }

func (c *pool) settle() {
	c.count = c.selector.pile(0).count
	for i, q := range c.quantiles {
		c.picks[2*i].place, c.picks[2*i+1].place = int(c.position(q)), int(math.Ceil(c.position(q)))
	}
	c.selector.find(0, 0, c.pending)
}

func (c *pool) close() {
	for i, q := range c.quantiles {
		if at := c.position(q); c.count == 0 {
			c.out[i].AppendNull()
		} else {
			appendBetween(c.out[i], c.picks[2*i].value, c.picks[2*i+1].value, at-math.Floor(at))
		}
	}
	c.count = 0
}

func (c *pool) results(dst []*column.Vector) {
	for i, q := range c.quantiles {
		dst[q.result] = c.out[i]
	}
}

func (c *pool) forgetClosed() {
	for _, out := range c.out {
		out.Reset()
	}
}

// appendBetween appends the value that lies a fraction of the way from one packed
// value to another, rounded as DuckDB rounds it.
func appendBetween(out *column.Vector, low, high [2]int64, fraction float64) {
	switch t := out.Type; {
	case t.Kind == column.Float && fraction == 0:
		out.AppendFloat(rowcode.FloatOf(low[0]))
	case t.Kind == column.Float:
		out.AppendFloat(between(rowcode.FloatOf(low[0]), rowcode.FloatOf(high[0]), fraction))
	case t.HasHigh():
		unpack := func(w [2]int64) column.Int128 { return column.Int128{High: w[0], Low: uint64(w[1] ^ math.MinInt64)} }
		x := decimalBetween(unpack(low), unpack(high), fraction)
		out.AppendWide(x.High, int64(x.Low))
	case fraction == 0:
		out.AppendInt(low[0])
	case t.Kind == column.Timestamp:
		out.AppendInt(int64(math.Round(between(float64(low[0]), float64(high[0]), fraction))))
	default:
		out.AppendInt(int64(decimalBetween(column.Widen(low[0]), column.Widen(high[0]), fraction).Low))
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

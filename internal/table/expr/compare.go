package expr

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// A comparison is the set of outcomes for which it is true.
type comparison uint8

const (
	less    = comparison(simd.Less)
	equal   = comparison(simd.Equal)
	greater = comparison(simd.Greater)
)

var (
	comparisons = map[string]comparison{"<": less, "<=": less | equal, "=": equal, "!=": less | greater, ">=": equal | greater, ">": greater}
	mirrored    = map[string]string{"<": ">", "<=": ">=", "=": "=", "!=": "!=", ">=": "<=", ">": "<"}
)

// holds takes an order of -1, 0 or 1.
func (want comparison) holds(order int) int64 { return int64(want >> (uint(order+1) & 3) & 1) }

func (want comparison) needsOrder() bool { return want != equal && want != less|greater }

func checkComparison(c *call) *Expr { return c.compare(c.args[0], c.args[1]) }

// compare checks the comparison that c is named for. It puts a constant on the right.
func (c *call) compare(a, b *Expr) *Expr {
	want := comparisons[c.name]
	if a.value != nil && b.value == nil {
		return c.as(mirrored[c.name]).compare(b, a)
	}
	var args []*Expr
	if want.needsOrder() {
		args = c.unify([]*Expr{c.exact(ordered(a)), c.exact(ordered(b))})
	} else {
		args = c.comparable([]*Expr{a, b})
	}
	e := &Expr{Type: boolType, args: c.measured(args), run: want.run}
	if limit := e.args[1].value; limit != nil && !limit.IsNull(0) {
		if e.pick = want.picker(limit); e.pick != nil {
			e.run = anyOf(e.pick)
		}
	}
	return c.build(e)
}

func (want comparison) run(n *node) {
	a, b, out := n.in[0], n.in[1], n.out.Ints
	switch t := a.Type; {
	case t.InInts() && !t.HasHigh():
		ys := b.Ints[:len(out)]
		for i, x := range a.Ints[:len(out)] {
			out[i] = want.holds(bit(x > ys[i]) - bit(x < ys[i]))
		}
	case t.Kind == column.Float:
		for i, x := range a.Floats {
			y := b.Floats[i]
			if out[i] = want.holds(bit(x > y) - bit(x < y)); math.IsNaN(x + y) {
				out[i] = want.holds(column.CompareFloats(x, y))
			}
		}
	case t.InData() && !want.needsOrder():
		for i := range out {
			out[i] = want.holds(bit(!bytes.Equal(a.Bytes(i), b.Bytes(i))))
		}
	default:
		for i := range out {
			out[i] = want.holds(column.Compare(a, i, b, i))
		}
	}
}

// anyOf makes a kernel that says whether any of the pickers takes a value.
//
//go:noinline
func anyOf(pickers ...picker) kernel {
	return func(n *node) {
		out := n.out.Ints
		clear(out)
		n.picks = reuse.Slice(n.picks, len(out))
		for _, pick := range pickers {
			for _, i := range n.picks[:pick(n.in[0], n.ev.all[:len(out)], n.picks)] {
				out[i] = 1
			}
		}
	}
}

// picker returns the quick way to compare values with a constant, if there is one.
//
// The makers of kernels are kept from being inlined, as the compiler then copies
// the closure and inlines nothing within the copy.
func (want comparison) picker(limit *column.Vector) picker {
	switch t := limit.Type; {
	case t.InInts() && !t.HasHigh():
		return want.pickInts(limit.Ints[0])
	case t.Kind == column.Float && !math.IsNaN(limit.Floats[0]):
		return want.pickFloats(limit.Floats[0])
	case t.InData() && !want.needsOrder():
		return pickText(bytes.Clone(limit.Bytes(0)), bit(want != equal))
	}
	return nil
}

// pickInts tests for lying within a range, or outside one, which is one unsigned comparison.
//
//go:noinline
func (want comparison) pickInts(limit int64) picker {
	wanted, outside := simd.Outcomes(want), bit(want&equal == 0)
	if outside == 1 {
		want = ^want
	}
	low, high := limit, limit
	if want&less != 0 {
		low = math.MinInt64
	}
	if want&greater != 0 {
		high = math.MaxInt64
	}
	return func(v *column.Vector, rows, dst []uint32) int {
		values, low, width := v.Ints, low, uint64(high-low)
		done, count := simd.Select(dst, rows, values, limit, wanted)
		for _, row := range rows[done:] {
			dst[count] = row
			count += bit(uint64(values[row]-low) <= width) ^ outside
		}
		return count
	}
}

//go:noinline
func (want comparison) pickFloats(limit float64) picker {
	return func(v *column.Vector, rows, dst []uint32) int {
		values := v.Floats
		done, count := simd.Select(dst, rows, values, limit, simd.Outcomes(want))
		for _, row := range rows[done:] {
			dst[count] = row
			count += int(want.holds(1 - bit(values[row] <= limit) - bit(values[row] < limit))) // NaN is greater
		}
		return count
	}
}

// pickText compares lengths and first words without a branch, and reads on only
// where those agree.
//
//go:noinline
func pickText(wanted []byte, unequal int) picker {
	const word = 8
	var padded [word]byte
	mask := ^uint64(0) >> (64 - 8*copy(padded[:], wanted))
	head, length := binary.LittleEndian.Uint64(padded[:]), uint32(len(wanted))
	return func(v *column.Vector, rows, dst []uint32) (count int) {
		data, bounds, short, done := v.Data[:cap(v.Data)], v.Bounds, length <= word, 0
		if short {
			done, count = simd.SelectTexts(dst, rows, bounds, data, head, len(wanted), unequal == 1)
		}
		for _, row := range rows[done:] {
			start, end := uint(bounds[2*row]), uint(bounds[2*row+1])
			differs, fits := uint64(uint32(end-start)^length), start+word <= uint(len(data))
			if fits {
				differs |= binary.LittleEndian.Uint64(data[start:start+word])&mask ^ head
			}
			if (!short || !fits) && differs == 0 {
				differs = uint64(bit(!bytes.Equal(data[start:end], wanted)))
			}
			dst[count] = row
			count += bit(differs == 0) ^ unequal
		}
		return count
	}
}

func checkBetween(c *call) *Expr {
	return checkLogic(c.as("and", c.as(">=").compare(c.args[0], c.args[1]), c.as("<=").compare(c.args[0], c.args[2])))
}

func checkNotDistinct(c *call) *Expr {
	return c.build(&Expr{Type: boolType, mode: lenient, args: c.measured(c.comparable(c.args)), run: func(n *node) {
		for i := range n.out.Ints {
			n.out.Ints[i] = truth(column.Compare(n.in[0], i, n.in[1], i) == 0)
		}
	}})
}

// checkExtreme is least and greatest, which pass over nulls.
func checkExtreme(c *call) *Expr {
	args, better := c.unify(mapped(c.args, func(e *Expr) *Expr { return c.carried(ordered(e)) })), 1
	if c.name == "least" {
		better = -1
	}
	return c.build(&Expr{Type: args[0].Type, mode: lenient, args: args, run: func(n *node) {
		if extremeOfNumbers(n, better) {
			return
		}
		n.out.Reset()
		for i := range n.rows {
			best := n.in[0]
			for _, v := range n.in[1:] {
				if !v.IsNull(i) && (best.IsNull(i) || column.Compare(v, i, best, i) == better) {
					best = v
				}
			}
			n.out.AppendFrom(best, i)
		}
	}})
}

// extremeOfNumbers is least or greatest for words or floats with no nulls. It reports
// whether the arguments are such.
func extremeOfNumbers(n *node, better int) bool {
	t := n.Type
	if t.Kind != column.Float && !t.OrdersAsInts() ||
		slices.ContainsFunc(n.in, func(v *column.Vector) bool { return len(v.Nulls) > 0 }) {
		return false
	}
	copy(n.out.Ints, n.in[0].Ints)
	copy(n.out.Floats, n.in[0].Floats)
	for _, v := range n.in[1:] {
		flip := int64(better >> 1) // which reverses the order for least
		for i, best := range n.out.Ints {
			n.out.Ints[i] = max(best^flip, v.Ints[i]^flip) ^ flip
		}
		for i, best := range n.out.Floats {
			if column.CompareFloats(v.Floats[i], best) == better {
				n.out.Floats[i] = v.Floats[i]
			}
		}
	}
	return true
}

package dense

import (
	"math"
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// A grid numbers keys by their places along its axes, each of which takes some bits. It starts
// with an axis for each column. If those take too many, as they do for a country, a city and a
// postal code, one axis takes over all the columns, and numbers only the keys that come.
type grid struct {
	keys     []int
	axes     []axis
	mostBits int
	rows     int
	places   []int64
}

// An axis stands for some columns of a key. The place of a close number is its low
// bits, as many as keep those so far apart. Other values are registered.
type axis struct {
	columns     []int
	bits        int
	close       bool
	least, most int64
	register    register
}

const (
	mostGridBits  = 20
	mostCloseBits = 16

	tooFar = (unnumbered + 1) / 2 // a bit that puts a key out of range
)

// newGrid returns a grid for up to so many numbers.
func newGrid(keys []int, longest int) grid {
	g := grid{keys: keys, mostBits: min(bits.Len(uint(longest))-1, mostGridBits)}
	for k := range keys {
		g.axes = append(g.axes, axis{columns: keys[k : k+1], close: true, least: math.MaxInt64, most: math.MinInt64})
	}
	return g
}

// number reports whether the numbers of earlier batches still hold.
func (g *grid) number(numbers []int64, b *column.Batch) (hold bool) {
	if g.rows += b.Len; len(g.axes) == 1 {
		g.axes[0].registerAll(numbers, b)
		return true
	}
	clear(numbers)
	hold, total := true, 0
	for k := range g.axes {
		a := &g.axes[k]
		wasClose, had := a.close, a.bits
		places, mask := g.placesAlong(a, b)
		if total += a.bits; total > g.mostBits {
			g.axes, g.rows = []axis{{columns: g.keys}}, 0
			g.number(numbers, b)
			return false
		}
		hold = hold && a.close == wasClose && a.bits == had
		appendBits(numbers, places, mask, a.bits)
	}
	return hold
}

// placesAlong returns the places of b's rows, of which only the bits of mask count.
func (g *grid) placesAlong(a *axis, b *column.Batch) (places []int64, mask int64) {
	if v := b.Columns[a.columns[0]]; a.close && v.Type.InInts() && len(v.Nulls) == 0 {
		a.least, a.most, _ = simd.Stretch(a.least, a.most, v.Ints[:b.Len])
		if a.bits = bits.Len64(uint64(a.most - a.least)); a.bits <= mostCloseBits {
			return v.Ints[:b.Len], 1<<a.bits - 1
		}
	}
	a.close, g.places = false, reuse.Slice(g.places, b.Len)
	a.registerAll(g.places, b)
	a.bits = bits.Len(uint(max(a.register.count, 1) - 1))
	return g.places, 1<<a.bits - 1 | tooFar // which only an unnumbered value has
}

func (a *axis) registerAll(numbers []int64, b *column.Batch) {
	clear(numbers)
	for _, c := range a.columns {
		a.register.extend(numbers, b.Columns[c])
	}
}

func appendBits(numbers, places []int64, mask int64, width int) {
	places = places[:len(numbers)]
	for i, number := range numbers {
		numbers[i] = number<<(width&63) | places[i]&mask
	}
}

// crowded reports whether a register is full, or has hardly met a value twice.
func (g *grid) crowded() bool {
	for k := range g.axes {
		a := &g.axes[k]
		if count := a.register.count; a.register.full() || count > mostPieces/8 && 16*count > 15*g.rows*len(a.columns) {
			return true
		}
	}
	return false
}

func (g *grid) registerBytes() (bytes int64) {
	for k := range g.axes {
		bytes += int64(len(g.axes[k].register.slots)) * slotBytes
	}
	return bytes
}

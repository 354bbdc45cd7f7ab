package aggregate

import (
	"errors"
	"fmt"
	"math"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
)

// In each state of this file, word 0 counts the rows, or at least is zero for none.

type counter struct{ columns }

func (*counter) update(_ *States, words []int64, states []uint32, _ int) {
	for _, state := range states {
		words[state]++
	}
}

func (*counter) merge(_ *States, dst, src []int64) { dst[0] += src[0] }

func (k *counter) results(_ *States, words []int64, states []uint32, dst []*column.Vector) error {
	out := k.start(words, states, 0, dst)
	for i, state := range states {
		out.Ints[i] = words[state]
	}
	return nil
}

// exactSum adds ints or decimals. The words after the count are signed digits in
// base 2^64, the lowest first, so the upper ones are rarely touched.
type exactSum struct {
	columns
	wide  bool
	scale int
}

// overflows adds x to a digit, and reports whether that has wrapped around.
func overflows(digit *int64, x int64) bool {
	before := *digit
	*digit += x
	return (before^*digit)&(x^*digit) < 0
}

// addDigit adds x to a digit, and returns the carry: -1, 0 or 1.
func addDigit(digit *int64, x int64) int64 {
	if overflows(digit, x) {
		return x>>63 | 1
	}
	return 0
}

func addWide(w []int64, low, high int64) {
	w[3] += addDigit(&w[2], addDigit(&w[1], low)) + addDigit(&w[2], high)
}

func (k *exactSum) update(_ *States, words []int64, states []uint32, first int) {
	values := k.in.Ints[first:][:len(states)]
	if k.wide {
		for i, state := range states {
			words[state]++
			addWide(words[state:], values[i], k.in.High[first+i]-values[i]>>63)
		}
		return
	}
	for i, state := range states {
		at := uint(state)
		if words[at]++; overflows(&words[at+1], values[i]) {
			words[at+2] += values[i]>>63 | 1
		}
	}
}

func (k *exactSum) merge(_ *States, dst, src []int64) {
	if dst[0] += src[0]; k.wide {
		addWide(dst, src[1], src[2])
		dst[3] += src[3]
	} else {
		dst[2] += addDigit(&dst[1], src[1]) + src[2]
	}
}

func (k *exactSum) results(_ *States, words []int64, states []uint32, dst []*column.Vector) error {
	out := k.start(words, states, 1, dst)
	for i, state := range states {
		w := words[state:]
		sum := column.Int128{High: w[2] + w[1]>>63, Low: uint64(w[1])}
		switch {
		case k.wide && (w[3] != 0 || w[2] == math.MinInt64):
			return errors.New("the sum overflows 38 digits: cast the values to float")
		case out.Type.Kind == column.Float:
			out.Floats[i] = sum.Float(k.scale) / float64(max(w[0], 1))
		case !sum.IsInt64() && !out.Type.Holds(sum):
			return overflow(out.Type)
		default:
			out.SetInt128(i, sum)
		}
	}
	return nil
}

func overflow(t *column.Type) error {
	return fmt.Errorf("the sum overflows the type %s: cast the values to a wider one", t)
}

// narrowSum is an exactSum of 64-bit values that needs no count, in a word less. Its
// word 0 has the upper digit above a bit that is set by any row.
type narrowSum struct{ columns }

func (k *narrowSum) update(_ *States, words []int64, states []uint32, first int) {
	values := k.in.Ints[first:][:len(states)]
	for i, state := range states {
		at := uint(state)
		if words[at] |= 1; overflows(&words[at+1], values[i]) {
			words[at] += 2 * (values[i]>>63 | 1)
		}
	}
}

func (*narrowSum) merge(_ *States, dst, src []int64) {
	dst[0] = (dst[0] + src[0]&^1 + 2*addDigit(&dst[1], src[1])) | src[0]&1
}

func (k *narrowSum) results(_ *States, words []int64, states []uint32, dst []*column.Vector) error {
	out := k.start(words, states, 1, dst)
	for i, state := range states {
		w := words[state:]
		sum := column.Int128{High: w[0]>>1 + w[1]>>63, Low: uint64(w[1])}
		if !sum.IsInt64() && !out.Type.Holds(sum) {
			return overflow(out.Type)
		}
		out.SetInt128(i, sum)
	}
	return nil
}

func asFloat(word int64) float64 { return math.Float64frombits(uint64(word)) }
func asWord(f float64) int64     { return int64(math.Float64bits(f)) }

type floatSum struct {
	columns
	average bool
}

func (k *floatSum) update(_ *States, words []int64, states []uint32, first int) {
	values := k.in.Floats[first:][:len(states)]
	for i, state := range states {
		count, sum := &words[state], &words[uint(state)+1]
		*count, *sum = *count+1, asWord(asFloat(*sum)+values[i])
	}
}

func (*floatSum) merge(_ *States, dst, src []int64) {
	dst[0], dst[1] = dst[0]+src[0], asWord(asFloat(dst[1])+asFloat(src[1]))
}

func (k *floatSum) results(_ *States, words []int64, states []uint32, dst []*column.Vector) error {
	out := k.start(words, states, 1, dst)
	for i, state := range states {
		if out.Floats[i] = asFloat(words[state+1]); k.average {
			out.Floats[i] /= float64(max(words[state], 1))
		}
	}
	return nil
}

// deviation keeps the mean and the sum of squared distances from it, which stays
// accurate when the values are large and close together.
type deviation struct{ columns }

func (k *deviation) update(_ *States, words []int64, states []uint32, first int) {
	for i, x := range k.in.Floats[first:][:len(states)] {
		w := words[states[i]:][:3]
		w[0]++
		distance := x - asFloat(w[1])
		mean := asFloat(w[1]) + distance/float64(w[0])
		w[1], w[2] = asWord(mean), asWord(asFloat(w[2])+distance*(x-mean))
	}
}

func (*deviation) merge(_ *States, dst, src []int64) {
	if dst[0] == 0 {
		copy(dst, src[:3])
	} else if src[0] > 0 {
		distance, part := asFloat(src[1])-asFloat(dst[1]), float64(src[0])/float64(dst[0]+src[0])
		dst[2] = asWord(asFloat(dst[2]) + asFloat(src[2]) + distance*distance*part*float64(dst[0]))
		dst[0], dst[1] = dst[0]+src[0], asWord(asFloat(dst[1])+distance*part)
	}
}

func (k *deviation) results(_ *States, words []int64, states []uint32, dst []*column.Vector) error {
	out := k.start(words, states, 2, dst)
	for i, state := range states {
		out.Floats[i] = math.Sqrt(asFloat(words[state+2]) / float64(max(words[state]-1, 1)))
		if !out.IsNull(i) && !(out.Floats[i] <= math.MaxFloat64) {
			return errors.New("the standard deviation is out of range: a value is too large, or not a number")
		}
	}
	return nil
}

// extreme keeps the least of some words. Flipping them makes that the greatest.
type extreme struct {
	columns
	flip  int64
	ranks []int64
}

func (k *extreme) load(b *column.Batch) {
	if k.columns.load(b); k.in.Type.Kind != column.Float {
		k.ranks = k.in.Ints
		return
	}
	k.ranks = reuse.Slice(k.ranks, b.Len)
	rowcode.FloatRanks(k.ranks, k.in.Floats)
}

func (k *extreme) update(_ *States, words []int64, states []uint32, first int) {
	ranks := k.ranks[first:][:len(states)]
	for i, state := range states {
		lower((*[2]int64)(words[state:uint(state)+2]), ranks[i]^k.flip)
	}
}

func lower(w *[2]int64, x int64) {
	least := min(x, w[1])
	if w[0] == 0 {
		least = x
	}
	w[0], w[1] = 1, least
}

func (*extreme) merge(_ *States, dst, src []int64) {
	if src[0] > 0 {
		lower((*[2]int64)(dst), src[1])
	}
}

func (k *extreme) results(_ *States, words []int64, states []uint32, dst []*column.Vector) error {
	out := k.start(words, states, 1, dst)
	for i, state := range states {
		if x := (words[state+1] ^ k.flip) & -words[state]; out.Type.Kind == column.Float {
			out.Floats[i] = rowcode.FloatOf(x)
		} else {
			out.Ints[i] = x
		}
	}
	return nil
}

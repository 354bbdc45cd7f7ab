package aggregate

import (
	"math"

	"github.com/rddbatch/rddbatch/internal/simd"
)

// With only a few groups, row after row updates the same words, and each update
// waits for the one before. So each group's rows are added up in registers: by
// comparing vectors of states, or else from lists that are made once for all functions.

const (
	mostFew  = 8
	fewWords = 1024
	fewRows  = 2048
)

// A fewKernel can fold many rows into one state at once.
type fewKernel interface {
	// updateFew folds the loaded rows from first on, which f has by their groups.
	updateFew(f *fewGroups, words []int64, first int)
}

// fewGroups are some rows that have few states among them.
type fewGroups struct {
	ofRows []uint32 // the state of each
	states []uint32 // those that any row has, but for that of skipped rows
	counts []int    // of rows, for each of states

	sums      []simd.Sum
	floatSums []float64
	lows      []int64

	listed  bool
	groupOf [fewWords]uint8 // by state
	lists   *[mostFew + 1][fewRows]uint16
}

// areFew reports whether there are so few states that fewGroups pay.
func (s *States) areFew() bool {
	return len(s.words) <= min((mostFew+1)*s.width, fewWords) && (simd.Available || len(s.kernels) >= 3)
}

// take starts on rows whose states lie a width apart, below end.
func (f *fewGroups) take(ofRows []uint32, width, end int) {
	f.ofRows, f.states, f.counts, f.listed = ofRows, f.states[:0], f.counts[:0], false
	for state := width; state < end; state += width {
		f.states, f.counts = append(f.states, uint32(state)), append(f.counts, 0)
	}
	if !simd.Available {
		f.list()
		return
	}
	groups := 0
	for _, state := range f.states {
		if f.states[groups], f.counts[groups] = state, simd.Count(ofRows, state); f.counts[groups] > 0 {
			groups++
		}
	}
	f.states, f.counts = f.states[:groups], f.counts[:groups]
}

func (f *fewGroups) list() {
	if f.listed = true; f.lists == nil {
		f.lists = new([mostFew + 1][fewRows]uint16)
	}
	f.groupOf[0] = mostFew
	for group, state := range f.states {
		f.groupOf[state] = uint8(group)
	}
	var counts [mostFew + 1]int
	for i, state := range f.ofRows {
		group := f.groupOf[state%fewWords]
		f.lists[group][counts[group]&(fewRows-1)] = uint16(i)
		counts[group]++
	}
	copy(f.counts, counts[:])
}

// rows returns those of a group, in order.
func (f *fewGroups) rows(group int) []uint16 {
	if !f.listed {
		f.list()
	}
	return f.lists[group][:f.counts[group]]
}

// sum returns the sum of each group's values.
func (f *fewGroups) sum(values []int64) []simd.Sum {
	f.sums = sumByGroup(f.sums[:0], f, values, simd.SumByKey, sumOf)
	return f.sums
}

func (f *fewGroups) sumFloats(values []float64) []float64 {
	f.floatSums = sumByGroup(f.floatSums[:0], f, values, simd.SumFloatsByKey, sumOfFloats)
	return f.floatSums
}

// least returns the least of each group's values, once those are flipped.
func (f *fewGroups) least(values []int64, flip int64) []int64 {
	f.lows = sumByGroup(f.lows[:0], f, values, func(wanted [4]uint32, keys []uint32, values []int64) [4]int64 {
		return simd.LeastByKey(wanted, keys, values, flip)
	}, func(values []int64, rows []uint16) int64 {
		least := int64(math.MaxInt64)
		for _, i := range rows {
			least = min(least, values[i]^flip)
		}
		return least
	})
	return f.lows
}

// sumByGroup appends the sums: four at a time with vectors, or else each from its list.
func sumByGroup[T, Sum any](sums []Sum, f *fewGroups, values []T, ofFour func([4]uint32, []uint32, []T) [4]Sum, ofList func([]T, []uint16) Sum) []Sum {
	for group := 0; group < len(f.states); group = len(sums) {
		if simd.Available {
			var wanted [4]uint32
			n := copy(wanted[:], f.states[group:])
			four := ofFour(wanted, f.ofRows, values)
			sums = append(sums, four[:n]...)
		} else {
			sums = append(sums, ofList(values, f.rows(group)))
		}
	}
	return sums
}

func sumOf(values []int64, rows []uint16) (sum simd.Sum) {
	for _, i := range rows {
		sum = sum.Plus(values[i])
	}
	return sum
}

func sumOfFloats(values []float64, rows []uint16) (sum float64) {
	for _, i := range rows {
		sum += values[i]
	}
	return sum
}

// count adds each group's rows to the first word of its state.
func (f *fewGroups) count(words []int64) {
	for group, state := range f.states {
		words[state] += int64(f.counts[group])
	}
}

func (*counter) updateFew(f *fewGroups, words []int64, _ int) { f.count(words) }

func (k *exactSum) updateFew(f *fewGroups, words []int64, first int) {
	values := k.in.Ints[first:]
	if f.count(words); k.wide {
		for group, state := range f.states {
			for _, i := range f.rows(group) {
				addWide(words[state:], values[i], k.in.High[first+int(i)]-values[i]>>63)
			}
		}
		return
	}
	for group, sum := range f.sum(values) {
		w := words[f.states[group]:]
		w[2] += addSum(&w[1], sum)
	}
}

func (k *narrowSum) updateFew(f *fewGroups, words []int64, first int) {
	for group, sum := range f.sum(k.in.Ints[first:]) {
		if w := words[f.states[group]:]; f.counts[group] > 0 {
			w[0] = (w[0] | 1) + 2*addSum(&w[1], sum)
		}
	}
}

// addSum adds to a digit, and returns the carry.
func addSum(digit *int64, sum simd.Sum) int64 {
	return sum.Upper>>32 - sum.Upper<<32>>63 + addDigit(digit, sum.Upper<<32) + addDigit(digit, sum.Lower)
}

func (k *floatSum) updateFew(f *fewGroups, words []int64, first int) {
	f.count(words)
	for group, sum := range f.sumFloats(k.in.Floats[first:]) {
		w := words[f.states[group]:]
		w[1] = asWord(asFloat(w[1]) + sum)
	}
}

func (k *extreme) updateFew(f *fewGroups, words []int64, first int) {
	for group, least := range f.least(k.ranks[first:], k.flip) {
		if f.counts[group] > 0 {
			lower((*[2]int64)(words[f.states[group]:]), least)
		}
	}
}

// updateFew takes each group's mean first, which spares a division for each row.
func (k *deviation) updateFew(f *fewGroups, words []int64, first int) {
	values := k.in.Floats[first:]
	for group, state := range f.states {
		rows := f.rows(group)
		if len(rows) == 0 {
			continue
		}
		// Distances from one of the values stay exact when all are large and close.
		origin, sum, squares := values[rows[0]], 0.0, 0.0
		for _, i := range rows {
			sum += values[i] - origin
		}
		mean := sum / float64(len(rows))
		for _, i := range rows {
			distance := values[i] - origin - mean
			squares += distance * distance
		}
		k.merge(nil, words[state:], []int64{int64(len(rows)), asWord(origin + mean), asWord(squares)})
	}
}

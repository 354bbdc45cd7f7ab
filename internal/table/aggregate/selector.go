package aggregate

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/shuffle"
)

const (
	fewValues = 32       // are quicker to sort
	binBits   = 11       // so many counts stay in the cache
	heldBytes = 64 << 10 // by a pile, outside its spool
)

// A selector finds the values that a sort would put in some places, without sorting.
// It counts the values in equal ranges, copies those of the range that has a place,
// and goes on with the copy. That takes a few passes whatever the values are, and
// they need not fit in memory.
//
// A value is one or two signed words, of which the first counts most.
type selector struct {
	newSpool func() *shuffle.Spool
	width    int     // of a value, in words
	piles    []*pile // all values, and then each copy
	err      error
}

// A pick is a place among sorted values, and the value there once it is found.
type pick struct {
	place int
	value [2]int64
}

// A pile is values in any order.
type pile struct {
	count  int
	recent []int64
	older  *shuffle.Spool
	bins   []int
}

func (s *selector) pile(depth int) *pile {
	if depth == len(s.piles) {
		s.piles = append(s.piles, &pile{older: s.newSpool()})
	}
	return s.piles[depth]
}

func (s *selector) add(p *pile, values []int64) {
	p.count += len(values) >> (s.width - 1)
	if p.recent = append(p.recent, values...); 8*len(p.recent) >= heldBytes {
		s.err = cmp.Or(s.err, p.older.Add(memory.Bytes(p.recent)))
		p.recent = p.recent[:0]
	}
}

func (s *selector) each(p *pile, use func(values []int64)) {
	if p.older.Len() > 0 {
		_, err := p.older.Each(func(values []byte) bool { use(memory.As[int64](values)); return true })
		s.err = cmp.Or(s.err, err)
	}
	use(p.recent)
}

func (p *pile) empty() {
	p.count, p.recent = 0, p.recent[:0]
	p.older.Reset()
}

// find completes picks from a pile whose values agree before a word, and empties it.
func (s *selector) find(depth, word int, picks []*pick) {
	p := s.pile(depth)
	defer p.empty()
	if s.width == 1 && p.count <= fewValues {
		sortFew(p.recent)
		for _, pick := range picks {
			pick.value[0] = p.recent[pick.place]
		}
		return
	}
	for ; word < s.width; word++ {
		least, most := s.span(p, word)
		if least < most {
			s.narrow(depth, ranges{word, least, max(bits.Len64(uint64(most-least))-min(bits.Len(uint(p.count)), binBits), 0)}, most, picks)
			return
		}
		for _, pick := range picks {
			pick.value[word] = least
		}
	}
}

// sortFew is an insertion sort that passes over all the values before each, and so has no branch to mispredict.
func sortFew(values []int64) {
	for i, value := range values {
		for j, earlier := range values[:i] {
			values[j], value = min(earlier, value), max(earlier, value)
		}
		values[i] = value
	}
}

func (s *selector) span(p *pile, word int) (least, most int64) {
	least, most = math.MaxInt64, math.MinInt64
	s.each(p, func(values []int64) {
		low, high, width := least, most, s.width
		for i := word; i < len(values); i += width {
			low, high = min(low, values[i]), max(high, values[i])
		}
		least, most = low, high
	})
	return least, most
}

// ranges are of equal size, and divide values by one of their words.
type ranges struct {
	word  int
	least int64
	shift int
}

func (r ranges) of(x int64) uint64 { return uint64(x-r.least) >> (r.shift & 63) }

// narrow finds each pick among the values of its range.
func (s *selector) narrow(depth int, r ranges, most int64, picks []*pick) {
	p := s.pile(depth)
	p.bins = reuse.Slice(p.bins, int(r.of(most))+1)
	clear(p.bins)
	s.each(p, func(values []int64) { r.count(p.bins, values, s.width) })
	slices.SortFunc(picks, func(a, b *pick) int { return a.place - b.place })
	for bin, below := 0, 0; len(picks) > 0 && s.err == nil; bin, below = bin+1, below+p.bins[bin] {
		n := 0
		for ; n < len(picks) && picks[n].place < below+p.bins[bin]; n++ {
			picks[n].place -= below
		}
		if n == 0 {
			continue
		}
		if s.each(p, func(values []int64) { s.copyRange(s.pile(depth+1), values, r, uint64(bin)) }); s.err == nil {
			s.find(depth+1, r.word, picks[:n])
		}
		picks = picks[n:]
	}
}

func (r ranges) count(bins []int, values []int64, width int) {
	for i := r.word; i < len(values); i += width {
		bins[r.of(values[i])]++
	}
}

func (s *selector) copyRange(dst *pile, values []int64, r ranges, bin uint64) {
	for i, width := 0, s.width; i+r.word < len(values); i += width {
		if r.of(values[i+r.word]) == bin {
			s.add(dst, values[i:i+width])
		}
	}
}

func (s *selector) free() {
	for _, p := range s.piles {
		p.empty()
	}
}

package shuffle

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"github.com/rddbatch/rddbatch/internal/memory"
)

// A Numbering sets dst to the number that each key stands for. Different keys must
// have different numbers, and it must be safe for concurrent use.
type Numbering func(dst []int64, keys *Batch)

// A numberIndex finds keys that are numbers without hashing them. If they lie close
// together it is an array, which takes the place of the directory. If not, it is a
// filter that turns away most numbers that are no key.
type numberIndex struct {
	numbering Numbering
	chosen    sync.Once
	least     int64
	span      uint64 // from least to the greatest

	matches []Match  // by number from least, or 0
	filter  []uint64 // a bit for each, wrapped around
}

const (
	// smallArray is a length that an array may have however few its keys.
	smallArray = 1 << 19

	filterBitsPerKey = 64

	// mostFiltered bounds the work on a filter, which one task does alone.
	mostFiltered = 1 << 20
)

// roomForNumbers returns the bytes to have for a directory, and for what may follow
// it or take its place.
func roomForNumbers(directoryBytes, records int) int {
	if records <= mostFiltered {
		directoryBytes += 8 + 8*filterWords(records)
	}
	return max(directoryBytes, offsetBytes*min(smallArray, filterBitsPerKey*records))
}

func filterWords(records int) int { return 1 << bits.Len(uint(records*filterBitsPerKey/64)) }

// fillNumbers follows the filling of the records.
func (x *index) fillNumbers() {
	n := &x.numbers
	if n.chosen.Do(x.chooseForNumbers); n.matches == nil {
		return
	}
	x.together(cleared, func(bucket int) {
		clear(n.matches[bucket*len(n.matches)/len(x.buckets) : (bucket+1)*len(n.matches)/len(x.buckets)])
	})
	x.together(numbered, func(bucket int) {
		x.eachNumber(bucket, func(numbers []int64, matches []Match) {
			for i, number := range numbers {
				n.matches[number-n.least] = matches[i]
			}
		})
	})
}

func (x *index) chooseForNumbers() {
	n, least, most := &x.numbers, x.buckets[0].least, x.buckets[0].most
	for bucket := range x.buckets {
		least, most = min(least, x.buckets[bucket].least), max(most, x.buckets[bucket].most)
	}
	if least > most {
		return
	}
	n.least, n.span = least, uint64(most-least)
	if room := memory.As[Match](x.directory); n.span < uint64(len(room)) {
		n.matches = room[:n.span+1]
	} else if x.records <= mostFiltered {
		words := min(filterWords(x.records), 1<<bits.Len64(n.span/64))
		n.filter = memory.As[uint64](x.directory)[(x.directoryBytes()+7)/8:][:words]
		clear(n.filter)
		for bucket := range x.buckets {
			x.eachNumber(bucket, n.admit)
		}
	}
}

func (n *numberIndex) admit(numbers []int64, _ []Match) {
	for _, number := range numbers {
		place := uint64(number - n.least)
		n.filter[place/64&uint64(len(n.filter)-1)] |= 1 << (place % 64)
	}
}

// eachNumber passes on the keys of a bucket that is filled, a step at a time.
func (x *index) eachNumber(bucket int, use func(numbers []int64, matches []Match)) {
	var numbers [step]int64
	var matches [step]Match
	var bounds [2 * step]uint32
	for at, last := x.buckets[bucket].start, x.buckets[bucket].end; at < last; {
		n := 0
		for ; n < step && at < last; n++ {
			start, end := field(x.data, at)
			bounds[2*n], bounds[2*n+1], matches[n] = uint32(start), uint32(end), Match(end)
			at = int(binary.LittleEndian.Uint32(x.data[end:]))
		}
		x.numbers.numbering(numbers[:n], &Batch{Data: x.data, Bounds: bounds[:2*n]})
		use(numbers[:n], matches[:n])
	}
}

// FindNumbers is like [Probe.Find] for keys that stand for numbers, by the index's
// [Numbering]. It leaves out the unsure rows, which Find must be asked about.
func (p *Probe) FindNumbers(numbers []int64) (matches []Match, unsure []uint32) {
	n, none := &p.index.numbers, p.index.none
	matches = slices.Grow(p.byNumber[:0], len(numbers))[:len(numbers)]
	unsure = slices.Grow(p.unsure[:0], len(numbers))[:len(numbers)]
	p.byNumber, p.unsure = matches, unsure
	if n.matches != nil {
		n.find(matches, numbers, none)
		return matches, nil
	}
	filter, least, span, count := n.filter, n.least, n.span, 0
	if filter == nil {
		filter = []uint64{1<<64 - 1}
	}
	for i, number := range numbers {
		place := uint64(number - least)
		bit := filter[place/64&uint64(len(filter)-1)] >> (place % 64) & 1
		if place > span {
			bit = 0
		}
		matches[i], unsure[count] = none, uint32(i)
		count += int(bit)
	}
	return matches, unsure[:count]
}

// find takes no branch, so that its cache misses overlap.
func (n *numberIndex) find(matches []Match, numbers []int64, none Match) {
	array, least := n.matches, n.least
	for i, number := range numbers[:len(matches)] {
		place := uint64(number - least)
		_, within := bits.Sub64(place, uint64(len(array)), 0)
		matches[i] = max(array[place&-within]&Match(-within), none) // which is less than any other
	}
}

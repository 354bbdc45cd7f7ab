package shuffle

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// A Numbering sets dst to the number that each key stands for. Different keys must
// have different numbers, and it must be safe for concurrent use.
type Numbering func(dst []int64, keys *Batch)

// A numberIndex finds keys that are numbers without hashing them.
//
// If they lie close together and none is repeated, as a table's ids do, an array
// takes the place of the directory. Then the index needs no keys and no order, and
// holds a common value only once. If they lie further apart, as a choice of ids does,
// the array has no gaps, and a number's place is its rank in a set of bits. Many that
// are scattered, as hashes and times are, lie in racks. Otherwise a filter stands before
// the directory, and turns away most numbers that are no key.
type numberIndex struct {
	numbering                Numbering
	chosen, ranked, filtered sync.Once
	least                    int64
	span                     uint64 // from least to the greatest

	array   []Match   // by place, or 0
	present simd.Bits // the numbers from least that are keys, if the array has no gaps
	ranks   []uint32  // how many of them come before each word of present
	racks   racks     // in place of the array
	room    []uint32  // what must be cleared of all that
	used    atomic.Int64
	spoiled atomic.Bool // whether the array cannot be used after all

	filter []uint64 // a bit for each number from least, wrapped around
}

const (
	filterBitsPerKey = 64
	leastFilterBits  = 1 << 18 // so that few keys let hardly any others through

	// mostFiltered bounds the work on a filter, which one task does alone.
	mostFiltered = 1 << 20

	// mostRanked does so for the span of a set of bits.
	mostRanked = 1 << 28
)

// filterBytes returns the room for a filter, after the directory. An array may use it too.
func filterBytes(records int) int {
	if records > mostFiltered {
		return 0
	}
	return 8 + 8<<bits.Len(uint(max(records*filterBitsPerKey, leastFilterBits-1)/64))
}

func (n *numberIndex) hasArray() bool { return n.room != nil && !n.spoiled.Load() }

// placeOf returns where the array has the key that lies so far above the least.
func (n *numberIndex) placeOf(offset uint32) uint32 {
	if n.ranks == nil {
		return offset
	}
	return n.ranks[offset/32] + uint32(bits.OnesCount32(n.present[offset/32]&(1<<(offset%32)-1)))
}

// bytesUsed returns how much of the data holds records, once the index is filled.
func (x *index) bytesUsed() int {
	if n := &x.numbers; n.hasArray() {
		return int(n.used.Load())
	}
	return len(x.data)
}

// fillFilter follows the filling of the directory.
func (x *index) fillFilter() {
	n := &x.numbers
	if n.filter = []uint64{math.MaxUint64}; filterBytes(x.records) == 0 || len(x.directory) == x.directoryBytes() {
		return
	}
	n.filter = memory.As[uint64](x.directory)[(x.directoryBytes()+7)/8:][:min(filterBytes(x.records)/8-1, 1<<bits.Len64(n.span/64))]
	clear(n.filter)
	var numbers [step]int64
	keys := Batch{Data: x.data}
	for bucket := range x.buckets {
		for at, last := x.buckets[bucket].start, x.buckets[bucket].end; at < last; {
			for keys.Bounds = keys.Bounds[:0]; keys.Len() < step && at < last; {
				start, end := field(x.data, at)
				keys.Bounds, at = append(keys.Bounds, uint32(start), uint32(end)), int(binary.LittleEndian.Uint32(x.data[end:]))
			}
			n.numbering(numbers[:keys.Len()], &keys)
			for _, number := range numbers[:keys.Len()] {
				place := uint64(number - n.least)
				n.filter[place/64&uint64(len(n.filter)-1)] |= 1 << (place % 64)
			}
		}
	}
}

// FindNumbers is like [Probe.Find] for keys that stand for numbers, by the index's
// [Numbering]. It leaves out the unsure rows, which Find must be asked about.
func (p *Probe) FindNumbers(numbers []int64) (matches []Match, unsure []uint32) {
	n := &p.index.numbers
	p.byNumber = reuse.Slice(p.byNumber, len(numbers))
	matches = p.byNumber
	if n.filter == nil && n.ranks == nil {
		find := p.findInArray
		if n.array == nil {
			find = p.findInRacks
		}
		for first := 0; first < len(numbers); first += step {
			find(matches[first:], numbers[first:min(first+step, len(numbers))])
		}
		return matches, nil
	}
	for i := range matches {
		matches[i] = p.index.none
	}
	if n.filter != nil {
		return matches, p.Candidates(numbers)
	}
	for _, row := range p.Candidates(numbers) {
		matches[row] = n.array[n.placeOf(p.offsets[row])]
	}
	return matches, nil
}

// NumberRange returns the least and the greatest number of any key.
func (p *Probe) NumberRange() (least, greatest int64) {
	n := &p.index.numbers
	return n.least, n.least + int64(n.span)
}

// Candidates returns the rows whose numbers are keys, and maybe a few others. They are
// valid until the next call, of this or of FindNumbers.
func (p *Probe) Candidates(numbers []int64) []uint32 {
	p.unsure = reuse.Slice(p.unsure, len(numbers))
	n, rows, count := &p.index.numbers, p.unsure, 0
	switch {
	case n.filter != nil:
		filter, least, span := n.filter, n.least, n.span
		for i, number := range numbers {
			place := uint64(number - least)
			bit := filter[place/64&uint64(len(filter)-1)] >> (place % 64) & 1
			if place > span {
				bit = 0
			}
			rows[count] = uint32(i)
			count += int(bit)
		}
	case n.ranks != nil:
		for len(p.rowNumbers) < len(numbers) {
			p.rowNumbers = append(p.rowNumbers, uint32(len(p.rowNumbers)))
		}
		p.offsets = reuse.Slice(p.offsets, len(numbers))
		simd.Places(p.offsets, numbers, n.least, uint32(n.span+1))
		count = simd.Keep(rows, p.rowNumbers[:len(numbers)], p.offsets, n.present, int(n.span+2))
	default:
		matches, _ := p.FindNumbers(numbers)
		for i, match := range matches {
			if rows[count] = uint32(i); match != p.index.none {
				count++
			}
		}
	}
	return rows[:count]
}

func (p *Probe) findInArray(matches []Match, numbers []int64) {
	array, least, none := p.index.numbers.array, p.index.numbers.least, p.index.none
	if offsets := p.places[:len(numbers)]; offsetBytes*len(array) > cacheBytes {
		for i, number := range numbers {
			offsets[i] = offsetBytes * uint32(number-least)
		}
		memory.Prefetch(p.index.directory, offsets)
	}
	matches = matches[:len(numbers)]
	for i, number := range numbers {
		place := uint64(number - least)
		_, within := bits.Sub64(place, uint64(len(array)), 0)
		matches[i] = max(array[place&-within]&Match(-within), none) // which is less than any other
	}
}

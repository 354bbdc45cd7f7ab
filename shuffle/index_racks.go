package shuffle

import (
	"math/bits"
	"math/rand/v2"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/memory"
)

// racks are a hash table from numbers to matches, which tasks fill together. A number
// belongs in one rack, and goes to the next if that is full.
type racks struct {
	all    []rack
	origin int64  // below every number, and so a number's distance from it is never 0
	seed   uint64 // so that no input crowds one rack every time
}

// A rack fills one line of the cache, and so one miss finds a number.
type rack struct {
	distances  [rackPlaces]atomic.Int64 // 0 for a free place
	matches    [rackPlaces]Match
	overflowed atomic.Uint32 // 0 or 1
}

const (
	rackBytes  = 64
	rackPlaces = 5
	rackLoad   = 3 // numbers for each rack, with which one in twenty goes on to the next

	// With fewer records, a filter is quicker at turning numbers away, and all else is in the cache.
	fewestRacked = 1 << 16
)

// racksBytes returns the room that racks need, or 0 if they do not pay.
func racksBytes(records int) int {
	if records < fewestRacked {
		return 0
	}
	return rackBytes * (records / rackLoad)
}

// newRacks takes room that will be cleared.
func newRacks(room []byte, least int64) racks {
	return racks{memory.As[rack](room), least - 1, rand.Uint64()}
}

// locate sets the byte offset of each number's rack.
func (r *racks) locate(offsets []uint32, numbers []int64) {
	for i, number := range numbers {
		a, b := bits.Mul64(uint64(number)^r.seed, 0x9e3779b97f4a7c15)
		home, _ := bits.Mul64((a^b)*0xd6e8feb86659fd93, uint64(len(r.all)))
		offsets[i] = rackBytes * uint32(home)
	}
}

func (r *racks) after(offset uint32) uint32 {
	if offset += rackBytes; int(offset) == rackBytes*len(r.all) {
		return 0
	}
	return offset
}

// put reports false if the number is there already. One task has all its records, as they share a bucket.
func (r *racks) put(offset uint32, number int64, match Match) bool {
	for distance := number - r.origin; ; offset = r.after(offset) {
		rack := &r.all[offset/rackBytes]
		for i := range rack.distances {
			if taken := rack.distances[i].Load(); taken == distance {
				return false
			} else if taken == 0 && rack.distances[i].CompareAndSwap(0, distance) {
				rack.matches[i] = match
				return true
			}
		}
		rack.overflowed.Store(1)
	}
}

// matchAt returns 0 unless the place has that distance. It has no branch.
func (r *rack) matchAt(place int, distance int64) Match {
	match := r.matches[place]
	if r.distances[place].Load() != distance {
		match = 0
	}
	return match
}

// findInRacks takes up to a step of numbers, in rounds of one rack each.
func (p *Probe) findInRacks(matches []Match, numbers []int64) {
	racks, none := &p.index.numbers.racks, p.index.none
	racks.locate(p.places[:], numbers)
	for i := range numbers {
		p.rows[uint8(i)] = uint8(i)
	}
	for count := len(numbers); count > 0; {
		memory.Prefetch(p.index.directory, p.places[:count])
		rows := p.rows[:count]
		count = 0
		for n, i := range rows {
			offset := p.places[uint8(n)]
			r, d := &racks.all[offset/rackBytes], numbers[i]-racks.origin
			match := r.matchAt(0, d) | r.matchAt(1, d) | r.matchAt(2, d) | r.matchAt(3, d) | r.matchAt(4, d)
			matches[i] = max(match, none) // which is less than any other
			p.rows[uint8(count)], p.places[uint8(count)] = i, racks.after(offset)
			count += int((match - 1) >> 31 & r.overflowed.Load())
		}
	}
}

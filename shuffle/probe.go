package shuffle

import (
	"encoding/binary"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A Probe is one task's use of a [SharedIndex]. It must be closed.
type Probe struct {
	index    *index
	repeated []byte

	matches, byNumber           []Match
	unsure, rowNumbers, offsets []uint32
	hashes                      [step]uint64
	places, starts, ends        [step]uint32
	rows                        [step]uint8 // whose ranges those are
}

// A Match stands for the values of one key, which may be none. It is never 0.
type Match = uint32

// Repeated returns a key that has several values, or nil.
func (p *Probe) Repeated() []byte { return p.repeated }

// None returns the match of a key that has no values.
func (p *Probe) None() Match { return p.index.none }

// Values returns the buffer in which all values lie. It must not be changed.
func (p *Probe) Values() []byte { return p.index.data }

// Range returns where the values of a match lie, in the order in which they were written.
func (p *Probe) Range(m Match) (at, end uint32) {
	return m + offsetBytes, binary.LittleEndian.Uint32(p.index.data[m:])
}

// Value returns the bounds of the value at the start of a range, or at the end of
// the one before.
func (p *Probe) Value(at uint32) (start, end uint32) {
	s, e := field(p.index.data, int(at))
	return uint32(s), uint32(e)
}

// Prefetch asks for the values of some matches.
func (p *Probe) Prefetch(matches []Match) {
	const usualEnd = 40 // of a short value, with the 32 bytes that vector code loads from it
	if data := p.index.data; p.index.bytesUsed() > cacheBytes {
		memory.Prefetch(data, matches)
		memory.Prefetch(data[usualEnd:], matches)
	}
}

// Firsts sets bounds to those of the first value of each match, but for its first
// byte. With no value, they are those of the buffer's empty start.
func (p *Probe) Firsts(bounds []uint32, matches []Match) {
	data, none := p.index.data, p.index.none
	for i, m := range matches {
		start, end := field(data, int(m+offsetBytes))
		if start++; m == none {
			start, end = 0, 0
		}
		*(*[2]uint32)(bounds[2*i:]) = [2]uint32{uint32(start), uint32(end)}
	}
}

// Find returns a match for each key, which are valid until the next call.
func (p *Probe) Find(keys *Batch) []Match {
	p.matches = reuse.Slice(p.matches, keys.Len())
	for first := 0; first < keys.Len(); first += step {
		some := keys.Slice(first, min(first+step, keys.Len()))
		p.match(&some, p.findRanges(&some), p.matches[first:][:some.Len()])
	}
	return p.matches
}

// findRanges looks a step of keys up in the directory. It returns how many of the ranges have any.
func (p *Probe) findRanges(keys *Batch) (count int) {
	x, places := p.index, p.places[:keys.Len()]
	sortpartition.HashAll(p.hashes[:], keys)
	for i := range places {
		bucket, within := x.locate(p.hashes[uint8(i)])
		places[i] = offsetBytes * (bucket*uint32(x.ranges+1) + within)
	}
	memory.Prefetch(x.directory, places)
	for i, place := range places {
		around := memory.As[uint32](x.directory[place : place+2*offsetBytes])
		start, end := around[0], around[1]
		p.rows[uint8(count)], p.starts[uint8(count)], p.ends[uint8(count)] = uint8(i), start, end
		count += int((start - end) >> 31)
	}
	return count
}

// match searches the ranges in rounds of one record each, so that their cache misses overlap
// and no branch depends on where a key is.
func (p *Probe) match(keys *Batch, ranges int, matches []Match) {
	data := p.index.data
	for i := range matches {
		matches[i] = p.index.none
	}
	for ranges > 0 {
		if memory.Prefetch(data, p.starts[:ranges]); len(data) > cacheBytes {
			usualEnd := max(len(keys.At(int(p.rows[0])))+offsetBytes, sortpartition.ShortKey)
			memory.Prefetch(data[min(usualEnd, len(data)):], p.starts[:ranges])
		}
		ranges = p.matchFirsts(keys, ranges, matches)
	}
}

// matchFirsts tries the first record of each range, and returns how many ranges are left to go on with.
func (p *Probe) matchFirsts(keys *Batch, ranges int, matches []Match) (left int) {
	data, none := p.index.data, p.index.none
	for n, i := range p.rows[:ranges] {
		start, end := field(data, int(p.starts[uint8(n)]))
		next, last := binary.LittleEndian.Uint32(data[end:]), p.ends[uint8(n)]
		var found uint32
		if sortpartition.Equal(keys.At(int(i)), data[start:end]) {
			found = 1
		}
		matches[i] = max(none, Match(end)&-found) // as none is less than any other
		p.rows[uint8(left)], p.starts[uint8(left)], p.ends[uint8(left)] = i, next, last
		left += int((next - last) >> 31 &^ found)
	}
	return left
}

// Close ends the use. A nil probe is ignored.
func (p *Probe) Close() {
	if p != nil {
		p.index.release()
	}
}

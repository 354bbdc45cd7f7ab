package sortpartition

import (
	"encoding/binary"
	"math/bits"
)

// An Entry stands for one key of a buffer while it is sorted.
type Entry struct {
	Rank       uint64
	Start, Len uint32
}

// A Sorter sorts entries, and keeps equal keys in the order they came in. Its
// zero value is ready to use.
//
// It is a radix sort on ranks. Two counting passes order the entries by the top
// bits in which their ranks differ, with enough bits that few entries still
// tie. Each tie is sorted in the same way, and once ranks are equal they are
// refilled from the next bytes of the keys that differ.
type Sorter struct {
	data     []byte
	reranked bool // whether some ranks were taken from the keys
	counts   [2][1 << widestDigit]uint32
}

const (
	widestDigit = 11
	fewEntries  = 24

	// rankBytes of a key go into a rank. The last byte says how many of those
	// the key has, or one more if it goes on, so padding is never taken for NULs.
	rankBytes = 7
)

// SortByKey sorts entries by their keys in data. It overwrites their ranks and
// scratch, which must be as long as entries.
func (s *Sorter) SortByKey(data []byte, entries, scratch []Entry) {
	s.data = data
	s.sortKeys(entries, scratch, 0)
}

// SortByRank is like SortByKey, but the ranks that entries have come first. It
// reports whether they are intact, and equal only where the keys are.
func (s *Sorter) SortByRank(data []byte, entries, scratch []Entry) (exact bool) {
	s.data, s.reranked = data, false
	if len(entries) <= fewEntries {
		s.sortRanks(entries, scratch, -rankBytes)
	} else {
		least, shift := s.sortTopBits(entries, scratch)
		s.sortTies(entries, scratch, least, shift)
	}
	return !s.reranked
}

// sortTies finishes what sortTopBits has begun.
func (s *Sorter) sortTies(entries, scratch []Entry, least uint64, shift int) {
	top := func(i int) uint64 { return (entries[i].Rank - least) >> (shift & 63) }
	var suspects [256]int32
	for next, settled := 1, 0; next < len(entries); next = max(next, settled+1) {
		before, end := next-1, min(next+len(suspects), len(entries))
		count := findSuspects(s.data, entries[before:end], &suspects)
		next = end
		for _, suspect := range suspects[:count] {
			start := before + int(suspect)
			end := start + 2
			if start < settled || entries[start].Rank == entries[start+1].Rank && Equal(s.key(entries[start]), s.key(entries[start+1])) {
				continue
			}
			for start > settled && top(start-1) == top(start) {
				start--
			}
			for end < len(entries) && top(end) == top(start) {
				end++
			}
			s.sortRanks(entries[start:end], scratch, -rankBytes)
			settled = end
		}
	}
}

// findSuspects lists the entries that may be out of order with the next. Most that
// tie are repeats of one key. Listing spares a branch on each entry, which would
// often be mispredicted.
func findSuspects(data []byte, entries []Entry, suspects *[256]int32) (count int) {
	ties := 0
	for i := 1; i < len(entries); i++ {
		suspects[uint8(ties)] = int32(i - 1)
		if entries[i].Rank <= entries[i-1].Rank {
			ties++
		}
	}
	for _, i := range suspects[:ties] {
		a, b := entries[i], entries[i+1]
		suspects[uint8(count)] = i
		if x, y := uint(a.Start), uint(b.Start); x+ShortKey > uint(len(data)) || y+ShortKey > uint(len(data)) || a.Len > ShortKey ||
			a.Rank^b.Rank|uint64(a.Len^b.Len)|shortDifference(data[x:x+ShortKey], data[y:y+ShortKey], a.Len) != 0 {
			count++
		}
	}
	return count
}

// sortKeys sorts entries whose keys agree in their first depth bytes.
func (s *Sorter) sortKeys(entries, scratch []Entry, depth int) {
	if len(entries) < 2 {
		return
	}
	depth, equal := s.skipCommon(entries, depth)
	if equal {
		return
	}
	s.reranked = true
	for i := range entries {
		rest := s.key(entries[i])[depth:]
		entries[i].Rank = Prefix(rest)&^0xff | uint64(min(len(rest), rankBytes+1))
	}
	s.sortRanks(entries, scratch, depth)
}

// sortRanks sorts entries whose ranks were taken at depth, which is negative if
// the ranks are the caller's own.
func (s *Sorter) sortRanks(entries, scratch []Entry, depth int) {
	var least uint64
	shift := 0
	if len(entries) <= fewEntries {
		insertionSort(entries)
	} else {
		least, shift = s.sortTopBits(entries, scratch)
	}
	shift &= 63
	for start, end := 0, 0; start < len(entries); start = end {
		rank := entries[start].Rank
		top := (rank - least) >> shift
		end++
		for end < len(entries) && (entries[end].Rank-least)>>shift == top {
			end++
		}
		switch {
		case end-start == 1:
		case shift > 0:
			s.sortRanks(entries[start:end], scratch, depth)
		case depth < 0 || byte(rank) > rankBytes:
			s.sortKeys(entries[start:end], scratch, depth+rankBytes)
		}
	}
}

// sortTopBits orders entries by (rank-least)>>shift.
func (s *Sorter) sortTopBits(entries, scratch []Entry) (least uint64, shift int) {
	least, most := entries[0].Rank, entries[0].Rank
	var falls uint64 // not zero if some rank is below one before it
	for _, e := range entries {
		least, most = min(least, e.Rank), max(most, e.Rank)
		falls |= most ^ e.Rank
	}
	if falls == 0 {
		return 0, 0
	}

	digit := min((bits.Len(uint(len(entries)))+6)/2, widestDigit)
	shift = max(bits.Len64(most-least)-2*digit, 0)
	lowShift, highShift, mask := shift&63, (shift+digit)&63, uint64(1)<<digit-1
	const anyDigit = 1<<widestDigit - 1 // masking with it spares bounds checks
	low, high := &s.counts[0], &s.counts[1]
	clear(low[:mask+1])
	clear(high[:mask+1])
	for _, e := range entries {
		low[(e.Rank-least)>>lowShift&mask&anyDigit]++
		high[(e.Rank-least)>>highShift&anyDigit]++
	}
	var lowSum, highSum uint32
	for i := range mask + 1 {
		low[i], lowSum = lowSum, lowSum+low[i]
		high[i], highSum = highSum, highSum+high[i]
	}
	scratch = scratch[:len(entries)]
	for _, e := range entries {
		place := &low[(e.Rank-least)>>lowShift&mask&anyDigit]
		scratch[*place] = e
		*place++
	}
	for _, e := range scratch {
		place := &high[(e.Rank-least)>>highShift&anyDigit]
		entries[*place] = e
		*place++
	}
	return least, shift
}

func insertionSort(entries []Entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].Rank > e.Rank; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}

// skipCommon returns the depth at which the keys first differ, or that they are
// all equal. It looks through growing windows, so that it never reads far past
// that depth.
func (s *Sorter) skipCommon(entries []Entry, depth int) (_ int, equal bool) {
	first := s.key(entries[0])
	for window := 64; ; window *= 4 {
		common := first[depth:min(len(first), depth+window)]
		var otherLength uint32
		for _, e := range entries[1:] {
			otherLength |= e.Len ^ entries[0].Len
			if common = common[:commonLength(common, s.key(e)[depth:])]; len(common) == 0 && depth < len(first) {
				return depth, false
			}
		}
		if depth += len(common); len(common) < window {
			return depth, depth == len(first) && otherLength == 0
		}
	}
}

func (s *Sorter) key(e Entry) []byte { return s.data[e.Start : e.Start+e.Len] }

// commonLength returns the length of the start that a and b share.
func commonLength(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for ; i < n && i+8 <= min(cap(a), cap(b)); i += 8 {
		if diff := binary.LittleEndian.Uint64(a[i:i+8]) ^ binary.LittleEndian.Uint64(b[i:i+8]); diff != 0 {
			return min(n, i+bits.TrailingZeros64(diff)/8)
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return min(i, n)
}

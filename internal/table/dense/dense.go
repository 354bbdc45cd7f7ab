// Package dense remembers a word for each value of a key that can be turned into
// a small number. It is an array in front of a hash table: a row whose key is
// listed is neither encoded nor hashed.
//
// Three kinds of key will do: one number whose values lie close together, as ids,
// codes and dates do; texts that come from small dictionaries; and any short texts
// and numbers, as long as each column has few values.
package dense

import (
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// A List has a word other than 0 for some keys.
type List struct {
	keys         []int
	close        bool     // whether the key is still taken for a number of the first kind
	dictionaries []uint64 // that the words are for, or 0
	grid         grid

	least   int64
	skipped int      // numbers from least on that words is not yet for
	words   []uint32 // for each number after those, and then a 0 for all others
	longest int      // the most numbers that words may be for
	rows    int      // that have been looked up

	// A close number's nulls have no place among the words.
	nulls   []bool
	forNull uint32

	numbers        []int64
	found, missing []uint32
}

// mostTextPlaces bounds what is cleared each time that a dictionary changes.
const mostTextPlaces = 1 << 16

// Each word costs fresh memory, so beyond the first ones they must be earned by rows.
const firstWords, wordsPerRow = 1 << 16, 8

// New returns a list of at most so many words, or nil if the key columns are of
// no such kind.
func New(schema column.Schema, keys []int, longest int) *List {
	for _, c := range keys {
		if t := schema[c].Type; !t.InData() && t.Kind != column.Float && (!t.InInts() || t.HasHigh()) {
			return nil
		}
	}
	return &List{
		keys: keys, longest: longest, close: len(keys) == 1 && schema[keys[0]].Type.InInts(), dictionaries: make([]uint64, len(keys)),
		grid: newGrid(keys, longest),
	}
}

// Find returns the word of each row of b, and the rows for which that is 0. It
// reports whether the list is worth going on with.
func (l *List) Find(b *column.Batch) (words, missing []uint32, useful bool) {
	l.number(b)
	l.rows += b.Len
	l.found, l.missing = reuse.Slice(l.found, b.Len), l.missing[:0]
	if l.lookUp(); simd.Count(l.found, 0) == 0 {
		return l.found, l.missing, true
	}
	far := 0
	for i, word := range l.found {
		if word != 0 {
			continue
		}
		if l.missing = append(l.missing, uint32(i)); uint64(l.numbers[i]-l.least) >= uint64(l.longest) && !l.isNull(uint32(i)) {
			far++
		}
	}
	if 2*far > b.Len && l.close {
		l.close, l.least, l.skipped, l.words = false, 0, 0, nil
		return l.Find(b)
	}
	return l.found, l.missing, 2*far <= b.Len && !l.grid.crowded()
}

func (l *List) lookUp() {
	if len(l.words) == 0 {
		clear(l.found)
	} else {
		simd.Places(l.found, l.numbers, l.least+int64(l.skipped), uint32(len(l.words)-1))
		simd.Gather(l.found, l.words, l.found)
	}
	found, forNull := l.found[:len(l.nulls)], l.forNull
	for i, null := range l.nulls {
		word := found[i]
		if null {
			word = forNull
		}
		found[i] = word
	}
}

// RegisterBytes returns the memory, up to 768 KB for a column, in which keys of the third kind are numbered.
func (l *List) RegisterBytes() int64 { return l.grid.registerBytes() }

func (l *List) isNull(row uint32) bool { return len(l.nulls) > 0 && l.nulls[row] }

// Add lists words[i] for the missing row first+i of the last Find, if it can.
func (l *List) Add(first int, words []uint32) {
	for i, word := range words {
		row := l.missing[first+i]
		if l.isNull(row) {
			l.forNull = word
			continue
		}
		place := uint64(l.numbers[row] - l.least)
		if place < uint64(l.longest) && (uint(int(place)-l.skipped) < uint(l.covered()) || l.stretch(int(place))) {
			l.words[int(place)-l.skipped] = word
		}
	}
}

// covered returns how many numbers have a word of their own.
func (l *List) covered() int { return max(len(l.words)-1, 0) }

// stretch doubles the words towards a place until they cover it, if the rows so far have earned that.
func (l *List) stretch(place int) bool {
	end := l.skipped + l.covered()
	needed := max(end, place+1) - min(l.skipped, place)
	if needed > max(firstWords, wordsPerRow*l.rows) {
		return false
	}
	if size := 1 << bits.Len(uint(needed-1)); place >= l.skipped {
		l.words = append(l.words, make([]uint32, min(size, l.longest-l.skipped)+1-len(l.words))...)
	} else {
		added := l.skipped - max(end-size, 0)
		l.words, l.skipped = slices.Concat(make([]uint32, added+max(1-len(l.words), 0)), l.words), l.skipped-added
	}
	return true
}

// number numbers the keys. One that cannot be listed gets a number out of range.
func (l *List) number(b *column.Batch) {
	switch l.numbers, l.nulls = reuse.Slice(l.numbers, b.Len), nil; {
	case l.close:
		v := b.Columns[l.keys[0]]
		copy(l.numbers, v.Ints)
		l.nulls = v.Nulls
		// Numbers that do not start near zero may go either way from the first.
		if first := l.numbers[max(slices.Index(l.nulls, false), 0)]; len(l.words) == 0 && uint64(first) >= uint64(l.longest) {
			l.least, l.skipped = first-int64(l.longest/2), l.longest/2
		}
	case l.hasSmallDictionaries(b):
		l.numberByPlace(b)
	default:
		for k := range l.keys {
			l.follow(k, 0)
		}
		if !l.grid.number(l.numbers, b) {
			l.words = l.words[:0]
		}
	}
}

// follow forgets the words if they are for another dictionary of key column k.
func (l *List) follow(k int, dictionary uint64) {
	if dictionary != l.dictionaries[k] {
		l.dictionaries[k], l.words = dictionary, l.words[:0]
	}
}

func (l *List) hasSmallDictionaries(b *column.Batch) bool {
	places := 1
	for _, c := range l.keys {
		v := b.Columns[c]
		if places *= len(v.Data) + 2; v.Dictionary == 0 || !v.Type.InData() || places > min(l.longest, mostTextPlaces) {
			return false
		}
	}
	return true
}

// numberByPlace takes each text's place in its dictionary for a digit. A null's is above all.
func (l *List) numberByPlace(b *column.Batch) {
	numbers, places := l.numbers, 1
	clear(numbers)
	for k, c := range l.keys {
		v := b.Columns[c]
		l.follow(k, v.Dictionary)
		simd.AddStarts(numbers, v.Bounds, uint32(places))
		for i, null := range v.Nulls {
			if null {
				numbers[i] += int64(places * (len(v.Data) + 1 - int(v.Bounds[2*i])))
			}
		}
		places *= len(v.Data) + 2
	}
}

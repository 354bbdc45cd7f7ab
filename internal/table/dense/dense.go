// Package dense remembers a word for each value of a key that can be turned into
// a small number. It is an array in front of a hash table: a row whose key is
// listed is neither encoded nor hashed.
//
// Two kinds of key will do: one number whose values lie close together, as ids,
// codes and dates do, and texts that come from small dictionaries.
package dense

import (
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

// A List has a word other than 0 for some keys.
type List struct {
	keys         []int
	dictionaries []uint64 // that the words are for, if the keys are text

	least   int64
	words   []uint32 // for each number from least on
	longest int      // that words may get

	numbers        []int64
	found, missing []uint32
}

// mostTextPlaces bounds what is cleared each time that a dictionary changes.
const mostTextPlaces = 1 << 16

// New returns a list of at most so many words, or nil if the key columns are of
// neither kind.
func New(schema column.Schema, keys []int, longest int) *List {
	switch {
	case len(keys) == 1 && schema[keys[0]].Type.InInts() && !schema[keys[0]].Type.HasHigh():
		return &List{keys: keys, longest: longest}
	case len(keys) > 0 && !slices.ContainsFunc(keys, func(c int) bool { return !schema[c].Type.InData() }):
		return &List{keys: keys, longest: min(longest, mostTextPlaces), dictionaries: make([]uint64, len(keys))}
	}
	return nil
}

// Find returns the word of each row of b, and the rows for which that is 0. It
// reports whether most keys can be listed.
func (l *List) Find(b *column.Batch) (words, missing []uint32, useful bool) {
	numbers := l.numbersOf(b)
	found, listed, least := resize(l.found, len(numbers)), l.words, l.least
	for i, x := range numbers {
		if found[i] = 0; uint64(x-least) < uint64(len(listed)) {
			found[i] = listed[x-least]
		}
	}
	l.found, l.missing = found, l.missing[:0]
	far := 0
	for i, word := range found {
		if word != 0 {
			continue
		}
		if l.missing = append(l.missing, uint32(i)); uint64(numbers[i]-least) >= uint64(l.longest) && !l.hasNull(b, i) {
			far++
		}
	}
	return found, l.missing, 2*far <= b.Len
}

func (l *List) hasNull(b *column.Batch, row int) bool {
	return slices.ContainsFunc(l.keys, func(c int) bool { return b.Columns[c].IsNull(row) })
}

// Add lists words[i] for the missing row first+i of the last Find, if it can.
func (l *List) Add(first int, words []uint32) {
	for i, word := range words {
		place := uint64(l.numbers[l.missing[first+i]] - l.least)
		if place >= uint64(l.longest) {
			continue
		}
		if place >= uint64(len(l.words)) {
			l.words = append(l.words, make([]uint32, min(1<<bits.Len64(place), l.longest)-len(l.words))...)
		}
		l.words[place] = word
	}
}

// numbersOf numbers the keys. One that cannot be listed gets a number below least.
func (l *List) numbersOf(b *column.Batch) []int64 {
	if l.dictionaries != nil {
		l.numberTexts(b)
	} else {
		l.numbers = append(l.numbers[:0], b.Columns[l.keys[0]].Ints[:b.Len]...)
		// Numbers that do not start near zero may go either way from the first.
		if first := l.numbers[0]; len(l.words) == 0 && uint64(first) >= uint64(l.longest) {
			l.least = first - int64(l.longest/2)
		}
	}
	for _, c := range l.keys {
		for i, null := range b.Columns[c].Nulls {
			if null {
				l.numbers[i] = l.least - 1
			}
		}
	}
	return l.numbers
}

// numberTexts takes each text's place in its dictionary for a digit.
func (l *List) numberTexts(b *column.Batch) {
	numbers, places := resize(l.numbers, b.Len), 1
	l.numbers = numbers
	clear(numbers)
	for k, c := range l.keys {
		v := b.Columns[c]
		if v.Dictionary == 0 || places*(len(v.Data)+1) > l.longest {
			for i := range numbers {
				numbers[i] = -1
			}
			return
		}
		if v.Dictionary != l.dictionaries[k] {
			l.dictionaries[k], l.words = v.Dictionary, l.words[:0]
		}
		bounds := v.Bounds[:2*len(numbers)]
		for i := range numbers {
			numbers[i] += int64(places) * int64(bounds[2*i])
		}
		places *= len(v.Data) + 1
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

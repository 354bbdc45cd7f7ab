// Package dense remembers a word for each value of a key whose numbers lie close
// together, as ids, codes and dates do. It is an array in front of a hash table:
// a row whose key is listed is neither encoded nor hashed.
package dense

import (
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

// A List has a word other than 0 for some numbers within a range.
type List struct {
	// Column is the key's place in a batch.
	Column int

	least   int64
	words   []uint32 // for each number from least on
	longest int      // that words may get

	found, missing []uint32
}

// New returns a list of at most so many numbers, or nil unless the key is one number.
func New(schema column.Schema, keys []int, longest int) *List {
	if len(keys) != 1 || !schema[keys[0]].Type.InInts() || schema[keys[0]].Type.HasHigh() {
		return nil
	}
	return &List{Column: keys[0], longest: longest}
}

// Find returns the word of each row of b, and the rows for which that is 0. It
// reports whether most keys are close enough to be listed.
func (l *List) Find(b *column.Batch) (words, missing []uint32, useful bool) {
	keys := b.Columns[l.Column]
	values := keys.Ints[:b.Len]
	if l.words == nil {
		// Numbers that do not start near zero may go either way from the first.
		if l.words = make([]uint32, 1); uint64(values[0]) >= uint64(l.longest) {
			l.least = values[0] - int64(l.longest/2)
		}
	}
	found, listed, least := slices.Grow(l.found[:0], len(values))[:len(values)], l.words, l.least
	for i, x := range values {
		if found[i] = 0; uint64(x-least) < uint64(len(listed)) {
			found[i] = listed[x-least]
		}
	}
	for i, null := range keys.Nulls {
		if null {
			found[i] = 0
		}
	}
	l.found, l.missing = found, l.missing[:0]
	far := 0
	for i, word := range found {
		if word != 0 {
			continue
		}
		if l.missing = append(l.missing, uint32(i)); uint64(values[i]-least) >= uint64(l.longest) {
			far++
		}
	}
	return found, l.missing, 2*far <= b.Len
}

// Add lists words[i] for key first+i, if that is within the range.
func (l *List) Add(keys *column.Vector, first int, words []uint32) {
	for i, word := range words {
		place := uint64(keys.Ints[first+i] - l.least)
		if place >= uint64(l.longest) || keys.IsNull(first+i) {
			continue
		}
		if place >= uint64(len(l.words)) {
			l.words = append(l.words, make([]uint32, min(1<<bits.Len64(place), l.longest)-len(l.words))...)
		}
		l.words[place] = word
	}
}

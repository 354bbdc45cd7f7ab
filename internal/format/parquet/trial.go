package parquet

import (
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/memory"
)

// A chunk's first values are held plain, and their repeats counted roughly. So a
// column whose values do not repeat never pays for a dictionary.

const (
	dictionaryTrial = 4 << 10 // values
	manyValues      = 75_000  // more than a dictionary has room for
)

// repeatsOfMany returns about how many of n values repeat, if they are drawn from manyValues.
func repeatsOfMany(n int) int { return min(n*n/(2*manyValues), n/10) }

// endTrial starts a dictionary if more than so many values are repeats. A trial goes
// on while it has met only nulls.
func (c *chunkWriter) endTrial(repeats int) {
	if c.present == 0 {
		return
	}
	var words []uint64
	seen, ranges := &c.shared.seen, c.shared.bounds[:0]
	if seen.reset(c.present); c.inWords() {
		words = memory.As[uint64](c.plain)
		for _, word := range words {
			seen.add(mix(word, 0))
		}
	} else {
		eachValue(c.plain, c.width, func(value []byte) {
			start := cap(c.plain) - cap(value)
			ranges = append(ranges, [2]uint32{uint32(start), uint32(start + len(value))})
			seen.add(mix(textKey(value)))
		})
	}
	c.shared.bounds, c.onTrial, c.indexing = ranges, false, c.present-seen.count() > repeats
	if !c.indexing {
		if c.inWords() {
			c.plain = appendWords(c.plain[:0], words, c.width) // none moves towards the end
		}
		return
	}
	if c.inWords() {
		c.dictionary.indexWords(c.moreIndexes(c.present), words)
	} else {
		c.dictionary.indexRanges(c.moreIndexes(c.present), c.plain, ranges)
	}
	c.plain = c.plain[:0]
}

// settleDictionary comes before a page is sealed. It leaves the chunk plain unless a
// tenth of its first page repeats.
func (c *chunkWriter) settleDictionary() {
	if c.onTrial {
		c.endTrial(c.present / 10)
	} else if c.indexing && c.pages == nil && c.present-len(c.dictionary.keys) < c.present/10 {
		c.plain, c.indexes, c.indexing = c.dictionary.appendPlain(c.plain, c.indexes), c.indexes[:0], false
		c.dictionary.reset(c.width)
	}
}

// A sketch counts distinct hashes roughly, with a bit for each.
type sketch []uint64

// reset makes room for n hashes.
func (s *sketch) reset(n int) {
	*s = extend((*s)[:0], 1<<bits.Len(uint(n/2)))
	clear(*s)
}

func (s sketch) add(hash uint64) {
	hash = mix(hash, 0) // or steps of one size would fall into a pattern
	s[hash/64&uint64(len(s)-1)] |= 1 << (hash % 64)
}

func (s sketch) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n + n*n/(2*64*len(s)) // those that shared a bit by chance
}

package gunzip

import "math/bits"

// A word is a symbol and its code, first bit lowest.
type word struct{ symbol, bits uint16 }

// words are a canonical Huffman code: shorter codes come first, and those of one size
// count upwards in the order of their symbols.
type words struct {
	starts [maxSize + 2]int // of those with each size
	all    [lengthSymbols + 2]word
}

func (w *words) ofSize(size int) []word { return w.all[w.starts[size]:w.starts[size+1]] }

// assign gives codes to the symbols with a size, and reports whether that uses all
// codes. As in zlib, there may also be no code at all, or a single one of one bit.
func (w *words) assign(sizes []uint8) bool {
	var counts, codes [maxSize + 1]int
	for _, size := range sizes {
		counts[size]++
	}
	used := 0
	for size := 1; size <= maxSize; size++ {
		w.starts[size+1], codes[size], used = w.starts[size]+counts[size], 2*used, 2*used+counts[size]
	}
	next := w.starts
	for symbol, size := range sizes {
		if size > 0 {
			w.all[next[size]] = word{uint16(symbol), bits.Reverse16(uint16(codes[size])) >> (16 - size)}
			next[size]++
			codes[size]++
		}
	}
	total := w.starts[maxSize+1]
	return used == 1<<maxSize || total <= 1 && total == counts[1]
}

// build enters a code whose symbols have the given sizes, and reports whether they are valid.
func (t *table) build(c *code, sizes []uint8) bool {
	var w words
	if !w.assign(sizes) {
		return false
	}
	t.entries(toEnded)[0], t.entries(toBroken)[0] = endOfBlockEntry, invalidEntry
	t.enterShort(c, &w)
	t.enterLong(c, &w)
	return true
}

// enterShort makes the first lookups for one bit, and then doubles them for each further bit.
func (t *table) enterShort(c *code, w *words) {
	var bytes [maxSize + 1][]word // the literals, by size
	entries := t.entries(c.root)
	entries[0] = invalidEntry
	for size := 1; size <= c.root.width(); size++ {
		copy(entries[1<<(size-1):], entries[:1<<(size-1)])
		for i, word := range w.ofSize(size) {
			e := c.entries[word.symbol]
			if entries[word.bits] = e.withSize(size); e.advance() == tokenSize {
				bytes[size] = w.ofSize(size)[:i+1]
			}
		}
		for firstSize := 1; firstSize < size; firstSize++ {
			enterPairs(entries, bytes[firstSize], bytes[size-firstSize], firstSize, size)
		}
	}
}

// enterPairs lets two literals whose codes come to size share an entry.
func enterPairs(entries []entry, firsts, seconds []word, firstSize, size int) {
	for _, second := range seconds {
		rest, e := entries[second.bits<<firstSize:], literals(second.symbol<<8, 2).withSize(size)
		for _, first := range firsts {
			rest[first.bits] = e | entry(first.symbol)<<valueField
		}
	}
}

// enterLong gives the longer codes that start alike a group of second lookups.
func (t *table) enterLong(c *code, w *words) {
	first, longest := c.root.width(), maxSize
	for longest > first && len(w.ofSize(longest)) == 0 {
		longest--
	}
	width := longest - first
	free := c.root.past(width)
	for size := first + 1; size <= longest; size++ {
		for _, word := range w.ofSize(size) {
			start := &t.entries(c.root)[word.bits&(1<<first-1)]
			if *start == invalidEntry {
				*start = entry(free)<<linkField | entry(first)
				free = free.past(width)
			}
			group, e := t.entries(start.link()), c.entries[word.symbol].withSize(size-first)
			for i := int(word.bits >> first); i < 1<<width; i += 1 << (size - first) {
				group[i] = e
			}
		}
	}
}

package gunzip

import "math/bits"

const (
	maxSize = 15 // of a symbol's code, in bits

	// One code has the 256 literals, the end of a block and the lengths of matches.
	endOfBlock      = 256
	lengthSymbols   = 286
	distanceSymbols = 30

	// The tables hold the codes of up to so many bits.
	lengthBits   = 12
	distanceBits = 10
)

// A code is a canonical Huffman code: shorter codes come first, and those of one size
// count upwards in the order of their symbols.
type code struct {
	starts  [maxSize + 2]int // in symbols, of those with each size
	symbols [lengthSymbols + 2]uint16
	table   [1 << lengthBits]entry // by the next bits of the input
}

// An entry is what some bits stand for. From the lowest byte up it has:
//
//	one or two literals: the bits that they take, isLiteral and their count, the literals
//	a length or distance: the bits with the extra ones, isNumber and the bits without, the least value
//
// One with neither flag is left to [bitReader.takeSymbol].
type entry uint32

const (
	isLiteral = 1 << 15
	isNumber  = 1 << 14
)

func number(least, extraBits int) entry { return entry(least<<16 | isNumber | extraBits) }

// lengthEntry and distanceEntry leave out the size of the symbol's code.
func lengthEntry(symbol int) entry {
	switch n := symbol - endOfBlock - 1; {
	case symbol < endOfBlock:
		return entry(symbol<<16 | isLiteral | 1<<8)
	case symbol == endOfBlock || symbol >= lengthSymbols:
		return 0
	case symbol == lengthSymbols-1:
		return number(258, 0)
	case n < 4:
		return number(3+n, 0)
	default:
		return number(3+(4+n%4)<<(n/4-1), n/4-1)
	}
}

func distanceEntry(symbol int) entry {
	switch {
	case symbol >= distanceSymbols:
		return 0
	case symbol < 2:
		return number(1+symbol, 0)
	}
	return number(1+(2+symbol%2)<<(symbol/2-1), symbol/2-1)
}

// assign gives codes to the symbols with a size, and reports whether that uses all
// codes. As in zlib, there may also be no code at all, or a single one of one bit.
func (c *code) assign(sizes []uint8) bool {
	var counts [maxSize + 1]int
	for _, size := range sizes {
		counts[size]++
	}
	unused := 1
	for size := 1; size <= maxSize; size++ {
		c.starts[size+1], unused = c.starts[size]+counts[size], 2*unused-counts[size]
	}
	next := c.starts
	for symbol, size := range sizes {
		if size > 0 {
			c.symbols[next[size]] = uint16(symbol)
			next[size]++
		}
	}
	total := c.starts[maxSize+1]
	return unused == 0 || total <= 1 && total == counts[1]
}

// takeSymbol tries one size after the other.
func (b *bitReader) takeSymbol(c *code) int {
	if b.count < maxSize {
		b.refill()
	}
	rank := 0 // among the codes of this size, and the starts of longer ones
	for size := 1; size <= maxSize; size++ {
		rank = rank<<1 | int(b.bits>>(size-1)&1)
		if at := c.starts[size] + rank; at < c.starts[size+1] {
			b.take(size)
			return int(c.symbols[at])
		}
		rank -= c.starts[size+1] - c.starts[size]
	}
	b.take(maxSize)
	b.fail(errDeflate)
	return 0
}

// tabulate builds the table for one bit, and then doubles it for each further bit.
func (c *code) tabulate(width int, entryOf func(symbol int) entry) {
	type literal struct{ place, value entry }
	var all [endOfBlock]literal
	var bySize [maxSize + 1][]literal
	rest, next := all[:], uint16(0)
	c.table[0] = 0
	for size := 1; size <= width; size++ {
		copy(c.table[1<<(size-1):], c.table[:1<<(size-1)])
		literals := rest[:0]
		for _, symbol := range c.symbols[c.starts[size]:c.starts[size+1]] {
			place, e := bits.Reverse16(next)>>(16-size), entryOf(int(symbol))+entry(size)
			if e&isLiteral != 0 {
				literals = append(literals, literal{entry(place), entry(symbol)})
			} else {
				e += entry(size) << 8
			}
			c.table[place] = e
			next++
		}
		bySize[size], rest, next = literals, rest[len(literals):], next<<1
		// Two literals whose codes come to this size share an entry.
		for firstSize := 1; firstSize < size; firstSize++ {
			for _, first := range bySize[firstSize] {
				for _, second := range bySize[size-firstSize] {
					c.table[first.place|second.place<<firstSize] = second.value<<24 | first.value<<16 | isLiteral | 2<<8 | entry(size)
				}
			}
		}
	}
}

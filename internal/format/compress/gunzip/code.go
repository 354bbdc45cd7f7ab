package gunzip

const (
	maxSize = 15 // of a symbol's code, in bits

	// One code has the 256 literals, the end of a block and the lengths of matches.
	endOfBlock      = 256
	lengthSymbols   = 286
	distanceSymbols = 30
	sizeSymbols     = 19

	// Codes of up to so many bits take one lookup, and the others two.
	lengthBits   = 11
	distanceBits = 8
	sizeBits     = 7
)

// A table is a block's codes as a state machine: each entry says how many bits it takes,
// what to write, and where to look up the bits that follow. So literals, lengths,
// distances and long codes are all read by the same instructions, with no branch to mispredict.
type table [tableEnd / entrySize]entry

// Places in a table, in bytes. Each code's first lookups are followed by room for its
// second ones, every group of which has at least two symbols.
const (
	entrySize = 8

	endedAt     = 0 // these two lead to themselves
	brokenAt    = entrySize
	lengthsAt   = 2 * entrySize
	distancesAt = lengthsAt + entrySize*(1<<lengthBits+lengthSymbols/2<<(maxSize-lengthBits))
	tableEnd    = distancesAt + entrySize*(1<<distanceBits+distanceSymbols/2<<(maxSize-distanceBits))
)

// An entry is what some bits stand for. Its fields start at these bits.
type entry uint64

const (
	takenField   = 0  // how many bits it takes, with the extra ones
	linkField    = 8  // where to look up those that follow
	valueField   = 32 // to which the extra bits are added
	sizeField    = 48 // how many bits come before the extra ones
	advanceField = 56 // how many bytes of a token it completes

	noExtraBits = 32 // a size past all that an entry takes
)

func (e entry) taken() int   { return int(uint8(e >> takenField)) }
func (e entry) link() link   { return link(e >> linkField & 0xffffff) }
func (e entry) size() int    { return int(uint8(e >> sizeField)) }
func (e entry) advance() int { return int(e >> advanceField) }

func literals(value uint16, count entry) entry {
	return entry(toLengths)<<linkField | entry(value)<<valueField | (literalMark+count)<<sizeField
}

// number is the entry of half a match.
func number(least, extraBits int, next link) entry {
	return entry(extraBits) | entry(next)<<linkField | entry(least)<<valueField | tokenSize/2<<advanceField
}

// withSize adds the bits of a symbol's code.
func (e entry) withSize(size int) entry {
	if e.advance() != tokenSize {
		e |= entry(size) << sizeField
	}
	return e + entry(size)
}

// A link is how many bits to look up, and above that the place of their entries.
type link uint32

const (
	toEnded     link = endedAt << 8
	toBroken    link = brokenAt << 8
	toLengths   link = lengthsAt<<8 | lengthBits
	toDistances link = distancesAt<<8 | distanceBits
	toSizes     link = distancesAt<<8 | sizeBits // which are read before the distances

	endOfBlockEntry = entry(toEnded) << linkField
	invalidEntry    = entry(toBroken) << linkField
)

func (l link) width() int { return int(uint8(l)) }

// past returns a link to the entries that follow l's.
func (l link) past(width int) link { return (l>>8+entrySize<<l.width())<<8 | link(width) }

func (t *table) entries(l link) []entry { return t[l>>8/entrySize:] }

// A code is one of deflate's alphabets.
type code struct {
	root    link
	entries []entry // of each symbol, as if its code had no bits
}

var (
	lengthCode   = newCode(toLengths, lengthSymbols+2, lengthEntry)
	distanceCode = newCode(toDistances, distanceSymbols+2, distanceEntry)
	sizeCode     = newCode(toSizes, sizeSymbols, func(symbol int) entry { return entry(symbol) << valueField })
)

func newCode(root link, symbols int, entryOf func(symbol int) entry) code {
	c := code{root, make([]entry, symbols)}
	for symbol := range c.entries {
		c.entries[symbol] = entryOf(symbol)
	}
	return c
}

func lengthEntry(symbol int) entry {
	switch n := symbol - endOfBlock - 1; {
	case symbol < endOfBlock:
		return literals(uint16(symbol), 1)
	case symbol == endOfBlock:
		return endOfBlockEntry
	case symbol >= lengthSymbols:
		return invalidEntry
	case symbol == lengthSymbols-1:
		return number(258, 0, toDistances)
	case n < 4:
		return number(3+n, 0, toDistances)
	default:
		return number(3+(4+n%4)<<(n/4-1), n/4-1, toDistances)
	}
}

func distanceEntry(symbol int) entry {
	switch {
	case symbol >= distanceSymbols:
		return invalidEntry
	case symbol < 2:
		return number(distanceMark+1+symbol, 0, toLengths)
	}
	return number(distanceMark+1+(2+symbol%2)<<(symbol/2-1), symbol/2-1, toLengths)
}

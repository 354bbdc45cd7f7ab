package csv

import (
	"bytes"
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/scan"
)

var (
	lineFeeds       = scan.NewSet('\n')
	carriageReturns = scan.NewSet('\r')
)

// An index says where the whole rows at the start of a block lie.
type index struct {
	dialect
	width int // how many fields a row should have

	// marks holds -1, and then the place of each delimiter and of the last byte
	// of each line ending. So a field lies between two neighbours.
	marks []uint32

	// ends holds those of marks that end rows. A last row with no line ending
	// has the block's length.
	ends []uint32

	faults map[uint32]error // of spoiled rows, by their ends

	even    bool // whether every row has the right width, and is not empty
	ascii   bool // whether it is known that the rows are ASCII
	returns bool // whether a row may end in CRLF
	quotes  bool // whether a field may be quoted
	escapes bool // whether a quoted field may need unescaping
	untidy  bool // whether quotes may have spaces around them

	delimiters, quoteSet, escapeSet          *scan.Set
	markMask, endMask, quoteMask, returnMask scan.Mask // quoteMask is left with the second quote of each pair
}

func newIndex(d dialect, width int) *index {
	return &index{
		dialect: d, width: width, faults: map[uint32]error{},
		delimiters: scan.NewSet(d.delimiter), quoteSet: scan.NewSet(d.quote), escapeSet: scan.NewSet(d.escape),
	}
}

// build indexes data, which starts with a row, and returns the length of its whole rows.
func (x *index) build(data []byte, final bool) (length int) {
	clear(x.faults)
	// After a block with quotes, the next is likely to have some too.
	if x.even = false; !x.quotes && !final {
		if length = bytes.LastIndexByte(data, '\n') + 1; x.buildPlain(data[:length]) {
			return length
		}
	}
	length, x.ascii = 0, false
	x.marks, x.ends = append(x.marks[:0], math.MaxUint32), x.ends[:0]
	x.returns = bytes.IndexByte(data, '\r') >= 0
	x.quotes = x.quoting && bytes.IndexByte(data, x.quote) >= 0
	x.escapes = false
	if x.untidy = !x.buildMasks(data, final); !x.untidy {
		x.marks, x.ends = x.markMask.Indexes(x.marks), x.endMask.Indexes(x.ends)
		if len(x.ends) > 0 {
			length = int(x.ends[len(x.ends)-1]) + 1
		}
		if !final || length == len(data) {
			return length
		}
		// The last row has no line ending, and is left to the walk.
		for len(x.marks) > 1 && int(x.marks[len(x.marks)-1]) >= length {
			x.marks = x.marks[:len(x.marks)-1]
		}
		x.untidy = x.quotes
	}
	x.escapes = x.quotes
	return x.walk(data, length, final)
}

// buildPlain indexes whole lines in one pass, if they have no quotes, end alike and
// are all even. It reports whether they were.
func (x *index) buildPlain(lines []byte) bool {
	quote := x.quote
	if !x.quoting {
		quote = '\n'
	}
	var tally scan.Tally
	x.marks, tally = scan.Separators(append(x.marks[:0], math.MaxUint32), lines, x.delimiter, quote)
	rows := (len(x.marks) - 1) / max(x.width, 1)
	x.ascii, x.returns, x.escapes, x.untidy = !tally.High, tally.Specials == 2*rows, false, false
	if rows == 0 || rows*x.width != len(x.marks)-1 || tally.Specials != rows && !x.returns {
		return false
	}
	// If the specials are the endings of these rows, none is left to be elsewhere.
	x.ends = reuse.Slice(x.ends, rows)
	x.even = findEvenEnds(x.ends, x.marks, lines, x.width) &&
		!(x.returns && slices.ContainsFunc(x.ends, func(end uint32) bool { return lines[end-1] != '\r' }))
	return x.even
}

// findEvenEnds takes one mark in every width for the end of a row. It reports whether
// each is a line feed, of a row that has more than its delimiters and a CR.
func findEvenEnds(ends, marks []uint32, lines []byte, width int) bool {
	last, at := marks[0], 0
	for i := range ends {
		at += width
		end := marks[at]
		if lines[end] != '\n' || int(end-last) <= width+1 {
			return false
		}
		ends[i], last = end, end
	}
	return true
}

func (x *index) walk(data []byte, at int, final bool) int {
	for at < len(data) {
		r := x.walkRow(data, at, final, &x.marks)
		if r.next < 0 {
			break
		}
		end := uint32(max(r.next-1, r.end))
		if x.marks, x.ends, at = append(x.marks, end), append(x.ends, end), r.next; r.fault != nil {
			x.faults[end] = r.fault
		}
	}
	return at
}

// buildMasks reports false if the quotes are too irregular for masks.
func (x *index) buildMasks(data []byte, final bool) bool {
	x.markMask, x.endMask = x.delimiters.Mask(x.markMask, data), lineFeeds.Mask(x.endMask, data)
	marks, ends := x.markMask, x.endMask[:len(x.markMask)]
	if x.returns {
		if !final {
			data = bytes.TrimSuffix(data, []byte{'\r'}) // it may be half of a CRLF
		}
		x.returnMask = carriageReturns.Mask(x.returnMask, data)
		for w, returns := range x.returnMask[:len(x.returnMask)-1] {
			ends[w] |= returns &^ (ends[w]>>1 | ends[w+1]<<63)
		}
	}
	for w := range marks {
		marks[w] |= ends[w]
	}
	return !x.quotes || x.hideQuoted(data)
}

// hideQuoted takes what lies inside quotes out of the masks.
func (x *index) hideQuoted(data []byte) (regular bool) {
	x.quoteMask = x.quoteSet.Mask(x.quoteMask, data)
	if x.escape != x.quote && bytes.IndexByte(data, x.escape) >= 0 {
		x.hideEscaped(data)
	}
	if !x.returns {
		x.returnMask = x.returnMask[:0]
	}
	// A quote may also close before a CR, or at the end of the data.
	x.returnMask = append(x.returnMask, make(scan.Mask, len(x.quoteMask)-len(x.returnMask))...)
	x.returnMask[len(data)/64] |= 1 << (len(data) % 64)
	masks := scan.Quoted{Quotes: x.quoteMask, Marks: x.markMask, Ends: x.endMask, Stops: x.returnMask}
	doubled, regular := masks.Hide()
	x.escapes = x.escapes || doubled
	return regular
}

// hideEscaped takes the quotes that follow an escape out of their mask.
func (x *index) hideEscaped(data []byte) {
	x.escapes = true
	x.marks = x.escapeSet.Positions(x.marks, data)
	for i, escaped := 1, uint32(math.MaxUint32); i < len(x.marks); i++ {
		if x.marks[i] != escaped {
			escaped = x.marks[i] + 1
			x.quoteMask[escaped/64] &^= 1 << (escaped % 64)
		}
	}
	x.marks = x.marks[:1]
}

package keyfield

import (
	"bytes"

	"github.com/rddbatch/rddbatch/sortpartition"
)

// appendNumber appends the order of the number that text starts with. first is
// text's first byte, or if it is empty the one that follows it.
//
// Hadoop orders equal numbers by the byte after their integer digits, or by their
// first byte if there is none: 012 comes before 12. Its ties are not transitive,
// since 12.0 ties with both. We keep every strict order, and put a spelling that
// ties with several beside the plainest of them.
func appendNumber(dst, text []byte, first byte) []byte {
	dst = sortpartition.AppendNumber(dst, text)
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	whole, rest := cutDigits(digits)
	whole = bytes.TrimLeft(whole, "0")
	zero := len(whole) == 0

	// mark decides among spellings without a point, and detail among the others.
	mark, detail := first, 0
	switch {
	case len(rest) > 0 && rest[0] == '.':
		fraction, after := cutDigits(rest[1:])
		significant := bytes.TrimRight(fraction, "0")
		if len(after) > 0 {
			detail = min(len(fraction)-len(significant), 80) - 81
		}
		if zero = zero && len(significant) == 0; !negative {
			mark = '0'
			if len(whole) > 0 {
				mark = whole[0]
			}
		}
	case len(rest) > 0:
		mark = rest[0]
	}

	rank := int(int8(mark))
	switch {
	case negative && zero: // it ties with every zero that has no sign
		rank, detail = '0', '-'-rank-detail
	case negative:
		rank, detail = -1-rank, -detail
	}
	return append(dst, byte(rank+128), byte(detail+82))
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

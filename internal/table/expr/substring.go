package expr

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/scan"
)

// Text is measured in characters. One starts at each byte that does not continue
// a UTF-8 sequence, so text in another encoding is cut somewhere, and never refused.

const highBits = 0x8080808080808080

func countChars(text []byte) int64 {
	count := len(text)
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		count -= bits.OnesCount64(word &^ (word << 1) & highBits)
	}
	for _, b := range text {
		count -= bit(!utf8.RuneStart(b))
	}
	return int64(count)
}

// skipChars returns the length in bytes of the first count characters.
func skipChars(text []byte, count int64) (at int) {
	if count <= 0 {
		return 0
	}
	for ; count > 8 && at+8 <= len(text) && binary.LittleEndian.Uint64(text[at:])&highBits == 0; at += 8 {
		count -= 8
	}
	for ; at < len(text); at++ {
		if count -= truth(utf8.RuneStart(text[at])); count < 0 {
			break
		}
	}
	return at
}

// charRange returns the bytes of the characters in [from, to), counted from 0, as far as text has them.
func charRange(text []byte, from, to int64) (start, end int) {
	from = max(from, 0)
	start = skipChars(text, from)
	if to >= int64(len(text)) {
		return start, len(text)
	}
	return start, start + skipChars(text[start:], to-from)
}

// place returns argument a of row i, brought near enough to zero for sums of places not to overflow.
func (n *node) place(a, i int) int64 { return min(max(n.in[a].Ints[i], -1<<60), 1<<60) }

// fromEnd turns a negative count into one from the start.
func fromEnd(text []byte, count int64) int64 {
	if count < 0 {
		return count + countChars(text)
	}
	return count
}

func checkLength(c *call) *Expr {
	e := c.args[0]
	switch {
	case e.Type.Kind == column.List || e.Type.Kind == column.Map || e.Type.Kind == column.Bytes:
		return c.total(intType, rangeLengths, e)
	case e.Type.Kind == column.JSON && e.Type.Undeclared:
		length := func(e *Expr) *Expr { return checkLength(c.as("length", e)) }
		return checkCoalesce(c.as("coalesce", length(c.jsonElements(e)), length(c.asText(e))))
	}
	return c.total(intType, func(n *node) {
		if isASCII(n.in[0]) {
			rangeLengths(n)
			return
		}
		for i := range n.out.Ints {
			n.out.Ints[i] = countChars(n.in[0].Bytes(i))
		}
	}, c.asText(e))
}

func rangeLengths(n *node) {
	for i := range n.out.Ints {
		start, end := n.in[0].Range(i)
		n.out.Ints[i] = int64(end - start)
	}
}

// isASCII reports whether texts are known to have a byte for each character. It looks at
// all that lies between them too, so it gives up if they are far apart.
func isASCII(v *column.Vector) bool {
	const mostPerText = 512
	if v.Len == 0 {
		return false
	}
	start, end := slices.Min(v.Bounds[:2*v.Len]), slices.Max(v.Bounds[:2*v.Len])
	return int(end-start) <= mostPerText*v.Len && scan.IsASCII(v.Data[start:end])
}

// checkSubstr counts from 1, or back from -1. A negative length reaches backward.
func checkSubstr(c *call) *Expr {
	length := c.integer(intType, 1<<62)
	if len(c.args) > 2 {
		length = c.asInt(c.args[2])
	}
	return c.total(stringType, func(n *node) {
		n.viewText(func(text []byte, i int) (start, end int) {
			from := fromEnd(text, n.place(1, i)) - truth(n.place(1, i) >= 0)
			to := from + n.place(2, i)
			return charRange(text, min(from, to), max(from, to))
		})
	}, c.asText(c.args[0]), c.asInt(c.args[1]), length)
}

func checkLeft(c *call) *Expr {
	return c.total(stringType, func(n *node) {
		n.viewText(func(text []byte, i int) (start, end int) { return 0, skipChars(text, fromEnd(text, n.place(1, i))) })
	}, c.asText(c.args[0]), c.asInt(c.args[1]))
}

func checkRight(c *call) *Expr {
	return c.total(stringType, func(n *node) {
		n.viewText(func(text []byte, i int) (start, end int) {
			if count := n.place(1, i); count != 0 {
				return skipChars(text, fromEnd(text, -count)), len(text)
			}
			return 0, 0
		})
	}, c.asText(c.args[0]), c.asInt(c.args[1]))
}

// slicePlaces turns the ends of [first:last] in row i into [from, to) within length.
func (n *node) slicePlaces(i int, length int64) (from, to int64) {
	first, last := n.place(1, i), n.place(2, i)
	from = min(max(first-1+(length+1)*truth(first < 0), 0), length)
	return from, max(min(last+(length+1)*truth(last < 0), length), from)
}

func sliceText(n *node) {
	n.viewText(func(text []byte, i int) (start, end int) {
		from, to := n.slicePlaces(i, countChars(text))
		return charRange(text, from, to)
	})
}

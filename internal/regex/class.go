package regex

import (
	"bytes"
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// splitsCharacter reports whether a position is in the middle of a character.
// A byte that is not part of valid UTF-8 is a character by itself, U+FFFD.
func splitsCharacter(text []byte, at int) bool {
	return at < len(text) && !utf8.RuneStart(text[at]) && continuesCharacter(text, at)
}

func continuesCharacter(text []byte, at int) bool {
	start := at
	for start > max(at-utf8.UTFMax+1, 0) && !utf8.RuneStart(text[start]) {
		start--
	}
	_, width := utf8.DecodeRune(text[start:])
	return start < at && at < start+width
}

// A class is a set of characters.
type class struct {
	// starts has the bytes that a member may start with. Beyond ASCII it has all or none.
	starts byteSet

	// wide tells the members beyond ASCII. It is nil if all or none are, so that starts says it all.
	wide *wideClass

	// allBut is the only character that is not a member, if that is so and it is ASCII; or else -1.
	allBut int
}

// newClass takes pairs of a first and a last character, in order.
func newClass(ranges ...rune) *class {
	c := &class{allBut: -1}
	for i := 0; i < len(ranges); i += 2 {
		lo, hi := int(ranges[i]), int(ranges[i+1])
		c.starts.addRange(lo, min(hi, unicode.MaxASCII))
		if hi > unicode.MaxASCII && c.wide == nil {
			c.starts.addRange(utf8.RuneSelf, 0xff)
			if lo > utf8.RuneSelf || hi < unicode.MaxRune {
				c.wide = newWideClass(ranges)
			}
		}
	}
	if c.wide == nil && len(ranges) == 4 && ranges[0] == 0 && ranges[1]+2 == ranges[2] && ranges[3] == unicode.MaxRune {
		c.allBut = int(ranges[1]) + 1
	}
	return c
}

// take returns the end of up to count members that start at a position, and how many were missing.
func (c *class) take(text []byte, at, count int) (end, missing int) {
	for ; count > 0 && c.starts[peek(text, at)]; count-- {
		if text[at] < utf8.RuneSelf {
			at++
		} else if r, width := utf8.DecodeRune(text[at:]); c.wide == nil || c.wide.has(r) {
			at += width
		} else {
			break
		}
	}
	return at, count
}

// takeAll returns the end of the members that start at a position.
func (c *class) takeAll(text []byte, at int) int {
	switch {
	case c.allBut >= 0:
		if length := bytes.IndexByte(text[at:], byte(c.allBut)); length >= 0 {
			return at + length
		}
		return len(text)
	case c.wide != nil:
		end, _ := c.take(text, at, len(text))
		return end
	}
	return c.starts.skip(text, at)
}

// A wideClass has a bit for each character of up to two bytes, and searches its ranges for the others.
type wideClass struct {
	short  [32]uint64
	ranges syntax.Inst
}

func newWideClass(ranges []rune) *wideClass {
	w := &wideClass{ranges: syntax.Inst{Op: syntax.InstRune, Rune: ranges}}
	for i := 0; i < len(ranges); i += 2 {
		for r := int(ranges[i]); r <= min(int(ranges[i+1]), 64*len(w.short)-1); r++ {
			w.short[r/64] |= 1 << (r % 64)
		}
	}
	return w
}

func (w *wideClass) has(r rune) bool {
	if word := uint(r) / 64; word < uint(len(w.short)) {
		return w.short[word]>>(r&63)&1 != 0
	}
	return w.ranges.MatchRune(r)
}

package regex

import (
	"bytes"
	"regexp/syntax"
	"slices"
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
	return c.span(text, at, count, true)
}

// nextMember returns where the first member lies, from the start of a character on, or the end of the text.
func (c *class) nextMember(text []byte, at int) int {
	at, _ = c.span(text, at, len(text), false)
	return at
}

// span is take for characters that are members, or for those that are not.
func (c *class) span(text []byte, at, count int, members bool) (end, missing int) {
	for ; count > 0 && uint(at) < uint(len(text)); count-- {
		first, width := text[at], 1
		member := c.starts[first]
		if first >= utf8.RuneSelf && member {
			var r rune
			if next := peek(text, at+1); first-0xc2 < 0xe0-0xc2 && next&^0x3f == 0x80 { // not worth a call
				r, width = rune(first&0x1f)<<6|rune(next&0x3f), 2
			} else {
				r, width = utf8.DecodeRune(text[at:])
			}
			member = c.wide == nil || c.wide.has(r)
		}
		if member != members {
			break
		}
		at += width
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

// A wideClass has a bit for each character of two bytes, and of three up to the last at
// which a range starts or ends. It searches its ranges for the others.
type wideClass struct {
	bits   []uint64
	ranges syntax.Inst
}

func newWideClass(ranges []rune) *wideClass {
	const twoBytes, threeBytes = 1 << 11, 1 << 16
	within, _ := slices.BinarySearch(ranges, threeBytes)
	covered := twoBytes
	if within > 0 {
		covered = max(covered, (int(ranges[within-1])|63)+1)
	}
	w := &wideClass{make([]uint64, covered/64), syntax.Inst{Op: syntax.InstRune, Rune: ranges}}
	for i := 0; i < len(ranges); i += 2 {
		for r, last := int(ranges[i]), min(int(ranges[i+1]), covered-1); r <= last; r = (r | 63) + 1 {
			w.bits[r/64] |= ^uint64(0) << (r % 64) & (^uint64(0) >> max((r|63)-last, 0))
		}
	}
	return w
}

func (w *wideClass) has(r rune) bool {
	if word := uint(r) / 64; word < uint(len(w.bits)) {
		return w.bits[word]>>(r&63)&1 != 0
	}
	return w.ranges.MatchRune(r)
}

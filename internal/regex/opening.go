package regex

import (
	"math/bits"
	"regexp/syntax"
	"unicode/utf8"
)

// An opening is what is known of how every match begins. It finds the positions
// in a text that are worth an attempt.
type opening struct {
	anchored bool    // at the start of the text
	prefix   literal // if there is one that is better to look for than the bytes below
	run      *class  // if a match begins with a run that has no upper bound
	wide     *class  // if a match begins with a member, and bytes alone do not tell those

	// No match is shorter than length, which is at most 8. Bit i of barred[b] says that none has b at offset i.
	length int
	barred [256]offsets
}

// offsets is a set of the first eight offsets in a match, one bit each.
type offsets = uint8

func (o *opening) analyze(first *step) {
	if o.anchored = first.condition == syntax.EmptyBeginText; o.anchored {
		return
	}
	o.length = 8
	for b := range o.barred {
		o.barred[b] = ^offsets(0)
	}
	o.follow(first, 1, map[*step]offsets{})
	if len(first.literal) >= min(o.length, 3) {
		o.prefix = first.literal
	}
	if first.most == unbounded {
		o.run = first.class
	}
	if first.least > 0 && first.class.wide != nil {
		o.wide = first.class
	}
}

// follow allows the bytes that the steps from s on can match, if s is reached at the given offsets.
func (o *opening) follow(s *step, at offsets, seen map[*step]offsets) {
	if at &^= seen[s]; at == 0 {
		return
	}
	seen[s] |= at
	switch s.kind {
	case matchLiteral:
		for _, b := range s.literal {
			o.barred[b.value] &^= at
			o.barred[b.value&^b.fold] &^= at
			at <<= 1
		}
	case greedyRun, finalRun, lazyRun:
		at = o.followRun(s, at)
	case fork:
		o.follow(s.other, at, seen)
	case accept:
		o.length = min(o.length, bits.TrailingZeros8(at))
		return
	}
	o.follow(s.next, at, seen)
}

// followRun returns the offsets at which a run can end.
func (o *opening) followRun(run *step, at offsets) (ends offsets) {
	var ascii, wide offsets
	for count := 0; at != 0; count++ {
		if count >= run.least {
			ends |= at
		}
		if count == run.most {
			break
		}
		if ascii |= at; run.class.starts[utf8.RuneSelf] {
			at |= at<<1 | at<<2 | at<<3
			wide |= at
		}
		at <<= 1
	}
	for b := range utf8.RuneSelf {
		if o.barred[utf8.RuneSelf+b] &^= wide; run.class.starts[b] {
			o.barred[b] &^= ascii
		}
	}
	return ends
}

// index returns the first position at which a match may begin that is not before from, or -1.
func (o *opening) index(text []byte, from int) int {
	switch {
	case from > len(text) || o.anchored && from > 0:
		return -1
	case o.length == 0:
		return from
	case o.prefix != nil:
		return o.prefix.index(text, from)
	}
	// Bit i of ruledOut says that no match begins i bytes ago.
	ruledOut, whole := ^uint(0), uint(1)<<(o.length-1)
	for i, b := range text[from:] {
		if ruledOut = ruledOut<<1 | uint(o.barred[b]); ruledOut&whole == 0 {
			return from + i + 1 - o.length
		}
	}
	return -1
}

// after returns where to go on from a start that had no match. If that was in a
// leading run, a start later in the run could only try the same ends again.
func (o *opening) after(text []byte, start int) int {
	if o.wide != nil {
		if member := o.wide.nextMember(text, start); member > start {
			return member
		}
	}
	if o.run != nil {
		start = o.run.takeAll(text, start)
	}
	return start + 1
}

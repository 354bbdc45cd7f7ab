package regex

import "regexp/syntax"

// A step matches a piece of a pattern, and leads to the next.
type step struct {
	kind kind
	next *step

	literal     literal        // of matchLiteral
	class       *class         // of the runs
	least, most int            // of the runs: how many characters
	other       *step          // of fork: the way to try second
	slot        int            // of mark: its index in a match
	condition   syntax.EmptyOp // of assert

	// starts has at least what can come next in a text if the steps from here on match.
	starts byteSet

	// passes, of a lazy run or a fork, has ASCII bytes that it can only take and then be where it was.
	passes *byteSet
}

type kind uint8

const (
	matchLiteral kind = iota
	greedyRun         // takes as many characters of a class as it can, and gives them back one by one
	finalRun          // is greedy, and has nothing to gain by giving any back
	lazyRun           // takes as few as it can, and then more
	fork              // goes one of two ways
	mark              // notes the start or end of a group
	assert            // checks an anchor or a word boundary
	accept
)

// unbounded is the most of a repetition that has none, here and in package syntax.
const unbounded = -1

// tune spares a step the choices that the next byte settles.
func (s *step) tune() {
	switch s.kind {
	case greedyRun:
		if s.least == s.most || pastMarks(s.next).kind == accept || !s.class.starts.overlaps(&s.next.starts) {
			s.kind = finalRun
		}
	case lazyRun:
		s.passes = asciiSet(func(b int) bool { return s.class.starts[b] && !s.next.starts[b] })
	case fork:
		s.passes = asciiSet(s.loopsOn)
	}
}

// loopsOn reports whether a fork's only way with byte b takes just that and comes
// back, as most bytes do in (?:[^"\\]|\\.)*.
func (s *step) loopsOn(b int) bool {
	way := s
	for way.kind == fork && way.next.starts[b] != way.other.starts[b] {
		if way.next.starts[b] {
			way = way.next
		} else {
			way = way.other
		}
	}
	return way.least == 1 && way.most == 1 && way.next == s
}

func pastMarks(s *step) *step {
	for s.kind == mark {
		s = s.next
	}
	return s
}

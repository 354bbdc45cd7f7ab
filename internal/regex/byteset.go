package regex

import (
	"slices"
	"unicode/utf8"
)

// A byteSet is a set of what may come next in a text: bytes, and endOfText.
type byteSet [endOfText + 1]bool

const endOfText = 256

// peek returns the byte at a position, or endOfText.
func peek(text []byte, at int) int {
	if uint(at) < uint(len(text)) {
		return int(text[at])
	}
	return endOfText
}

func asciiSet(has func(b int) bool) *byteSet {
	var s byteSet
	for b := range utf8.RuneSelf {
		s[b] = has(b)
	}
	return &s
}

func (s *byteSet) addRange(lo, hi int) {
	for b := lo; b <= hi; b++ {
		s[b] = true
	}
}

func (s *byteSet) add(other *byteSet) {
	for b, has := range other {
		if has {
			s[b] = true
		}
	}
}

func (s *byteSet) overlaps(other *byteSet) bool {
	for b, has := range other {
		if has && s[b] {
			return true
		}
	}
	return false
}

// skip returns the first position from at whose byte is not in the set.
func (s *byteSet) skip(text []byte, at int) int {
	for uint(at) < uint(len(text)) && s[text[at]] {
		at++
	}
	return at
}

// last returns the last position from lo to hi at which the set has what comes next, or -1.
func (s *byteSet) last(text []byte, lo, hi int) int {
	if s[peek(text, hi)] {
		return hi
	}
	for i, b := range slices.Backward(text[lo:hi]) {
		if s[b] {
			return lo + i
		}
	}
	return -1
}

package regex

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/swar"
)

// A literal is a sequence of one or more bytes to be found in a text.
type literal []literalByte

// A literalByte matches the bytes that equal value once they have the bits of fold.
type literalByte struct{ value, fold byte }

// caseBit is what a small ASCII letter has and its capital lacks.
const caseBit = 'a' - 'A'

func (l literal) isAt(text []byte, at int) bool {
	if text = text[at:]; len(text) < len(l) {
		return false
	}
	for i, b := range l {
		if text[i]|b.fold != b.value {
			return false
		}
	}
	return true
}

// index returns the literal's first position that is not before from, or -1.
// It tries eight positions at once, by the literal's first and last bytes.
func (l literal) index(text []byte, from int) int {
	if len(l) == 1 && l[0].fold == 0 {
		if i := bytes.IndexByte(text[from:], l[0].value); i >= 0 {
			return from + i
		}
		return -1
	}
	first, last := l[0], l[len(l)-1]
	firstValue, firstFold := swar.Ones*uint64(first.value), swar.Ones*uint64(first.fold)
	lastValue, lastFold := swar.Ones*uint64(last.value), swar.Ones*uint64(last.fold)
	final := len(text) - len(l)
	for ; from <= final && final >= 7; from += 8 {
		at := min(from, final-7) // the last eight overlap those before
		differences := (eight(text, at) | firstFold ^ firstValue) | (eight(text, at+len(l)-1) | lastFold ^ lastValue)
		for likely := swar.Zeros(differences); likely != 0; likely &= likely - 1 {
			if i := at + bits.TrailingZeros64(likely)/8; i >= from && l.isAt(text, i) {
				return i
			}
		}
	}
	for ; from <= final; from++ {
		if l.isAt(text, from) {
			return from
		}
	}
	return -1
}

func eight(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at : at+8]) }

// A sieve rejects texts that lack a literal which every match contains. Only the
// texts can tell which literal is rare, so it tries each in turn, keeps to one for
// as long as that rejects a fifth of them, and rests between turns.
type sieve struct {
	literals           []literal
	turn, credit, rest int
}

func (s *sieve) rejects(text []byte) bool {
	if s.rest > 0 || len(s.literals) == 0 {
		s.rest--
		return false
	}
	if s.literals[s.turn].index(text, 0) < 0 {
		s.credit = min(s.credit+4, 256)
		return true
	}
	if s.credit--; s.credit < -8 {
		s.turn, s.credit, s.rest = (s.turn+1)%len(s.literals), 0, 128
	}
	return false
}

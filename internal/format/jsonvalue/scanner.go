// Package jsonvalue turns JSON text into vectors, and vectors into JSON text.
//
// A scanner checks the syntax of everything, and notes where each wanted value
// lies. The values are then converted a column at a time. Two things make the
// scanner fast: bit masks of the whole buffer give the end of a string or a
// number with no loop, and the text between an object's values is predicted from
// the objects before it and checked with one comparison.
//
// A value of an Undeclared JSON type is held as JSON text, so 7 and "7" stay
// apart. [Unquoter] gives the text that a job means by it.
package jsonvalue

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/scan"
)

const (
	// MaxDepth is how many arrays and objects may lie inside each other.
	MaxDepth = 512

	// padding is how many bytes past a buffer's end may be loaded.
	padding = 32

	// failed is the index that scanning gives in place of an end.
	failed = ^uint(0)
)

// ErrSyntax matches the error for text that is not JSON.
var ErrSyntax = errors.New("invalid JSON")

// ErrDepth is the error for a value that is nested too deeply.
var ErrDepth = fmt.Errorf("the JSON is nested deeper than the limit of %d", MaxDepth)

var (
	stringStops = setOf(func(b byte) bool { return b < ' ' || b == '"' || b == '\\' })
	digitStops  = setOf(func(b byte) bool { return b-'0' > 9 })
)

func setOf(has func(byte) bool) *scan.Set {
	var members []byte
	for b := range 256 {
		if has(byte(b)) {
			members = append(members, byte(b))
		}
	}
	return scan.NewSet(members...)
}

// A scanner reads values that are each followed by a control character which is
// not white space to it, so that no step has to look out for the end. A method
// takes the index at which something starts, and returns the index after it.
type scanner struct {
	data             []byte // with padding
	strings, numbers scan.Mask
	spaces           uint64 // a bit for each byte that is white space
	row              int    // of the tokens being noted
	depth            int
	fault            uint     // where the last failure was
	escaping         escaping // of the last string that [scanner.string] read

	learned   int   // members in all shapes
	anonymous shape // of objects under keys that were not learned
}

// An escaping says what some strings may hold.
type escaping uint8

const (
	escaped  escaping = 1 << iota // any escape
	needless                      // one that has a shorter spelling
)

const (
	inLine      = 1<<' ' | 1<<'\t'
	acrossLines = inLine | 1<<'\n' | 1<<'\r'
)

func (s *scanner) load(data []byte, spaces uint64) {
	s.data, s.spaces = data[:len(data)+padding], spaces
	s.strings, s.numbers = stringStops.Mask(s.strings, data), digitStops.Mask(s.numbers, data)
}

func (s *scanner) fail(at uint) uint {
	s.fault = at
	return failed
}

// whole scans a text that should be one value, as a row of n.
func (s *scanner) whole(start, end uint, n *node) error {
	s.depth = 0
	at := s.note(s.skipSpace(start), n)
	if at != failed {
		if at = s.skipSpace(at); at == end {
			return nil
		}
		s.fault = at
	}
	switch {
	case s.depth > MaxDepth:
		return ErrDepth
	case s.fault >= end:
		return fmt.Errorf("%w: it ends too soon", ErrSyntax)
	}
	return fmt.Errorf("%w at byte %d: %q", ErrSyntax, s.fault-start+1, spelling.Excerpt(s.data[s.fault:end]))
}

// note scans a value, and records it as n's token in the current row.
func (s *scanner) note(at uint, n *node) uint {
	end := s.value(at, &n.shape)
	n.tokens[s.row], n.escaping = token{uint32(at), uint32(end)}, n.escaping|s.escaping
	return end
}

func (s *scanner) skipSpace(at uint) uint {
	for s.data[at] <= ' ' && s.spaces>>(s.data[at]&63)&1 != 0 {
		at++
	}
	return at
}

// value scans any value, and expects objects in it to have the given shape.
func (s *scanner) value(at uint, expected *shape) uint {
	switch text := s.data[at : at+5]; {
	case text[0] == '{':
		return s.object(at, expected)
	case text[0] == '"':
		return s.string(at)
	case text[0] == '[':
		return s.array(at, expected)
	case string(text[:4]) == "true", string(text[:4]) == "null":
		return at + 4
	case string(text) == "false":
		return at + 5
	case text[0] > '9' || text[1] == 'I':
		return s.notFinite(at)
	}
	return s.number(at)
}

// notFinite takes the words that Python writes, and Spark and DuckDB read, for
// floats that JSON has no number for.
func (s *scanner) notFinite(at uint) uint {
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if end := at + uint(len(word)); string(s.data[at:end]) == word {
			return end
		}
	}
	return s.fail(at)
}

// runOf counts the bits of a mask's word before the first that is set, up to scan.Reach.
func runOf(word uint64) uint { return uint(bits.TrailingZeros64(word | 1<<scan.Reach)) }

// string goes from stop to stop, so the text between escapes costs no branch.
func (s *scanner) string(at uint) uint {
	s.escaping = 0
	for at++; ; {
		from := at
		for stops := s.strings.From(from) & (1<<scan.Reach - 1); stops != 0; stops &= stops - 1 {
			stop := from + runOf(stops)
			switch text := (*[hexEscapeBytes]byte)(s.data[stop:]); {
			case stop < at: // the second byte of an escape
			case text[0] == '"':
				return stop + 1
			case text[0] != '\\':
				return s.fail(stop)
			case text[1] == 'u' && hexValue((*[4]byte)(text[2:])) >= 0, text[1] == '/':
				s.escaping = escaped | needless
			case unescapes[text[1]] != 0:
				at, s.escaping = stop+2, s.escaping|escaped
			default:
				return s.fail(stop)
			}
		}
		at = max(at, from+scan.Reach)
	}
}

func (s *scanner) number(at uint) uint {
	at += (uint(s.data[at]^'-') - 1) >> 63 // a sign, which no processor could predict
	// Digits with a point inside them take no loop.
	stops := s.numbers.From(at)
	whole, all := runOf(stops), runOf(stops&(stops-1))
	if whole > 0 && all > whole+1 && all < scan.Reach && s.data[at+whole] == '.' && s.data[at+all]|0x20 != 'e' && (whole == 1 || s.data[at] != '0') {
		return at + all
	}
	if s.data[at] == '0' {
		at++
	} else if at = s.digits(at); at == failed {
		return failed
	}
	if s.data[at] == '.' {
		if at = s.digits(at + 1); at == failed {
			return failed
		}
	}
	if s.data[at]|0x20 != 'e' {
		return at
	}
	if at++; s.data[at] == '+' || s.data[at] == '-' {
		at++
	}
	return s.digits(at)
}

// digits scans one digit or more.
func (s *scanner) digits(at uint) uint {
	if s.data[at]-'0' > 9 {
		return s.fail(at)
	}
	for s.data[at]-'0' <= 9 {
		at += runOf(s.numbers.From(at))
	}
	return at
}

func (s *scanner) array(at uint, expected *shape) uint {
	if s.depth++; s.depth > MaxDepth {
		return failed
	}
	if len(expected.nodes) > 0 || expected.met != nil {
		expected = &s.anonymous // the wanted fields are not those of an element
	}
	if at = s.skipSpace(at + 1); s.data[at] != ']' {
		for {
			if at = s.value(at, expected); at == failed {
				return failed
			}
			if at = s.skipSpace(at); s.data[at] != ',' {
				break
			}
			at = s.skipSpace(at + 1)
		}
	}
	if s.data[at] != ']' {
		return s.fail(at)
	}
	s.depth--
	return at + 1
}

// nextItem moves from the opening bracket of a valid array or object, or from
// the end of an item or a key, to the start of what follows, if anything does.
func (s *scanner) nextItem(at uint) (start uint, found bool) {
	if at = s.skipSpace(at); isCloser(s.data[at]) {
		return at, false
	}
	at = s.skipSpace(at + 1)
	return at, !isCloser(s.data[at])
}

func isCloser(c byte) bool { return c == ']' || c == '}' }

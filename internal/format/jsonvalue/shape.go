package jsonvalue

import (
	"bytes"
	"encoding/binary"

	"github.com/rddbatch/rddbatch/internal/scan"
	"github.com/rddbatch/rddbatch/internal/swar"
)

const (
	// Objects that are used as maps have no end of keys, so learning has limits.
	mostInShape, mostInAll = 4096, 32768

	// compared is how many bytes of a lead one step checks.
	compared = 24

	manyMisses = 100
)

// A shape is what is known of the objects at one place in a row.
type shape struct {
	nodes  []*node          // of the fields that are wanted
	byName map[string]*node // also by the name in lower case

	// met, if set, hears of each key, unless the shape has learned it.
	met func(key []byte)

	start     member // stands before the first
	members   map[string]*member
	unlearned member

	// Where keys are often absent or in another order, a table spares most looks in members.
	misses int
	recent *[256]*member
}

// A member is a key of an object, or its end. Its lead is all the text from the
// end of the value before, such as `, "id": `.
type member struct {
	words, masks [compared / 8]uint64
	length       uint
	next         *member // what followed it last, if its lead is short
	node         *node   // nil unless it is wanted
	closes       bool
	inexact      bool // whether the key is in another case than its field

	lead  string
	other *member // what else has followed it
	inner *shape
}

// object is the hot loop. It deals with short strings and plain numbers itself.
func (s *scanner) object(at uint, sh *shape) uint {
	if s.depth++; s.depth > MaxDepth {
		return failed
	}
	for m := &sh.start; ; {
		if next := m.next; next != nil && next.startsAt((*[compared]byte)(s.data[at:at+compared])) {
			m = next
		} else if m = s.follow(at, sh, m); m == nil {
			return failed
		}
		if at += m.length; m.closes {
			s.depth--
			return at
		}
		start, c := at, s.data[at]
		scanned := false
		if c == '"' {
			at += 2 + runOf(s.strings.From(at+1))
			scanned = s.data[at-1] == '"'
		} else if c-'1' < 9 {
			stops := s.numbers.From(at)
			at += runOf(stops)
			if c = s.data[at]; c == '.' && s.data[at+1]-'0' <= 9 {
				at = start + runOf(stops&(stops-1))
				c = s.data[at]
			}
			scanned = c|0x20 != 'e' && at-start < scan.Reach
		}
		if !scanned {
			start = s.skipSpace(start)
			if at = s.value(start, m.inner); at == failed {
				return failed
			}
			if m.node != nil {
				m.node.escaping |= s.escaping
			}
		}
		if n := m.node; n != nil && (!m.inexact || n.tokens[s.row].end == 0) {
			n.tokens[s.row] = token{uint32(start), uint32(at)}
		}
	}
}

func (m *member) startsAt(text *[compared]byte) bool {
	return (binary.LittleEndian.Uint64(text[:])^m.words[0])&m.masks[0]|
		(binary.LittleEndian.Uint64(text[8:])^m.words[1])&m.masks[1]|
		(binary.LittleEndian.Uint64(text[16:])^m.words[2])&m.masks[2] == 0
}

// follow finds the member after previous when the first guess is wrong.
func (s *scanner) follow(at uint, sh *shape, previous *member) *member {
	m := previous.other
	if m == nil || at+m.length > uint(len(s.data)) || string(s.data[at:at+m.length]) != m.lead {
		key, end := s.lead(at, previous == &sh.start)
		if end == failed {
			return nil
		}
		m = s.find(sh, s.data[at:end], key)
	}
	switch {
	case m == &sh.unlearned:
	case m.length <= compared:
		previous.next, previous.other = m, previous.next
	default:
		previous.other = m
	}
	return m
}

// find returns the member that has a lead.
func (s *scanner) find(sh *shape, lead, key []byte) *member {
	var recent **member
	if sh.recent != nil {
		recent = &sh.recent[(swar.Load(lead, 0)+3*swar.Load(lead, max(len(lead)-8, 0)))*0x9e3779b97f4a7c15>>56]
		if m := *recent; m != nil && m.lead == string(lead) {
			return m
		}
	}
	switch m := sh.members[string(lead)]; {
	case m == nil:
		return s.learn(sh, lead, key)
	case recent != nil:
		*recent = m
		return m
	default:
		if sh.misses++; sh.misses == manyMisses {
			sh.recent = new([256]*member)
		}
		return m
	}
}

// lead scans up to a value or past the closing brace, where it gives no key.
func (s *scanner) lead(at uint, first bool) (key []byte, end uint) {
	if first {
		at++
	}
	switch at = s.skipSpace(at); {
	case s.data[at] == '}':
		return nil, at + 1
	case first:
	case s.data[at] == ',':
		at = s.skipSpace(at + 1)
	default:
		return nil, s.fail(at)
	}
	if s.data[at] != '"' {
		return nil, s.fail(at)
	}
	if end = s.string(at); end == failed {
		return nil, failed
	}
	key = s.data[at+1 : end-1]
	if end = s.skipSpace(end); s.data[end] != ':' {
		return nil, s.fail(end)
	}
	return key, s.skipSpace(end + 1)
}

func (s *scanner) learn(sh *shape, lead, key []byte) *member {
	m := &sh.unlearned
	*m = member{length: uint(len(lead)), closes: key == nil, inner: &s.anonymous}
	if sh != &s.anonymous && len(sh.members) < mostInShape && s.learned < mostInAll && len(lead) < 256 {
		m = &member{length: m.length, closes: m.closes, inner: new(shape), lead: string(lead)}
		for i, c := range lead[:min(len(lead), compared)] {
			m.words[i/8] |= uint64(c) << (i % 8 * 8)
			m.masks[i/8] |= 0xff << (i % 8 * 8)
		}
		if sh.members == nil {
			sh.members = map[string]*member{}
		}
		sh.members[m.lead] = m
		s.learned++
	}
	if m.closes {
		return m
	}
	if bytes.IndexByte(key, '\\') >= 0 {
		key = appendUnescaped(nil, key)
	}
	if sh.met != nil {
		sh.met(key)
	}
	if m.node = sh.byName[string(key)]; m.node == nil && sh.byName != nil {
		m.node = sh.byName[string(bytes.ToLower(key))]
	}
	if m.node != nil {
		m.inner, m.inexact = &m.node.shape, m.node.name != string(key)
	}
	return m
}

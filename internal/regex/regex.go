// Package regex matches regular expressions against many short texts. It gives
// the results of the standard regexp, several times as fast and without allocating.
//
// A pattern becomes a graph of steps, which a backtracker follows. One step takes
// a whole literal, or a whole run of a class of characters. Each step knows the
// bytes that it can start with, so a choice is remembered only where the next byte
// leaves it open, which in most patterns is nowhere.
//
// Backtracking can take exponential time, so each text has a budget in proportion
// to its length. A text that exceeds it goes to the standard regexp, as does every
// text of a pattern that is huge or that loops on something that may be empty.
package regex

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"sync"
)

// A Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	// Names has the name of each group, or "". The first stands for the whole match.
	Names []string

	program  *program // nil if the pattern is left to standard
	standard func() *regexp.Regexp
}

// Compile accepts what [regexp.Compile] does, and has the same errors.
func Compile(source string) (*Pattern, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	standard := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	return &Pattern{Names: tree.CapNames(), program: compile(tree), standard: standard}, nil
}

// Needed returns some text, perhaps none, that every match holds.
func (p *Pattern) Needed() (longest []byte) {
	if p.program == nil {
		return nil
	}
	for _, l := range append([]literal{p.program.opening.prefix}, p.program.required...) {
		var text []byte
		for _, b := range l {
			if text = append(text, b.value); b.fold != 0 {
				text = nil
			} else if len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

// A Matcher searches for one pattern. It is not safe for concurrent use.
//
// A match is the start and the end of each group, which are -1 if it took no part.
// It is valid until the next is looked for.
type Matcher struct {
	backtracker
	sieve    sieve
	standard func() *regexp.Regexp
}

// NewMatcher returns a matcher of the pattern.
func (p *Pattern) NewMatcher() *Matcher {
	m := &Matcher{standard: p.standard}
	if p.program != nil {
		m.program, m.match, m.sieve.literals = p.program, make([]int, 2*len(p.Names)), p.program.required
	}
	return m
}

// Matches reports whether the text has a match.
func (m *Matcher) Matches(text []byte) bool {
	return m.first(text) || m.gaveUp() && m.standard().Match(text)
}

// Find returns the leftmost match, or nil.
func (m *Matcher) Find(text []byte) []int {
	if m.first(text) {
		return m.match
	} else if m.gaveUp() {
		return m.standard().FindSubmatchIndex(text)
	}
	return nil
}

// All yields the successive matches, as [regexp.Regexp.FindAllSubmatchIndex] has
// them: at most limit, which is positive, or else all if it is -1.
func (m *Matcher) All(text []byte, limit int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		count := 0
		for found := m.first(text); found; found = m.next(text) {
			if count++; !yield(m.match) || count == limit {
				return
			}
		}
		if m.gaveUp() {
			for _, match := range m.standard().FindAllSubmatchIndex(text, limit)[count:] {
				if !yield(match) {
					return
				}
			}
		}
	}
}

// first starts on a new text, and looks for its first match.
func (m *Matcher) first(text []byte) bool {
	if m.program == nil {
		m.giveUp()
		return false
	}
	m.budget = (len(text) + 16) * m.program.budgetPerByte
	return !m.sieve.rejects(text) && m.search(text, 0)
}

// next looks for the match after the last. An empty one that touches it does not count.
func (m *Matcher) next(text []byte) bool {
	start, end := m.match[0], m.match[1]
	if start < end {
		if found := m.search(text, end); !found || m.match[1] > end {
			return found
		}
	}
	return m.search(text, end+1)
}

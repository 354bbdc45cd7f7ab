package expr

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

func checkLike(c *call) *Expr {
	text, pattern, escape := c.asText(c.args[0]), c.asText(c.args[1]), -1
	if c.name == "ilike" {
		text, pattern = checkLower(c.as("lower", text)), checkLower(c.as("lower", pattern))
		text.called, text.source = true, "lower("+c.args[0].source+")" // so that several tests share it
	}
	if len(c.args) > 2 {
		given := c.textSetting(c.args[2], "the escape")
		if len(given) != 1 {
			c.args[2].span.Fail("the escape must be one ASCII character")
		}
		escape = int(given[0])
	}
	return c.build(&Expr{Type: boolType, args: []*Expr{text, pattern}, fallible: escape >= 0, run: perTask(func() kernel {
		var p likePattern
		if pattern.value != nil {
			if p.compile(pattern.value.Bytes(0), escape); p.valid {
				needed := p.longestLiteral()
				return func(n *node) { n.testHolders(needed, p.matches) }
			}
		}
		return func(n *node) {
			n.eachRow(func(i int) {
				p.compile(n.in[1].Bytes(i), escape)
				if n.out.Ints[i] = truth(p.matches(n.in[0].Bytes(i))); !p.valid {
					n.fail(i, problem("the pattern ends with its escape"))
				}
			})
		}
	})})
}

// A likePattern is the runs between a pattern's % signs. Each run is taken at the
// first place where it fits, so nothing is ever tried twice.
type likePattern struct {
	runs  []run
	valid bool

	text []byte // what runs point into
	wild []bool
}

type run struct {
	text []byte
	wild []bool // which bytes of text are an _, or nil if none is
}

func (p *likePattern) compile(pattern []byte, escape int) {
	p.runs, p.text, p.wild = p.runs[:0], slices.Grow(p.text[:0], len(pattern)), slices.Grow(p.wild[:0], len(pattern))
	start, escaped := 0, false
	for _, b := range pattern {
		switch {
		case int(b) == escape && !escaped:
			escaped = true
		case b == '%' && !escaped:
			start = p.endRun(start)
		default:
			p.text, p.wild, escaped = append(p.text, b), append(p.wild, b == '_' && !escaped), false
		}
	}
	p.endRun(start)
	p.valid = !escaped
}

func (p *likePattern) endRun(start int) (end int) {
	r := run{text: p.text[start:]}
	if slices.Contains(p.wild[start:], true) {
		r.wild = p.wild[start:]
	}
	p.runs = append(p.runs, r)
	return len(p.text)
}

// longestLiteral returns some text that every match holds.
func (p *likePattern) longestLiteral() (longest []byte) {
	for _, r := range p.runs {
		if r.wild == nil && len(r.text) > len(longest) {
			longest = r.text
		}
	}
	return longest
}

func (p *likePattern) matches(text []byte) bool {
	at, last := p.runs[0].prefixOf(text), len(p.runs)-1
	if at < 0 || last == 0 {
		return at == len(text)
	}
	for _, r := range p.runs[1:last] {
		text = text[at:]
		if at = r.endIn(text); at < 0 {
			return false
		}
	}
	return p.runs[last].ends(text[at:])
}

// prefixOf returns how many bytes at the start of text the run matches, or -1.
func (r *run) prefixOf(text []byte) (at int) {
	if r.wild == nil && bytes.HasPrefix(text, r.text) {
		return len(r.text)
	}
	for i, b := range r.text {
		switch {
		case r.wild == nil || at == len(text) || !r.wild[i] && text[at] != b:
			return -1
		case r.wild[i]:
			at += skipChars(text[at:], 1)
		default:
			at++
		}
	}
	return at
}

// endIn returns where the run's first match in text ends, or -1.
func (r *run) endIn(text []byte) int {
	if r.wild == nil {
		at := bytes.Index(text, r.text)
		return at + len(r.text)*bit(at >= 0)
	}
	for start, b := range text {
		if length := r.prefixOf(text[start:]); length >= 0 && utf8.RuneStart(b) {
			return start + length
		}
	}
	return -1
}

func (r *run) ends(text []byte) bool {
	if r.wild == nil {
		return bytes.HasSuffix(text, r.text)
	}
	text = text[skipChars(text, countChars(text)-countChars(r.text)):]
	return r.prefixOf(text) == len(text)
}

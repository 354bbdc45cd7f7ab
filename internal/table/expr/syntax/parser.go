package syntax

import (
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
)

// Parse parses an expression.
func Parse(source string) (*Node, error) { return whole(source, (*parser).expression) }

// ParseSortEntry parses "EXPR [asc | desc] [nulls first | nulls last]".
func ParseSortEntry(source string) (SortEntry, error) { return whole(source, (*parser).sortEntry) }

// ParseType parses the name of a type.
func ParseType(source string) (*column.Type, error) { return whole(source, (*parser).typeName) }

func whole[T any](source string, rule func(*parser) T) (T, error) {
	return Catch(func() T {
		p := &parser{source: source, next: lex(source, 0)}
		result := rule(p)
		if p.next.kind != endOfText {
			p.next.Fail("unexpected %s", p.spelled(p.next))
		}
		return result
	})
}

type parser struct {
	source     string
	last, next token
	depth      int
}

func (p *parser) advance() token {
	p.last, p.next = p.next, lex(p.source, p.next.End)
	return p.last
}

// accept passes the next token if it is one of the given keywords or symbols.
func (p *parser) accept(values ...string) bool {
	found := slices.Contains(values, p.next.value)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(value string) {
	if !p.accept(value) {
		p.expected(`"` + value + `"`)
	}
}

func (p *parser) expected(what string) {
	if p.next.kind == endOfText {
		p.next.Fail("expected %s, but the text ends here", what)
	}
	p.next.Fail("expected %s, not %s", what, p.spelled(p.next))
}

func (p *parser) spelled(t token) string {
	if t.kind == text || t.kind == quotedName {
		return p.source[t.Start:t.End]
	}
	return `"` + p.source[t.Start:t.End] + `"`
}

// name parses a bare or a quoted name.
func (p *parser) name() string {
	if p.next.kind != word && p.next.kind != quotedName {
		p.expected("a name")
	}
	t := p.advance()
	if t.kind == word {
		return p.source[t.Start:t.End]
	}
	return strings.ReplaceAll(p.source[t.Start+1:t.End-1], `""`, `"`)
}

// descend counts one more level of nesting, and returns the way back.
func (p *parser) descend() (ascend func()) {
	p.depth++
	checkDepth(p.depth, p.next.Span)
	return func() { p.depth-- }
}

func checkDepth(depth int, at Span) {
	if depth > MaxDepth {
		at.Fail("this nests more than %d deep", MaxDepth)
	}
}

// call makes a node that ends with the last token.
func (p *parser) call(name string, at Span, args ...*Node) *Node {
	n := &Node{Span: Span{at.Start, p.last.End}, Kind: Call, Text: name, At: at, Args: args}
	for _, arg := range args {
		n.Start, n.height = min(n.Start, arg.Start), max(n.height, arg.height+1)
	}
	checkDepth(n.height, at)
	return n
}

// separated parses items with commas between them, and the symbol that closes them.
func (p *parser) separated(closer string, item func()) {
	for !p.accept(closer) {
		if item(); !p.accept(",") {
			p.expect(closer)
			return
		}
	}
}

func (p *parser) expressions(closer string) (nodes []*Node) {
	p.separated(closer, func() { nodes = append(nodes, p.expression()) })
	return nodes
}

func (p *parser) sortEntry() SortEntry {
	entry := SortEntry{Node: p.expression()}
	entry.Descending = p.accept("asc", "desc") && p.last.value == "desc"
	if p.accept("nulls") {
		if !p.accept("first", "last") {
			p.expected("first or last")
		}
		entry.NullsFirst = p.last.value == "first"
	}
	return entry
}

package syntax

import (
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
)

// reserved are the words that need double quotes to name a column, beside those that start an operand.
var reserved = []string{"and", "or", "when", "then", "else"}

func (p *parser) operand() *Node {
	t := p.next
	switch {
	case t.kind == number:
		p.advance()
		return &Node{Span: t.Span, Kind: Number, Text: strings.ReplaceAll(p.source[t.Start:t.End], "_", "")}
	case t.kind == text:
		return stringNode(p.source, p.advance().Span)
	case t.kind == param:
		return paramNode(p.source, p.advance().Span)
	case p.accept("("):
		inner := p.expression()
		p.expect(")")
		return inner
	case p.accept("["):
		return p.call("list_value", t.Span, p.expressions("]")...)
	case p.accept("{"):
		return p.structLiteral(t.Span)
	case p.accept("null", "true", "false"):
		return p.call(t.value, t.Span)
	case p.accept("case"):
		return p.caseForm(t.Span)
	case t.kind != word && t.kind != quotedName || slices.Contains(reserved, t.value):
		p.expected("a value")
	}
	return p.named(t, p.name())
}

// named parses what starts with a name: a column, a call, an interval or a typed literal.
func (p *parser) named(t token, name string) *Node {
	kind, isType := scalarKinds[t.value]
	switch {
	case t.value == "interval" && (p.next.kind >= number || p.next.value == "("):
		return p.interval(t.Span)
	case isType && p.next.kind == text:
		return p.cast("cast", t.Span, p.operand(), column.Of(kind))
	case t.kind == quotedName || !p.accept("("):
		return &Node{Span: t.Span, Kind: Name, Text: name}
	case t.value == "cast" || t.value == "try_cast":
		value := p.expression()
		p.expect("as")
		to := p.typeName()
		p.expect(")")
		return p.cast(t.value, t.Span, value, to)
	case t.value == "extract":
		part := p.next.Span
		function := strings.ToLower(p.name())
		p.expect("from")
		n := p.call(function, part, p.expressions(")")...)
		n.Start = t.Start
		return n
	}
	return p.arguments(t)
}

func (p *parser) cast(name string, at Span, value *Node, to *column.Type) *Node {
	n := p.call(name, at, value)
	n.Type = to
	return n
}

// arguments parses what follows a function's "(".
func (p *parser) arguments(function token) *Node {
	var args []*Node
	var order []SortEntry
	distinct, star := p.accept("distinct"), p.accept("*")
	for more := !star && p.next.value != ")"; more; more = p.accept(",") {
		args = append(args, p.expression())
	}
	if p.accept("order") {
		p.expect("by")
		for more := true; more; more = p.accept(",") {
			order = append(order, p.sortEntry())
		}
	}
	p.expect(")")
	var filter *Node
	if p.accept("filter") {
		p.expect("(")
		p.accept("where")
		filter = p.expression()
		p.expect(")")
	}
	if p.next.value == "over" {
		p.next.Fail("there is no over (...); use a window step, with per and order")
	}
	n := p.call(function.value, function.Span, args...)
	n.Distinct, n.Star, n.Order, n.Filter = distinct, star, order, filter
	return n
}

// caseForm gives conditions and values in turn, and then the value for else.
func (p *parser) caseForm(at Span) *Node {
	var subject *Node
	var args []*Node
	if p.next.value != "when" {
		subject = p.expression()
	}
	p.expect("when")
	for more := true; more; more = p.accept("when") {
		args = append(args, p.expression())
		p.expect("then")
		args = append(args, p.expression())
	}
	otherwise := p.call("null", at)
	if p.accept("else") {
		otherwise = p.expression()
	}
	p.expect("end")
	if args = append(args, otherwise); subject != nil {
		return p.call("case of", at, append(args, subject)...)
	}
	return p.call("case", at, args...)
}

// structLiteral gives names and values in turn.
func (p *parser) structLiteral(at Span) *Node {
	var args []*Node
	p.separated("}", func() {
		name := &Node{Span: p.next.Span, Kind: String}
		if p.next.kind == text {
			name = p.operand()
		} else {
			name.Text = p.name()
		}
		p.expect(":")
		args = append(args, name, p.expression())
	})
	return p.call("{}", at, args...)
}

// interval parses "interval '1 day'", "interval 1 day" or "interval (n) day".
func (p *parser) interval(at Span) *Node {
	amount := p.operand()
	if _, isUnit := UnitNamed(p.next.value); !isUnit {
		return p.call("interval", at, amount)
	}
	unit := p.advance()
	return p.call("interval", at, amount, &Node{Span: unit.Span, Kind: String, Text: unit.value})
}

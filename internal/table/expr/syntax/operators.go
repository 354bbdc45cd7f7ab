package syntax

import "strings"

// How tightly operators bind, from the loosest.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	isLevel
	compareLevel
	matchLevel
	concatLevel
	sumLevel
	productLevel
	powerLevel
	signLevel
	postfixLevel
)

var levels = map[string]int{
	"or": orLevel, "and": andLevel, "is": isLevel,
	"=": compareLevel, "==": compareLevel, "!=": compareLevel, "<>": compareLevel,
	"<": compareLevel, "<=": compareLevel, ">": compareLevel, ">=": compareLevel,
	"not": matchLevel, "in": matchLevel, "between": matchLevel, "like": matchLevel, "ilike": matchLevel,
	"||": concatLevel, "->>": concatLevel, "+": sumLevel, "-": sumLevel,
	"*": productLevel, "/": productLevel, "//": productLevel, "%": productLevel, "^": powerLevel, "**": powerLevel,
	".": postfixLevel, "[": postfixLevel, "::": postfixLevel,
}

var operatorAliases = map[string]string{"==": "=", "<>": "!=", "^": "pow", "**": "pow", "->>": "json_extract_string"}

func (p *parser) expression() *Node { return p.tighterThan(0) }

// tighterThan parses an operand and the operators after it that bind tighter than level.
func (p *parser) tighterThan(level int) *Node {
	defer p.descend()()
	start := p.next.Start
	left := p.prefix()
	for levels[p.next.value] > level {
		left = p.infix(left, p.advance())
		left.Start = start // with any parenthesis before the first operand
	}
	return left
}

func (p *parser) prefix() *Node {
	op := p.next
	switch {
	case p.accept("not"):
		return p.call("not", op.Span, p.tighterThan(notLevel))
	case p.accept("+", "-"):
		operand := p.tighterThan(signLevel)
		if op.value == "-" && operand.Kind == Number && !strings.HasPrefix(operand.Text, "-") {
			// The least int has no positive counterpart to negate.
			return &Node{Span: Span{op.Start, p.last.End}, Kind: Number, Text: "-" + operand.Text}
		}
		return p.call(op.value, op.Span, operand)
	}
	return p.operand()
}

func (p *parser) infix(left *Node, op token) *Node {
	switch op.value {
	case ".":
		field := &Node{Span: p.next.Span, Kind: String}
		field.Text = p.name()
		return p.call("[]", op.Span, left, field)
	case "[":
		return p.subscript(left, op.Span)
	case "::":
		return p.cast("cast", op.Span, left, p.typeName())
	case "is":
		return p.is(left, op.Span)
	case "not":
		if !p.accept("in", "between", "like", "ilike") {
			p.expected("in, between, like or ilike")
		}
		return p.call("not", op.Span, p.infix(left, p.last))
	case "in":
		if p.accept("(") {
			return p.call("in", op.Span, append([]*Node{left}, p.expressions(")")...)...)
		}
		return p.call("list_contains", op.Span, p.tighterThan(matchLevel), left)
	}
	level := levels[op.value]
	args := []*Node{left, p.tighterThan(level)}
	switch {
	case op.value == "between":
		p.expect("and")
		args = append(args, p.tighterThan(level))
	case level == matchLevel && p.accept("escape"):
		args = append(args, p.tighterThan(level))
	case level == compareLevel && levels[p.next.value] == level:
		p.next.Fail("comparisons do not chain; join them with and")
	}
	if alias, ok := operatorAliases[op.value]; ok {
		op.value = alias
	}
	return p.call(op.value, op.Span, args...)
}

// subscript parses what follows a "[". A slice's missing end is the first or the last place.
func (p *parser) subscript(left *Node, at Span) *Node {
	from, to := &Node{Span: at, Kind: Number, Text: "1"}, &Node{Span: at, Kind: Number, Text: "-1"}
	if !p.accept(":") {
		if from = p.expression(); !p.accept(":") {
			p.expect("]")
			return p.call("[]", at, left, from)
		}
	}
	if !p.accept("]") {
		to = p.expression()
		p.expect("]")
	}
	return p.call("[:]", at, left, from, to)
}

func (p *parser) is(left *Node, at Span) *Node {
	negated := p.accept("not")
	var test *Node
	switch {
	case p.accept("null"):
		test = p.call("is null", at, left)
	case p.accept("true", "false"):
		test = p.call("is not distinct from", at, left, p.call(p.last.value, p.last.Span))
	case p.accept("distinct"):
		p.expect("from")
		test, negated = p.call("is not distinct from", at, left, p.tighterThan(isLevel)), !negated
	default:
		p.expected("null, true, false or distinct from")
	}
	if negated {
		return p.call("not", at, test)
	}
	return test
}

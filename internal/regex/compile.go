package regex

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const maxSteps = 4096

// A program is a pattern's steps, and what is known of where they can match.
type program struct {
	entry         *step
	opening       opening
	required      []literal // in every match
	budgetPerByte int
}

// compile returns nil for a pattern that it leaves to the standard regexp.
func compile(tree *syntax.Regexp) *program {
	c := compiler{settled: map[*step]bool{}}
	entry := c.compile(tree, c.add(&step{kind: accept}))
	for _, s := range c.steps {
		c.settle(s)
	}
	if c.unsupported {
		return nil
	}
	for _, s := range c.steps {
		s.tune()
	}
	p := &program{entry: entry, budgetPerByte: 48 + 2*len(c.steps)}
	if p.opening.analyze(pastMarks(entry)); !p.opening.anchored {
		p.required = slices.DeleteFunc(c.required, func(l literal) bool { return slices.Equal(l, p.opening.prefix) })
		slices.SortStableFunc(p.required, func(a, b literal) int { return len(b) - len(a) })
	}
	return p
}

// A compiler makes steps from last to first, so that each knows its next.
type compiler struct {
	steps       []*step
	required    []literal
	optional    int            // how many of the pieces around the current one a match can avoid
	settled     map[*step]bool // false while a step's starts are being worked out
	unsupported bool
}

func (c *compiler) add(s *step) *step {
	c.steps = append(c.steps, s)
	c.unsupported = c.unsupported || len(c.steps) > maxSteps
	return s
}

var conditions = [...]syntax.EmptyOp{
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

// compile returns the first of the steps that match tree and then go on to next.
func (c *compiler) compile(tree *syntax.Regexp, next *step) *step {
	if c.unsupported {
		return next
	}
	switch tree.Op {
	case syntax.OpEmptyMatch:
		return next
	case syntax.OpLiteral:
		return c.literal(tree, next)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return c.one(c.classOf(tree), next)
	case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return c.add(&step{kind: assert, condition: conditions[tree.Op], next: next})
	case syntax.OpCapture:
		end := c.add(&step{kind: mark, slot: 2*tree.Cap + 1, next: next})
		return c.add(&step{kind: mark, slot: 2 * tree.Cap, next: c.compile(tree.Sub[0], end)})
	case syntax.OpConcat:
		for _, sub := range slices.Backward(tree.Sub) {
			next = c.compile(sub, next)
		}
		return next
	case syntax.OpAlternate:
		return c.alternatives(tree.Sub, next)
	case syntax.OpStar:
		return c.repeat(tree, 0, unbounded, next)
	case syntax.OpPlus:
		return c.repeat(tree, 1, unbounded, next)
	case syntax.OpQuest:
		return c.repeat(tree, 0, 1, next)
	case syntax.OpRepeat:
		return c.repeat(tree, tree.Min, tree.Max, next)
	}
	c.unsupported = true
	return next
}

func (c *compiler) compileOptional(tree *syntax.Regexp, next *step) *step {
	c.optional++
	defer func() { c.optional-- }()
	return c.compile(tree, next)
}

func (c *compiler) one(class *class, next *step) *step {
	return c.add(&step{kind: finalRun, class: class, least: 1, most: 1, next: next})
}

func (c *compiler) alternatives(trees []*syntax.Regexp, next *step) *step {
	first := c.compileOptional(trees[len(trees)-1], next)
	for _, tree := range slices.Backward(trees[:len(trees)-1]) {
		first = c.add(&step{kind: fork, next: c.compileOptional(tree, next), other: first})
	}
	return first
}

func (c *compiler) repeat(tree *syntax.Regexp, least, most int, next *step) *step {
	body, lazy := tree.Sub[0], tree.Flags&syntax.NonGreedy != 0
	if class := c.classOf(body); class != nil {
		run := c.add(&step{kind: greedyRun, class: class, least: least, most: most, next: next})
		if lazy {
			run.kind = lazyRun
		}
		return run
	}
	offer := func(f, bodyNext *step) *step {
		if f.next, f.other = c.compileOptional(body, bodyNext), next; lazy {
			f.next, f.other = f.other, f.next
		}
		return c.add(f)
	}
	first := next
	if most == unbounded {
		loop := &step{kind: fork}
		first = offer(loop, loop)
	}
	for range most - least {
		first = offer(&step{kind: fork}, first)
	}
	for range least {
		first = c.compile(body, first)
	}
	return first
}

// literal makes one step of each stretch of characters that can be compared as bytes.
func (c *compiler) literal(tree *syntax.Regexp, next *step) *step {
	var stretch literal // backwards
	flush := func() {
		if slices.Reverse(stretch); stretch != nil {
			if c.optional == 0 {
				c.required = append(c.required, stretch)
			}
			next, stretch = c.add(&step{kind: matchLiteral, literal: stretch, next: next}), nil
		}
	}
	for _, r := range slices.Backward(tree.Rune) {
		switch cases := c.casesOf(r, tree.Flags); {
		case len(cases) == 1 && r != utf8.RuneError:
			for _, b := range slices.Backward(utf8.AppendRune(nil, r)) {
				stretch = append(stretch, literalByte{value: b})
			}
		case len(cases) == 2 && cases[1] <= unicode.MaxASCII:
			stretch = append(stretch, literalByte{byte(cases[1]), caseBit})
		default:
			flush()
			next = c.one(classOfEach(cases), next)
		}
	}
	flush()
	return next
}

// casesOf returns the characters that r stands for, in order.
func (c *compiler) casesOf(r rune, flags syntax.Flags) []rune {
	c.unsupported = c.unsupported || !utf8.ValidRune(r)
	cases := []rune{r}
	if flags&syntax.FoldCase != 0 {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			cases = append(cases, other)
		}
		slices.Sort(cases)
	}
	return cases
}

func classOfEach(characters []rune) *class {
	var ranges []rune
	for _, r := range characters {
		ranges = append(ranges, r, r)
	}
	return newClass(ranges...)
}

// classOf returns nil unless the tree matches exactly one character.
func (c *compiler) classOf(tree *syntax.Regexp) *class {
	switch {
	case tree.Op == syntax.OpCharClass:
		return newClass(tree.Rune...)
	case tree.Op == syntax.OpAnyChar:
		return newClass(0, unicode.MaxRune)
	case tree.Op == syntax.OpAnyCharNotNL:
		return newClass(0, '\n'-1, '\n'+1, unicode.MaxRune)
	case tree.Op == syntax.OpLiteral && len(tree.Rune) == 1:
		return classOfEach(c.casesOf(tree.Rune[0], tree.Flags))
	}
	return nil
}

// settle works out and returns what a step can start with.
func (c *compiler) settle(s *step) *byteSet {
	if done, begun := c.settled[s]; begun || c.unsupported {
		c.unsupported = c.unsupported || !done // a loop that can go round without taking a byte
		return &s.starts
	}
	c.settled[s] = false
	switch s.kind {
	case matchLiteral:
		b := s.literal[0]
		s.starts[b.value], s.starts[b.value&^b.fold] = true, true
	case greedyRun, finalRun, lazyRun:
		if s.starts = s.class.starts; s.least == 0 {
			s.starts.add(c.settle(s.next))
		}
	case fork:
		s.starts = *c.settle(s.next)
		s.starts.add(c.settle(s.other))
	case mark, assert:
		s.starts = *c.settle(s.next)
		if s.condition&(syntax.EmptyEndText|syntax.EmptyEndLine) != 0 {
			s.starts = byteSet{endOfText: true, '\n': s.condition == syntax.EmptyEndLine}
		}
	case accept:
		s.starts.addRange(0, endOfText)
	}
	c.settled[s] = true
	return &s.starts
}

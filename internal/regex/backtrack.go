package regex

import "regexp/syntax"

// A backtracker follows a program's steps through a text.
type backtracker struct {
	program *program
	match   []int
	choices []choice

	// budget is the work that may still be done on this text, in bytes looked at.
	budget int
}

// A choice is a step to come back to if what follows it fails.
type choice struct {
	step  *step
	at    int // of a fork, where it was; of a run, where it ended; of a mark, the value that it replaced
	limit int // of a run: the last end to try
}

const (
	choiceCost = 8 // against the budget, of making an attempt or passing a choice
	maxChoices = 1 << 14
)

func (t *backtracker) giveUp()      { t.budget = -1 }
func (t *backtracker) gaveUp() bool { return t.budget < 0 }

// search looks for the leftmost match that does not start before from. If it
// finds none, that may be because it gave up.
func (t *backtracker) search(text []byte, from int) bool {
	opening := &t.program.opening
	for !t.gaveUp() {
		switch start := opening.index(text, from); {
		case start < 0:
			return false
		case splitsCharacter(text, start):
			from = start + 1
		case t.attempt(text, start):
			return true
		default:
			from = opening.after(text, start)
		}
	}
	return false
}

// attempt looks for a match that starts at a position.
func (t *backtracker) attempt(text []byte, at int) bool {
	for i := range t.match {
		t.match[i] = -1
	}
	t.match[0], t.choices = at, t.choices[:0]
	t.budget -= choiceCost
	for s := t.program.entry; s != nil; {
		ok := true
		switch s.kind {
		case matchLiteral:
			ok = s.literal.isAt(text, at)
			at += len(s.literal)
		case finalRun:
			at = t.finalRun(s, text, at)
			ok = at >= 0
		case greedyRun, lazyRun:
			at = t.run(s, text, at)
			ok = at >= 0
		case fork:
			s, at = t.fork(s, text, at)
			continue
		case mark:
			if len(t.choices) > 0 {
				t.remember(choice{step: s, at: t.match[s.slot]})
			}
			t.match[s.slot] = at
		case assert:
			ok = holds(s.condition, text, at)
		case accept:
			t.match[1] = at
			return !t.gaveUp() // for then a choice may have been forgotten
		}
		if s = s.next; !ok {
			s, at = t.backtrack(text)
		}
	}
	return false
}

func (t *backtracker) remember(c choice) {
	if len(t.choices) < maxChoices {
		t.choices = append(t.choices, c)
	} else {
		t.giveUp()
	}
}

// backtrack takes the next way of the latest choice that has one. It returns nil if none has.
func (t *backtracker) backtrack(text []byte) (next *step, at int) {
	for len(t.choices) > 0 && !t.gaveUp() {
		c := t.choices[len(t.choices)-1]
		t.choices = t.choices[:len(t.choices)-1]
		t.budget -= choiceCost
		at = -1
		switch c.step.kind {
		case fork:
			return c.step.other, c.at
		case mark:
			t.match[c.step.slot] = c.at
		case greedyRun:
			at = t.shorten(c.step, text, c.at-1, c.limit)
		case lazyRun:
			if end, missing := c.step.class.take(text, c.at, 1); missing == 0 {
				at = t.lengthen(c.step, text, end, c.limit)
			}
		}
		if at >= 0 {
			return c.step.next, at
		}
	}
	return nil, 0
}

// fork returns the way to go, and from where.
func (t *backtracker) fork(s *step, text []byte, start int) (way *step, at int) {
	at = s.passes.skip(text, start)
	t.budget -= at - start + choiceCost/2
	if b := peek(text, at); !s.next.starts[b] {
		return s.other, at
	} else if s.other.starts[b] {
		t.remember(choice{step: s, at: at})
	}
	return s.next, at
}

// finalRun returns where a run ends, or -1. So do run, shorten and lengthen.
func (t *backtracker) finalRun(s *step, text []byte, start int) int {
	if s.most == unbounded && s.least <= 1 { // the usual kind, whose characters need no counting
		end := s.class.takeAll(text, start)
		if t.budget -= end - start; end-start < s.least {
			return -1
		}
		return end
	}
	most := s.most
	if most == unbounded {
		most = len(text)
	}
	end, missing := s.class.take(text, start, most)
	if t.budget -= end - start; most-missing < s.least {
		return -1
	}
	return end
}

func (t *backtracker) run(s *step, text []byte, start int) int {
	shortest, missing := s.class.take(text, start, s.least)
	if t.budget -= shortest - start; missing > 0 {
		return -1
	}
	longest := len(text) // a lazy run does not look further than it must
	if s.kind == greedyRun || s.most != unbounded {
		longest = t.finalRun(s, text, start)
	}
	if s.kind == greedyRun {
		return t.shorten(s, text, longest, shortest)
	}
	return t.lengthen(s, text, shortest, longest)
}

// shorten ends a run at the last position, from end down to limit, at which the next step can start.
func (t *backtracker) shorten(s *step, text []byte, end, limit int) int {
	for ; end >= limit; end-- {
		if end = s.next.starts.last(text, limit, end); end >= 0 && !splitsCharacter(text, end) {
			t.remember(choice{s, end, limit})
			return end
		}
	}
	return -1
}

// lengthen ends a run at the first position, from end up to limit, at which the next step can start.
func (t *backtracker) lengthen(s *step, text []byte, end, limit int) int {
	for missing := 0; end <= limit && missing == 0; end, missing = s.class.take(text, end, 1) {
		start := end
		end = s.passes.skip(text[:limit], start)
		if t.budget -= end - start + 1; s.next.starts[peek(text, end)] {
			t.remember(choice{s, end, limit})
			return end
		}
	}
	return -1
}

// holds checks a condition by bytes, which will do, since words and lines are told by ASCII.
func holds(condition syntax.EmptyOp, text []byte, at int) bool {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(text[at-1])
	}
	if at < len(text) {
		after = rune(text[at])
	}
	return syntax.EmptyOpContext(before, after)&condition != 0
}

package expr

import (
	"slices"
	"sort"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
)

// This file looks values up among constants: those of in, of equalities joined by or, and of a long case.

func isMember(e *Expr) bool { return e.value != nil && !e.value.IsNull(0) }

func compareConstants(a, b *Expr) int { return column.Compare(a.value, 0, b.value, 0) }

// checkIn looks a value up among the constants, and then compares it with the rest in turn.
func checkIn(c *call) *Expr {
	args := c.measured(c.comparable(c.args))
	subject := args[0]
	result := c.among(subject, slices.DeleteFunc(slices.Clone(args[1:]), func(e *Expr) bool { return !isMember(e) }))
	for _, e := range slices.DeleteFunc(args[1:], isMember) {
		result = checkLogic(c.as("or", result, c.as("=").compare(subject, e)))
	}
	return result
}

func (c *call) among(subject *Expr, constants []*Expr) *Expr {
	c = c.as("in")
	c.settings = slices.SortedFunc(slices.Values(constants), compareConstants)
	members := column.NewVector(subject.Type)
	for _, e := range c.settings {
		members.AppendFrom(e.value, 0)
	}
	if pickers := pickersOf(members); pickers != nil {
		return c.total(boolType, anyOf(pickers...), subject)
	}
	find := finderOf(members)
	return c.total(boolType, func(n *node) {
		find(n.out.Ints, n.in[0])
		for i, place := range n.out.Ints {
			n.out.Ints[i] = truth(place >= 0)
		}
	}, subject)
}

// membersOf returns the constants among which a condition looks for subject, if it does nothing else.
func membersOf(condition, subject *Expr) []*Expr {
	switch {
	case condition.op != "in" && condition.op != "=", condition.args[0].source != subject.source, !condition.args[0].Equal(subject):
		return nil
	case condition.op == "in":
		return condition.settings
	case isMember(condition.args[1]):
		return condition.args[1:]
	}
	return nil
}

// mergedOr returns a or b with one lookup in the place of two, or nil.
func (c *call) mergedOr(a, b *Expr) *Expr {
	const mostMerged = 1 << 10 // since each merge takes them all
	if a.op == "or" {
		if merged := c.mergedOr(a.args[1], b); merged != nil {
			return checkLogic(c.as("or", a.args[0], merged))
		}
	} else if len(a.args) > 0 {
		if first, second := membersOf(a, a.args[0]), membersOf(b, a.args[0]); first != nil && second != nil && len(first)+len(second) <= mostMerged {
			return c.among(a.args[0], slices.Concat(first, second))
		}
	}
	return nil
}

// mapping returns the kernel of a case that gives constants for constant values of one subject, or nil.
func mapping(t *column.Type, args []*Expr) kernel {
	const fewestBranches = 4
	if len(args)/2 < fewestBranches || len(args[0].args) == 0 {
		return nil
	}
	type entry struct{ key, result *Expr }
	var entries []entry
	subject := args[0].args[0]
	for k := 0; k+1 < len(args); k += 2 {
		keys := membersOf(args[k], subject)
		if keys == nil || args[k+1].value == nil {
			return nil
		}
		for _, key := range keys {
			entries = append(entries, entry{key, args[k+1]})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return compareConstants(a.key, b.key) })
	keys, results := column.NewVector(subject.Type), column.NewVector(t)
	for _, e := range slices.CompactFunc(entries, func(a, b entry) bool { return compareConstants(a.key, b.key) == 0 }) {
		keys.AppendFrom(e.key.value, 0)
		results.AppendFrom(e.result.value, 0)
	}
	find := finderOf(keys)
	return perTask(func() kernel { return chooser((&mapper{find: find, results: results}).choose).assembling(t) })
}

// A mapper runs a mapping in one task.
type mapper struct {
	find    finder
	results *column.Vector

	places      []int64
	picks, rows []uint32
	selection   column.Selection
}

func (m *mapper) choose(n *node, take func(*column.Vector, []uint32)) {
	subjects := n.kids[0].kids[0].eval(n.rows)
	m.places, m.picks, m.rows = reuse.Slice(m.places, len(n.rows)), reuse.Slice(m.picks, len(n.rows)), reuse.Slice(m.rows, len(n.rows))
	m.find(m.places, subjects)
	found, open := 0, 0
	for i, row := range n.rows {
		m.picks[found], m.rows[found], n.unused[open] = uint32(m.places[i]), row, row
		isFound := bit(m.places[i] >= 0) & bit(!subjects.IsNull(i))
		found, open = found+isFound, open+1-isFound
	}
	take(m.selection.Of(m.results, m.picks[:found]), m.rows[:found])
	take(n.kids[len(n.kids)-1].eval(n.unused[:open]), n.unused[:open])
}

// A finder gives the place of each value among some members, or -1.
type finder func(places []int64, values *column.Vector)

// finderOf is for members that are sorted.
func finderOf(members *column.Vector) finder {
	switch t := members.Type; {
	case t.InInts() && !t.HasHigh() && members.Len > 0:
		return func(places []int64, values *column.Vector) { searchAll(places, values.Ints, members.Ints) }
	case t.InData():
		numbers := map[string]int64{}
		for m := range members.Len {
			numbers[string(members.Bytes(m))] = int64(m + 1)
		}
		return func(places []int64, values *column.Vector) {
			for i := range places {
				places[i] = numbers[string(values.Bytes(i))] - 1
			}
		}
	}
	return func(places []int64, values *column.Vector) {
		for i := range places {
			place, found := sort.Find(members.Len, func(m int) int { return column.Compare(values, i, members, m) })
			places[i] = int64(place) | (truth(found) - 1)
		}
	}
}

// searchAll takes each step of a binary search for all values, so that no step waits for
// the one before, and no branch is mispredicted.
func searchAll(places, values, sorted []int64) {
	values = values[:len(places)]
	clear(places)
	for span := int64(len(sorted)); span > 1; span -= span / 2 {
		half := span / 2
		for i, at := range places {
			places[i] = at + half&-truth(sorted[at+half] <= values[i])
		}
	}
	for i, at := range places {
		places[i] = at | (truth(sorted[at] == values[i]) - 1)
	}
}

// pickersOf returns a picker for each member, if they are few and all have one.
func pickersOf(members *column.Vector) (pickers []picker) {
	const few = 8
	var one column.Selection
	for m := range uint32(members.Len) {
		pick := equal.picker(one.Of(members, []uint32{m}))
		if pick == nil || m == few {
			return nil
		}
		pickers = append(pickers, pick)
	}
	return pickers
}

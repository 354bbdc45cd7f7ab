package rdd

import (
	"cmp"
	"iter"

	"github.com/rddbatch/rddbatch/shuffle"
)

// Sides holds what the two inputs of a join or a co-group have for one key.
type Sides[L, R any] struct {
	Left  L
	Right R
}

// An Optional is a value that may be missing.
type Optional[T any] struct {
	Value T
	OK    bool
}

// Join pairs each left value with each right value that has its key.
func Join[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[L, R]]] {
	return joinAs("Join", left, right, shuffle.JoinKind{}, opts, func(m *match[K, L, R], yield func(Pair[K, Sides[L, R]]) bool) bool {
		return yield(Pair[K, Sides[L, R]]{m.key, Sides[L, R]{m.left.Value, m.right.Value}})
	})
}

// LeftJoin is like [Join], but also keeps the left values that have no partner.
func LeftJoin[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[L, Optional[R]]]] {
	type sides = Sides[L, Optional[R]]
	return joinAs("LeftJoin", left, right, shuffle.JoinKind{KeepLeft: true}, opts, func(m *match[K, L, R], yield func(Pair[K, sides]) bool) bool {
		return yield(Pair[K, sides]{m.key, sides{m.left.Value, m.right}})
	})
}

// FullJoin is like [Join], but also keeps the values that have no partner.
func FullJoin[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[Optional[L], Optional[R]]]] {
	type sides = Sides[Optional[L], Optional[R]]
	return joinAs("FullJoin", left, right, shuffle.JoinKind{KeepLeft: true, KeepRight: true}, opts, func(m *match[K, L, R], yield func(Pair[K, sides]) bool) bool {
		return yield(Pair[K, sides]{m.key, sides{m.left, m.right}})
	})
}

// A match is one result of a join.
type match[K, L, R any] struct {
	key   K
	left  Optional[L]
	right Optional[R]
}

func joinAs[K, L, R, U any](op string, left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], kind shuffle.JoinKind, opts []Option,
	emit func(*match[K, L, R], func(Pair[K, U]) bool) bool,
) *Dataset[Pair[K, U]] {
	return twoSided(op, left, right, opts, func(t *Task, c *shuffle.CoGroups, lefts *decoder[K, L], rights *decoder[K, R], yield func(Pair[K, U]) bool) error {
		j := &joiner[K, L, R, U]{task: t, kind: kind, lefts: lefts, rights: rights, emit: emit, yield: yield}
		immutable, decode := lefts.keys.Immutable() && lefts.values.Immutable() && rights.values.Immutable(), j.decode
		for more := true; more && c.NextKey(); {
			j.keyStays, j.rightStays, j.again = lefts.keys.Immutable(), rights.values.Immutable() && c.Right().Len() <= 1, false
			more = c.Pairs(kind, decode) && (!immutable || j.joinWhole(c))
		}
		return nil
	})
}

// A joiner decodes the matches of one task. What no receiver can change is decoded
// once for all the matches that share it.
type joiner[K, L, R, U any] struct {
	task   *Task
	kind   shuffle.JoinKind
	lefts  *decoder[K, L]
	rights *decoder[K, R]
	emit   func(*match[K, L, R], func(Pair[K, U]) bool) bool
	yield  func(Pair[K, U]) bool

	match                       match[K, L, R]
	keyStays, rightStays, again bool // for decode
	partners                    []R  // for joinKey
}

// decode yields one match of the current key.
func (j *joiner[K, L, R, U]) decode(key, left, right []byte) bool {
	m := &j.match
	if !j.again || !j.keyStays {
		m.key = j.lefts.key(key)
	}
	if !j.again || !j.rightStays {
		decodeOptional(j.rights, right, &m.right)
	}
	decodeOptional(j.lefts, left, &m.left)
	j.again = true
	return j.emit(m, j.yield) && j.task.alive()
}

// joinWhole joins the keys that lie whole in the rest of c's batch, where they are.
// The types must be immutable.
func (j *joiner[K, L, R, U]) joinWhole(c *shuffle.CoGroups) bool {
	keys, values, starts := c.Whole()
	if len(starts) < 2 {
		return true
	}
	c.SkipWhole()
	for i, end := range starts[1:] {
		if start := int(starts[i]); !j.joinKey(keys.At(start), values, start, int(end)) {
			return false
		}
	}
	return true
}

// joinKey yields the matches of a key that has the values from at up to end.
func (j *joiner[K, L, R, U]) joinKey(key []byte, values *shuffle.Batch, at, end int) bool {
	m, arena := &j.match, j.lefts.arena
	m.left.OK, m.right.OK = values.At(end - 1)[0] == shuffle.LeftSide, values.At(at)[0] == shuffle.RightSide
	if !m.left.OK && !j.kind.KeepRight || !m.right.OK && !j.kind.KeepLeft {
		return true
	}
	j.lefts.keys.Decode(key, &m.key, arena)
	for j.partners = j.partners[:0]; at < end && values.At(at)[0] == shuffle.RightSide; at++ {
		j.partners = append(j.partners, *new(R))
		j.rights.values.Decode(values.At(at)[1:], &j.partners[len(j.partners)-1], arena)
	}
	if !m.right.OK {
		j.partners = append(j.partners, *new(R))
	}
	if !m.left.OK {
		m.left.Value, at = *new(L), end-1 // one turn, with no value
	}
	for ; at < end; at++ {
		if m.left.OK {
			j.lefts.values.Decode(values.At(at)[1:], &m.left.Value, arena)
		}
		for _, m.right.Value = range j.partners {
			if !j.emit(m, j.yield) || !j.task.alive() {
				return false
			}
		}
	}
	return true
}

func decodeOptional[K, V any](d *decoder[K, V], encoded []byte, into *Optional[V]) {
	if into.OK = encoded != nil; into.OK {
		d.values.Decode(encoded, &into.Value, d.arena)
	} else {
		into.Value = *new(V)
	}
}

// CoGroup pairs each key with its values on both sides, as groups like those of
// [GroupByKey].
func CoGroup[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[iter.Seq[L], iter.Seq[R]]]] {
	type groups = Sides[iter.Seq[L], iter.Seq[R]]
	out := twoSided("CoGroup", left, right, opts, func(t *Task, c *shuffle.CoGroups, lefts *decoder[K, L], rights *decoder[K, R], yield func(Pair[K, groups]) bool) error {
		spool := c.NewSpool()
		defer spool.Reset()
		var l lender
		return l.lendEach(func() {
			for ; t.alive() && c.NextKey(); l.takeBack() {
				spool.Reset()
				for value, ok := c.NextLeft(); ok && l.err == nil; value, ok = c.NextLeft() {
					l.err = spool.Add(value)
				}
				both := groups{lend(&l, spool, lefts), lend(&l, c.Right(), rights)}
				if l.err != nil || c.Err() != nil || !yield(Pair[K, groups]{lefts.key(c.Key()), both}) {
					return
				}
			}
		})
	})
	out.lends = true
	return out
}

// Subtract keeps the records of d that other does not have, each as often as d
// has it. Records are compared as keys are.
func Subtract[T any](d, other *Dataset[T], opts ...Option) *Dataset[T] {
	return compareSets("Subtract", d, other, opts, func(c *shuffle.CoGroups, emit func() bool) bool {
		if _, inOther := c.Has(); inOther {
			return true
		}
		for _, ok := c.NextLeft(); ok; _, ok = c.NextLeft() {
			if !emit() {
				return false
			}
		}
		return true
	})
}

// Intersection keeps one of each record that both datasets have. Records are
// compared as keys are.
func Intersection[T any](d, other *Dataset[T], opts ...Option) *Dataset[T] {
	return compareSets("Intersection", d, other, opts, func(c *shuffle.CoGroups, emit func() bool) bool {
		left, right := c.Has()
		return !left || !right || emit()
	})
}

// compareSets has visit emit each distinct record as often as it should come out.
func compareSets[T any](op string, a, b *Dataset[T], opts []Option, visit func(c *shuffle.CoGroups, emit func() bool) bool) *Dataset[T] {
	type nothing = struct{}
	kept := twoSided(op, asKeys(op, a), asKeys(op, b), opts, func(t *Task, c *shuffle.CoGroups, decode, _ *decoder[T, nothing], yield func(Pair[T, nothing]) bool) error {
		emit := func() bool { return yield(Pair[T, nothing]{Key: decode.key(c.Key())}) && t.alive() }
		for more := true; more && c.NextKey(); {
			more = visit(c, emit)
		}
		return nil
	})
	return mapAs(op, kept, func(p Pair[T, nothing]) T { return p.Key })
}

// twoSided returns what read makes of the shuffle of two datasets by key.
func twoSided[K, L, R, U any](op string, left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts []Option,
	read func(t *Task, c *shuffle.CoGroups, lefts *decoder[K, L], rights *decoder[K, R], yield func(Pair[K, U]) bool) error,
) *Dataset[Pair[K, U]] {
	o, lefts, rights := parseOptions(opts, plainOptions), codecsFor[K, L](), codecsFor[K, R]()
	x := &exchange{wanted: Partitioner{partitions: o.partitions}, mayAdopt: true, keepsKeys: true}
	x.inputs = []input{
		pairsOf(x, right, encoding[K, R]{codecs: rights, side: []byte{shuffle.RightSide}}),
		pairsOf(x, left, encoding[K, L]{codecs: lefts, side: []byte{shuffle.LeftSide}}),
	}
	out := newWide(op, x, func(t *Task, r *shuffle.Reader, yield func(Pair[K, U]) bool) error {
		c := r.CoGroups()
		defer c.Close()
		err := read(t, c, lefts.decoder(t), rights.decoder(t), yield)
		return cmp.Or(err, c.Err())
	})
	out.refuse(cmp.Or(o.mistake, lefts.err, rights.err))
	return out
}

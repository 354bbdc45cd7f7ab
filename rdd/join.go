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
	return joinAs("Join", left, right, shuffle.JoinKind{}, opts, func(key *K, l *L, r *R, yield func(Pair[K, Sides[L, R]]) bool) bool {
		return yield(Pair[K, Sides[L, R]]{*key, Sides[L, R]{*l, *r}})
	})
}

// LeftJoin is like [Join], but also keeps the left values that have no partner.
func LeftJoin[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[L, Optional[R]]]] {
	type sides = Sides[L, Optional[R]]
	return joinAs("LeftJoin", left, right, shuffle.JoinKind{KeepLeft: true}, opts, func(key *K, l *L, r *R, yield func(Pair[K, sides]) bool) bool {
		return yield(Pair[K, sides]{*key, sides{*l, optional(r)}})
	})
}

// FullJoin is like [Join], but also keeps the values that have no partner.
func FullJoin[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[Optional[L], Optional[R]]]] {
	type sides = Sides[Optional[L], Optional[R]]
	return joinAs("FullJoin", left, right, shuffle.JoinKind{KeepLeft: true, KeepRight: true}, opts, func(key *K, l *L, r *R, yield func(Pair[K, sides]) bool) bool {
		return yield(Pair[K, sides]{*key, sides{optional(l), optional(r)}})
	})
}

func optional[T any](value *T) Optional[T] {
	if value == nil {
		return Optional[T]{}
	}
	return Optional[T]{*value, true}
}

func joinAs[K, L, R, U any](op string, left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], kind shuffle.JoinKind, opts []Option,
	emit func(*K, *L, *R, func(Pair[K, U]) bool) bool,
) *Dataset[Pair[K, U]] {
	return twoSided(op, left, right, opts, func(t *Task, c *shuffle.CoGroups, lefts *decoder[K, L], rights *decoder[K, R], yield func(Pair[K, U]) bool) error {
		j := &joiner[K, L, R, U]{matcher[K, L, R]{groups: c, kind: kind, lefts: lefts, rights: rights}, t, emit, yield}
		j.run()
		return nil
	})
}

// CoGroup pairs each key with its values on both sides, as groups like those of
// [GroupByKey].
func CoGroup[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[iter.Seq[L], iter.Seq[R]]]] {
	type groups = Sides[iter.Seq[L], iter.Seq[R]]
	out := twoSided("CoGroup", left, right, opts, func(t *Task, c *shuffle.CoGroups, lefts *decoder[K, L], rights *decoder[K, R], yield func(Pair[K, groups]) bool) error {
		spool := c.NewSpool()
		defer spool.Reset()
		var l lender
		m := matcher[K, L, R]{groups: c, kind: shuffle.JoinKind{KeepLeft: true, KeepRight: true}, lefts: lefts, rights: rights}
		lendWhole := func(left []L, right []R) bool {
			l.takeBack()
			return t.alive() && yield(Pair[K, groups]{lefts.k, groups{lendSlice(&l, left), lendSlice(&l, right)}})
		}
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
				if m.immutable() && !m.eachWhole(lendWhole) {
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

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
	return joinAs("Join", left, right, shuffle.JoinKind{}, opts, func(l Optional[L], r Optional[R]) Sides[L, R] {
		return Sides[L, R]{l.Value, r.Value}
	})
}

// LeftJoin is like [Join], but also keeps the left values that have no partner.
func LeftJoin[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[L, Optional[R]]]] {
	return joinAs("LeftJoin", left, right, shuffle.JoinKind{KeepLeft: true}, opts, func(l Optional[L], r Optional[R]) Sides[L, Optional[R]] {
		return Sides[L, Optional[R]]{l.Value, r}
	})
}

// FullJoin is like [Join], but also keeps the values that have no partner.
func FullJoin[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[Optional[L], Optional[R]]]] {
	return joinAs("FullJoin", left, right, shuffle.JoinKind{KeepLeft: true, KeepRight: true}, opts, func(l Optional[L], r Optional[R]) Sides[Optional[L], Optional[R]] {
		return Sides[Optional[L], Optional[R]]{l, r}
	})
}

func joinAs[K, L, R, U any](op string, left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], kind shuffle.JoinKind, opts []Option, pair func(Optional[L], Optional[R]) U) *Dataset[Pair[K, U]] {
	return twoSided(op, left, right, opts, func(r *shuffle.Reader, lefts *decoder[K, L], rights *decoder[K, R], yield func(Pair[K, U]) bool) error {
		return r.Join(kind, func(key, left, right []byte) bool {
			return yield(Pair[K, U]{lefts.key(key), pair(optional(lefts, left), optional(rights, right))})
		})
	})
}

func optional[K, V any](d *decoder[K, V], encoded []byte) Optional[V] {
	if encoded == nil {
		return Optional[V]{}
	}
	return Optional[V]{d.value(encoded), true}
}

// CoGroup pairs each key with its values on both sides, as groups like those of
// [GroupByKey].
func CoGroup[K, L, R any](left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts ...Option) *Dataset[Pair[K, Sides[iter.Seq[L], iter.Seq[R]]]] {
	type groups = Sides[iter.Seq[L], iter.Seq[R]]
	out := twoSided("CoGroup", left, right, opts, func(r *shuffle.Reader, lefts *decoder[K, L], rights *decoder[K, R], yield func(Pair[K, groups]) bool) error {
		c, spool := r.CoGroups(), r.NewSpool()
		defer c.Close()
		defer spool.Reset()
		var l lender
		err := l.lendEach(func() {
			for ; c.NextKey(); l.takeBack() {
				spool.Reset()
				for value, ok := c.NextLeft(); ok && l.err == nil; value, ok = c.NextLeft() {
					l.err = spool.Add(value)
				}
				both := groups{lend(&l, spool, lefts.value), lend(&l, c.Right(), rights.value)}
				if l.err != nil || c.Err() != nil || !yield(Pair[K, groups]{lefts.key(c.Key()), both}) {
					return
				}
			}
		})
		return cmp.Or(err, c.Err())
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
	kept := twoSided(op, asKeys(op, a), asKeys(op, b), opts, func(r *shuffle.Reader, decode, _ *decoder[T, nothing], yield func(Pair[T, nothing]) bool) error {
		c := r.CoGroups()
		defer c.Close()
		emit := func() bool { return yield(Pair[T, nothing]{Key: decode.key(c.Key())}) }
		for more := true; more && c.NextKey(); {
			more = visit(c, emit)
		}
		return c.Err()
	})
	return mapAs(op, kept, func(p Pair[T, nothing]) T { return p.Key })
}

// twoSided returns what read makes of the shuffle of two datasets by key.
func twoSided[K, L, R, U any](op string, left *Dataset[Pair[K, L]], right *Dataset[Pair[K, R]], opts []Option,
	read func(r *shuffle.Reader, lefts *decoder[K, L], rights *decoder[K, R], yield func(Pair[K, U]) bool) error,
) *Dataset[Pair[K, U]] {
	o, lefts, rights := parseOptions(opts, plainOptions), codecsFor[K, L](), codecsFor[K, R]()
	x := &exchange{wanted: Partitioner{partitions: o.partitions}, mayAdopt: true, keepsKeys: true}
	x.inputs = []input{
		pairsOf(x, right, encoding[K, R]{codecs: rights, side: []byte{shuffle.RightSide}}),
		pairsOf(x, left, encoding[K, L]{codecs: lefts, side: []byte{shuffle.LeftSide}}),
	}
	out := newWide(op, x, func(t *Task, r *shuffle.Reader, yield func(Pair[K, U]) bool) error {
		return read(r, lefts.decoder(t), rights.decoder(t), func(p Pair[K, U]) bool { return yield(p) && t.alive() })
	})
	out.refuse(cmp.Or(o.mistake, lefts.err, rights.err))
	return out
}

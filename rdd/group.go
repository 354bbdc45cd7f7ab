package rdd

import (
	"cmp"
	"encoding/binary"
	"errors"
	"iter"

	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// GroupByKey pairs each key with its values, in input order unless
// [OrderValuesBy] gives another.
//
// A group does not have to fit in memory, and may be ranged over many times, but
// only during the call to which the next operator hands it.
func GroupByKey[K, V any](d *Dataset[Pair[K, V]], opts ...Option) *Dataset[Pair[K, iter.Seq[V]]] {
	return groupAs("GroupByKey", d, opts)
}

// MapGroups is [GroupByKey] with f applied to each group. It keeps the partitioner.
func MapGroups[K, V, U any](d *Dataset[Pair[K, V]], f func(key K, values iter.Seq[V]) U, opts ...Option) *Dataset[Pair[K, U]] {
	return keepsKeys(mapAs("MapGroups", groupAs("MapGroups", d, opts), func(group Pair[K, iter.Seq[V]]) Pair[K, U] {
		return Pair[K, U]{group.Key, f(group.Key, group.Value)}
	}))
}

func groupAs[K, V any](op string, d *Dataset[Pair[K, V]], opts []Option) *Dataset[Pair[K, iter.Seq[V]]] {
	o, e := parseOptions(opts, groupOptions), encoding[K, V]{codecs: codecsFor[K, V]()}
	x := &exchange{wanted: Partitioner{partitions: o.partitions}, mayAdopt: true, keepsKeys: true}
	order, orderErr := orderFor[V](o)
	if order != nil {
		e.sortKey, x.group = orderedKeys(e.codecs, order, o.descending), groupOfOrderedKey
	}
	x.inputs = []input{pairsOf(x, d, e)}
	out := newWide(op, x, func(t *Task, r *shuffle.Reader, yield func(Pair[K, iter.Seq[V]]) bool) error {
		decode, spool := e.decoder(t), r.NewSpool()
		defer spool.Reset()
		var l lender
		lendWhole := func(key K, values []V) bool {
			l.takeBack()
			return t.alive() && yield(Pair[K, iter.Seq[V]]{key, lendSlice(&l, values)})
		}
		return l.lendEach(func() {
			for groups := r.Groups(); t.alive() && groups.NextKey(); l.takeBack() {
				spool.Reset()
				for l.err == nil && groups.NextValue() {
					l.err = spool.Add(groups.Value())
				}
				if l.err != nil || r.Err() != nil || !yield(Pair[K, iter.Seq[V]]{decode.key(groups.Key()), lend(&l, spool, decode)}) {
					return
				}
				if !decode.eachWhole(groups, lendWhole) {
					return
				}
			}
		})
	})
	out.lends = true
	out.refuse(cmp.Or(o.mistake, orderErr, e.err))
	return out
}

// orderedKeys encodes a key so that it also orders its values: the key and the
// value's sort key, both prefix-free, then the plain key and its length. The
// plain key is what partitioners see.
func orderedKeys[K, V any](c codecs[K, V], order valueOrder[V], descending bool) func() func([]byte, *Pair[K, V]) []byte {
	return func() func([]byte, *Pair[K, V]) []byte {
		appendOrder := order()
		return func(dst []byte, p *Pair[K, V]) []byte {
			dst = c.keys.AppendDelimited(dst, &p.Key)
			start := len(dst)
			if dst = appendOrder(dst, p.Value); descending {
				sortpartition.Invert(dst[start:])
			}
			start = len(dst)
			dst = c.keys.Append(dst, &p.Key)
			return binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start))
		}
	}
}

func groupOfOrderedKey(key []byte) []byte {
	end := len(key) - 4
	return key[end-int(binary.LittleEndian.Uint32(key[end:])) : end]
}

// A lender hands out groups that are valid until it takes them back.
type lender struct {
	turn int
	err  error
}

var errStaleGroup = Permanent(errors.New("a group was read after the call that got it: copy it first, for example with slices.Collect"))

func (l *lender) takeBack() { l.turn++ }

// lendEach runs a loop that lends groups, and returns why it stopped short.
func (l *lender) lendEach(loop func()) error {
	defer l.takeBack()
	interruptible(&l.err, loop)
	return l.err
}

// lend returns the values in a spool as a group.
func lend[K, V any](l *lender, spool *shuffle.Spool, d *decoder[K, V]) iter.Seq[V] {
	turn := l.turn
	return func(yield func(V) bool) {
		if l.turn != turn {
			panic(errStaleGroup)
		}
		_, err := spool.Each(func(value []byte) bool {
			d.values.Decode(value, &d.v, d.arena)
			return yield(d.v)
		})
		if err != nil {
			l.err = err
			panic(interruption{})
		}
	}
}

// lendSlice returns values as a group.
func lendSlice[V any](l *lender, values []V) iter.Seq[V] {
	turn := l.turn
	return func(yield func(V) bool) {
		if l.turn != turn {
			panic(errStaleGroup)
		}
		for i := range values {
			if !yield(values[i]) {
				return
			}
		}
	}
}

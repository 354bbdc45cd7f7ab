package rdd

import "github.com/rddbatch/rddbatch/shuffle"

// A joiner decodes the matches of one task. What no receiver can change is decoded
// once for all the matches that share it, and a batch at a time. Its methods report
// whether to go on.
type joiner[K, L, R, U any] struct {
	task   *Task
	groups *shuffle.CoGroups
	kind   shuffle.JoinKind
	lefts  *decoder[K, L]
	rights *decoder[K, R]
	emit   func(key *K, left *L, right *R, yield func(Pair[K, U]) bool) bool // a missing side is nil
	yield  func(Pair[K, U]) bool

	// For joinWhole: the keys that give results, and where their values lie.
	matches                 []match
	leftBounds, rightBounds []uint32
}

// A match is a key's place in a batch, and how many values it has on each side.
type match struct{ at, lefts, rights uint32 }

func (j *joiner[K, L, R, U]) run() {
	immutable := j.lefts.keys.Immutable() && j.lefts.values.Immutable() && j.rights.values.Immutable()
	for more := true; more && j.groups.NextKey(); {
		if partners, atHand := j.groups.Right().AtHand(); immutable && atHand {
			more = j.joinKey(partners) && j.joinWhole()
		} else {
			more = j.joinOneByOne()
		}
	}
}

// joinOneByOne joins the current key, and decodes anew for each match whatever could change.
func (j *joiner[K, L, R, U]) joinOneByOne() bool {
	keyStays, rightStays := j.lefts.keys.Immutable(), j.rights.values.Immutable() && j.groups.Right().Len() <= 1
	again := false
	var partner *R
	return j.groups.Pairs(j.kind, func(key, left, right []byte) bool {
		if !again || !keyStays {
			j.lefts.key(key)
		}
		if !again || !rightStays {
			partner = j.rights.valueOrNil(right)
		}
		again = true
		return j.emit(&j.lefts.k, j.lefts.valueOrNil(left), partner, j.yield) && j.task.alive()
	})
}

// joinKey joins the current key, whose left side may go on for many batches.
func (j *joiner[K, L, R, U]) joinKey(partners *shuffle.Batch) bool {
	hasLeft, hasRight := j.groups.Has()
	if !j.keeps(hasLeft, hasRight) {
		return true
	}
	j.lefts.key(j.groups.Key())
	rights := j.rights.all(*partners, 0)
	if !hasLeft {
		return j.pair(nil, rights)
	}
	for lefts, ok := j.groups.NextLefts(); ok; lefts, ok = j.groups.NextLefts() {
		if !j.pair(j.lefts.all(lefts, sideBytes), rights) {
			return false
		}
	}
	return j.groups.Err() == nil
}

// sideBytes come before each value of a shuffle with two sides.
const sideBytes = 1

// joinWhole joins the keys that lie whole in the rest of the current batch.
func (j *joiner[K, L, R, U]) joinWhole() bool {
	keys, values, starts := j.groups.Whole()
	if len(starts) < 2 {
		return true
	}
	j.groups.SkipWhole()
	j.findMatches(values, starts)
	lefts := j.lefts.all(shuffle.Batch{Data: values.Data, Bounds: j.leftBounds}, sideBytes)
	rights := j.rights.all(shuffle.Batch{Data: values.Data, Bounds: j.rightBounds}, sideBytes)
	for _, m := range j.matches {
		j.lefts.keys.Decode(keys.At(int(m.at)), &j.lefts.k, j.lefts.arena)
		if !j.pair(lefts[:m.lefts], rights[:m.rights]) {
			return false
		}
		lefts, rights = lefts[m.lefts:], rights[m.rights:]
	}
	return true
}

func (j *joiner[K, L, R, U]) findMatches(values *shuffle.Batch, starts []uint32) {
	matches, lefts, rights := j.matches[:0], j.leftBounds[:0], j.rightBounds[:0]
	for i, end := range starts[1:] {
		start, middle := starts[i], starts[i]
		for middle < end && values.Data[values.Bounds[2*middle]] == shuffle.RightSide {
			middle++
		}
		if j.keeps(middle < end, middle > start) {
			matches = append(matches, match{start, end - middle, middle - start})
			lefts, rights = append(lefts, values.Bounds[2*middle:2*end]...), append(rights, values.Bounds[2*start:2*middle]...)
		}
	}
	j.matches, j.leftBounds, j.rightBounds = matches, lefts, rights
}

// keeps reports whether a key with such sides gives results.
func (j *joiner[K, L, R, U]) keeps(hasLeft, hasRight bool) bool {
	return (hasLeft || j.kind.KeepRight) && (hasRight || j.kind.KeepLeft)
}

// pair yields each left value with each right one, under the key that was last decoded.
func (j *joiner[K, L, R, U]) pair(lefts []L, rights []R) bool {
	key, emit, yield, state := &j.lefts.k, j.emit, j.yield, j.task.taskState
	if len(rights) <= 1 && len(lefts) > 0 {
		var partner *R
		if len(rights) == 1 {
			partner = &rights[0]
		}
		for i := range lefts {
			if !emit(key, &lefts[i], partner, yield) || !state.alive() {
				return false
			}
		}
		return true
	}
	for i := range max(len(lefts), 1) {
		var left *L
		if len(lefts) > 0 {
			left = &lefts[i]
		}
		for r := range rights {
			if !emit(key, left, &rights[r], yield) || !state.alive() {
				return false
			}
		}
	}
	return true
}

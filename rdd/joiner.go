package rdd

import "github.com/rddbatch/rddbatch/shuffle"

// A joiner decodes the matches of one task. What no receiver can change is decoded
// once for all the matches that share it, and a batch at a time. Its methods report
// whether to go on.
type joiner[K, L, R, U any] struct {
	matcher[K, L, R]
	task  *Task
	emit  func(key *K, left *L, right *R, yield func(Pair[K, U]) bool) bool // a missing side is nil
	yield func(Pair[K, U]) bool
}

func (j *joiner[K, L, R, U]) run() {
	immutable, pair := j.lefts.keys.Immutable() && j.immutable(), j.pair
	for more := true; more && j.groups.NextKey(); {
		if partners, atHand := j.groups.Right().AtHand(); immutable && atHand {
			more = j.joinKey(partners) && j.eachWhole(pair)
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

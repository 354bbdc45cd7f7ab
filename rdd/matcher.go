package rdd

import "github.com/rddbatch/rddbatch/shuffle"

// sideBytes come before each value of a shuffle with two sides.
const sideBytes = 1

// A matcher decodes both sides of many keys at once, for a join or a co-group.
type matcher[K, L, R any] struct {
	groups *shuffle.CoGroups
	kind   shuffle.JoinKind
	lefts  *decoder[K, L]
	rights *decoder[K, R]

	// The keys of a batch that the kind keeps, and where their values lie.
	matches                 []match
	leftBounds, rightBounds []uint32
}

// A match is a key's place in a batch, and how many values it has on each side.
type match struct{ at, lefts, rights uint32 }

// immutable reports whether a value may be handed out more than once.
func (m *matcher[K, L, R]) immutable() bool {
	return m.lefts.values.Immutable() && m.rights.values.Immutable()
}

// keeps reports whether a key with such sides gives results.
func (m *matcher[K, L, R]) keeps(hasLeft, hasRight bool) bool {
	return (hasLeft || m.kind.KeepRight) && (hasRight || m.kind.KeepLeft)
}

// eachWhole is like [decoder.eachWhole]. The key is in m.lefts.k.
func (m *matcher[K, L, R]) eachWhole(use func([]L, []R) bool) bool {
	keys, values, starts := m.groups.Whole()
	if len(starts) < 2 {
		return true
	}
	m.groups.SkipWhole()
	m.findMatches(values, starts)
	lefts := m.lefts.all(shuffle.Batch{Data: values.Data, Bounds: m.leftBounds}, sideBytes)
	rights := m.rights.all(shuffle.Batch{Data: values.Data, Bounds: m.rightBounds}, sideBytes)
	for _, key := range m.matches {
		m.lefts.keys.Decode(keys.At(int(key.at)), &m.lefts.k, m.lefts.arena)
		if !use(lefts[:key.lefts], rights[:key.rights]) {
			return false
		}
		lefts, rights = lefts[key.lefts:], rights[key.rights:]
	}
	return true
}

func (m *matcher[K, L, R]) findMatches(values *shuffle.Batch, starts []uint32) {
	matches, lefts, rights := m.matches[:0], m.leftBounds[:0], m.rightBounds[:0]
	for i, end := range starts[1:] {
		start, middle := starts[i], starts[i]
		for middle < end && values.Data[values.Bounds[2*middle]] == shuffle.RightSide {
			middle++
		}
		if m.keeps(middle < end, middle > start) {
			matches = append(matches, match{start, end - middle, middle - start})
			lefts, rights = append(lefts, values.Bounds[2*middle:2*end]...), append(rights, values.Bounds[2*start:2*middle]...)
		}
	}
	m.matches, m.leftBounds, m.rightBounds = matches, lefts, rights
}

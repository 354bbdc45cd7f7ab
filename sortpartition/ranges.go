package sortpartition

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// longestBound keeps the bounds small when keys are huge. A cut bound is still
// a bound; it only separates less.
const longestBound = 1 << 10

// Bounds returns n-1 rising keys that cut sample into n ranges of about equal
// count. It sorts sample.
func Bounds(sample [][]byte, n int) [][]byte {
	slices.SortFunc(sample, bytes.Compare)
	bounds := make([][]byte, n-1)
	if len(sample) == 0 {
		return bounds
	}
	for i := range bounds {
		bounds[i] = SampleKey(sample[(i+1)*len(sample)/n])
	}
	return bounds
}

// SampleKey returns a copy of as much of key as [Bounds] can use.
func SampleKey(key []byte) []byte { return bytes.Clone(key[:min(len(key), longestBound)]) }

// Ranges finds the range of a key: the number of bounds that are not above it.
type Ranges struct {
	bounds [][]byte
	common []byte // what all bounds start with

	// The rest is about the 8 bytes that follow common.
	prefixes []uint64 // of each bound, then a sentinel
	tree     []uint64 // the same as a perfect search tree, with its root at 1
	ties     []tie    // for the first of each run of equal prefixes
}

// A tie settles the keys whose prefix equals that of some bounds.
type tie struct {
	end    int     // of the run
	nested *Ranges // over a long run, which has a longer common start
}

// NewRanges returns the ranges between rising bounds.
func NewRanges(bounds [][]byte) *Ranges {
	r := &Ranges{bounds: bounds, ties: make([]tie, len(bounds))}
	if len(bounds) > 0 {
		first, last := bounds[0], bounds[len(bounds)-1]
		r.common = first[:commonLength(first, last)]
	}
	for _, bound := range bounds {
		r.prefixes = append(r.prefixes, Prefix(bound[len(r.common):]))
	}
	for start, end := 0, 0; start < len(bounds); start = end {
		for end < len(bounds) && r.prefixes[end] == r.prefixes[start] {
			end++
		}
		r.ties[start].end = end
		if n := end - start; n > 8 && n < len(bounds) {
			r.ties[start].nested = NewRanges(bounds[start:end])
		}
	}
	r.prefixes = append(r.prefixes, math.MaxUint64)

	r.tree = make([]uint64, 1<<bits.Len(uint(len(bounds))))
	for node := 1; node < len(r.tree); node++ {
		level := bits.Len(uint(node)) - 1
		inOrder := (2*(node-1<<level)+1)*len(r.tree)>>(level+1) - 1
		r.tree[node] = r.prefixes[min(inOrder, len(bounds))]
	}
	return r
}

// Find sets found[i] to the range of key i.
func (r *Ranges) Find(keys *Batch, found []uint32) {
	tree, n := r.tree, keys.Len()
	if n >= fewestToGuess {
		if guess := r.findOne(keys.At(n / 4)); guess == r.findOne(keys.At(n-n/4)) {
			r.findNear(guess, keys, found)
			return
		}
	}
	i := 0
	// Four descents at a time hide the latency of each other's loads.
	for ; i+4 <= n; i += 4 {
		k0, k1, k2, k3 := keys.At(i), keys.At(i+1), keys.At(i+2), keys.At(i+3)
		p0, p1, p2, p3 := r.prefix(k0), r.prefix(k1), r.prefix(k2), r.prefix(k3)
		n0, n1, n2, n3 := uint64(1), uint64(1), uint64(1), uint64(1)
		for n0 < uint64(len(tree)) {
			n0, n1 = descend(tree, n0, p0), descend(tree, n1, p1)
			n2, n3 = descend(tree, n2, p2), descend(tree, n3, p3)
		}
		found[i], found[i+1] = r.settle(k0, p0, n0), r.settle(k1, p1, n1)
		found[i+2], found[i+3] = r.settle(k2, p2, n2), r.settle(k3, p3, n3)
	}
	for ; i < n; i++ {
		found[i] = r.findOne(keys.At(i))
	}
}

const fewestToGuess = 32

// findNear is Find for keys of which most are likely to be in one range, as in
// input that is about in order.
func (r *Ranges) findNear(guess uint32, keys *Batch, found []uint32) {
	for i := range keys.Len() {
		if key := keys.At(i); r.holds(guess, key) {
			found[i] = guess
		} else {
			found[i] = r.findOne(key)
		}
	}
}

func (r *Ranges) holds(number uint32, key []byte) bool {
	return (number == 0 || bytes.Compare(key, r.bounds[number-1]) >= 0) &&
		(int(number) == len(r.bounds) || bytes.Compare(key, r.bounds[number]) < 0)
}

// IsHot reports whether the first key of a range is common enough to have left the
// n ranges before it empty.
func (r *Ranges) IsHot(number uint32, n int) bool {
	return int(number) > n && bytes.Equal(r.bounds[number-1], r.bounds[int(number)-1-n])
}

func (r *Ranges) findOne(key []byte) uint32 {
	prefix, node := r.prefix(key), uint64(1)
	for node < uint64(len(r.tree)) {
		node = descend(r.tree, node, prefix)
	}
	return r.settle(key, prefix, node)
}

func (r *Ranges) prefix(key []byte) uint64 { return Prefix(key[min(len(r.common), len(key)):]) }

// descend goes right if the node is below prefix, without a branch.
func descend(tree []uint64, node, prefix uint64) uint64 {
	_, below := bits.Sub64(tree[node], prefix, 0)
	node, _ = bits.Add64(node, node, below)
	return node
}

// settle turns the leaf that key's prefix reached into its range.
func (r *Ranges) settle(key []byte, prefix, leaf uint64) uint32 {
	if len(r.common) > 0 && !bytes.HasPrefix(key, r.common) {
		if bytes.Compare(key, r.common) < 0 {
			return 0
		}
		return uint32(len(r.bounds))
	}
	below := int(leaf) - len(r.tree)
	if r.prefixes[below] != prefix || below == len(r.bounds) {
		return uint32(below)
	}
	tie := r.ties[below]
	if tie.nested != nil {
		return uint32(below) + tie.nested.findOne(key)
	}
	tied := r.bounds[below:tie.end]
	return uint32(below + sort.Search(len(tied), func(i int) bool { return bytes.Compare(tied[i], key) > 0 }))
}

package parquet

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// An assembler builds a node's vector from what its leaves have read.
type assembler struct {
	levels
	vector   *column.Vector
	children []*assembler
	leaf     *leafReader // the first below it, whose levels tell its nulls and lengths
}

// newAssembler covers the parts of n that t has.
func newAssembler(n *node, t *column.Type, newLeaf func(*node, *column.Type) *leafReader) *assembler {
	if n.isLeaf() {
		leaf := newLeaf(n, t)
		return &assembler{levels: n.levels, vector: leaf.values, leaf: leaf}
	}
	a := &assembler{levels: n.levels, vector: &column.Vector{Type: t}}
	for c, at := range typed.Places(n.typ, t) {
		child := newAssembler(n.children[at], t.Fields[c].Type, newLeaf)
		a.children, a.vector.Children = append(a.children, child), append(a.vector.Children, child.vector)
		a.leaf = a.children[0].leaf
	}
	return a
}

var errLevels = typed.Corruptf("the levels of a nested column disagree")

// assemble returns the vector, which must come to n values.
func (a *assembler) assemble(n int) (*column.Vector, error) {
	v := a.vector
	if !a.findNulls(n) {
		return nil, errLevels
	}
	switch v.Type.Kind {
	case column.Struct:
		v.Len = n
	case column.List, column.Map:
		v.Len = n
		if n = a.findBounds(); len(v.Bounds) != 2*v.Len {
			return nil, errLevels
		}
	default:
		if !a.placeValues(n) {
			return nil, errLevels
		}
	}
	for _, child := range a.children {
		if _, err := child.assemble(n); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// findNulls reports false if the levels give the node nulls, but not n values.
func (a *assembler) findNulls(n int) bool {
	v, defs := a.vector, a.leaf.defs
	if v.Nulls = v.Nulls[:0]; a.defined == 0 || len(defs) == 0 {
		return true
	}
	nulls := extend(v.Nulls, len(defs))
	undefined := simd.Below(nulls, defs, a.defined)
	switch {
	case a.leaf.depth == 0:
	case undefined == 0 || undefined == simd.Below(nulls, defs, a.exists):
		v.Nulls = nulls[:0]
		return true
	default:
		found, reps, level := 0, a.leaf.reps[:len(defs)], a.levels
		for i, def := range defs {
			nulls[found] = def < level.defined
			found += level.begins(reps[i], def)
		}
		nulls = nulls[:found]
	}
	v.Nulls = nulls
	return len(nulls) == n
}

// begins is 1 if an entry begins a value at these levels, and else 0. It takes no branch.
func (l levels) begins(rep, def int32) int {
	return int(^uint32((def-l.exists)|(l.depth-rep)) >> 31)
}

// findBounds returns how many elements the lists have in all.
func (a *assembler) findBounds() int {
	defs, outside, inside := a.leaf.defs, a.levels, a.inside()
	bounds, reps := extend(a.vector.Bounds[:0], 2*len(defs)+2), a.leaf.reps[:len(defs)]
	lists, elements := 0, 0
	for i, def := range defs {
		bounds[2*lists] = uint32(elements)
		lists += outside.begins(reps[i], def)
		elements += inside.begins(reps[i], def)
	}
	bounds[2*lists] = uint32(elements)
	for i := 1; i < 2*lists; i += 2 {
		bounds[i] = bounds[i+1]
	}
	a.vector.Bounds = bounds[:2*lists]
	return elements
}

// placeValues makes room among a leaf's values for its nulls.
func (a *assembler) placeValues(n int) bool {
	v, present := a.vector, a.vector.Len
	switch {
	case present > n:
		return false
	case v.Type.Kind == column.Null:
		v.Len, v.Nulls = n, extend(v.Nulls[:0], n)
		fill(v.Nulls, true)
		return true
	case present == n:
		v.Nulls = v.Nulls[:0]
		return true
	case len(v.Nulls) != n:
		return false
	}
	grow(v, n-present)
	switch t := v.Type; {
	case t.InInts():
		if simd.Spread(v.Ints, present, v.Nulls); t.HasHigh() {
			simd.Spread(v.High, present, v.Nulls)
		}
	case t.Kind == column.Float:
		simd.Spread(v.Floats, present, v.Nulls)
	default:
		simd.Spread(simd.Pairs(v.Bounds), present, v.Nulls)
	}
	return true
}

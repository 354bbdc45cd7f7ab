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
		n = a.findBounds()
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

// findNulls reports whether the levels give the node n values.
func (a *assembler) findNulls(n int) bool {
	v := a.vector
	if v.Nulls = v.Nulls[:0]; a.defined == 0 || len(a.leaf.defs) == 0 {
		return true
	}
	if defs := a.leaf.defs; a.leaf.depth == 0 {
		v.Nulls = extend(v.Nulls, len(defs))
		simd.Below(v.Nulls, defs, a.defined)
	} else {
		for i, def := range defs {
			if def >= a.exists && a.leaf.reps[i] <= a.depth {
				v.Nulls = append(v.Nulls, def < a.defined)
			}
		}
	}
	return len(v.Nulls) == n
}

// findBounds returns how many elements the lists have in all.
func (a *assembler) findBounds() int {
	bounds, inside, elements := a.vector.Bounds[:0], a.inside(), uint32(0)
	for i, def := range a.leaf.defs {
		rep := a.leaf.reps[i]
		if def >= a.exists && rep <= a.depth {
			bounds = append(bounds, elements, elements)
		}
		if def >= inside.exists && rep <= inside.depth && len(bounds) > 0 {
			elements++
			bounds[len(bounds)-1] = elements
		}
	}
	a.vector.Bounds = bounds
	return int(elements)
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

package parquet

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// A shredder takes a node's vectors apart into the entries of its leaves.
type shredder struct {
	*node
	children []*shredder
	chunk    *chunkWriter // of a leaf
	in, out  entries
}

// entries are the entries that a node gives each leaf below it.
type entries struct {
	places     []int32 // in the node's vector, or absent if the path ended above
	reps, defs []int32
}

const absent = -1

func (e *entries) add(place, rep, def int32) {
	e.places, e.reps, e.defs = append(e.places, place), append(e.reps, rep), append(e.defs, def)
}

func (e *entries) resize(n int) {
	e.places, e.reps, e.defs = extend(e.places[:0], n), extend(e.reps[:0], n), extend(e.defs[:0], n)
}

func newShredder(n *node, newChunk func(*node) *chunkWriter) *shredder {
	s := &shredder{node: n}
	if n.isLeaf() {
		s.chunk = newChunk(n)
	}
	for _, child := range n.children {
		s.children = append(s.children, newShredder(child, newChunk))
	}
	return s
}

// shredColumn writes the rows of a top-level column.
func (s *shredder) shredColumn(v *column.Vector, rows int) error {
	switch {
	case s.chunk == nil || v.Type.Kind == column.Null:
	case len(v.Nulls) == 0:
		return s.chunk.writeAll(v, rows)
	case s.defined == 1:
		return s.chunk.writeSome(v, rows)
	}
	s.in.resize(rows)
	for i := range s.in.places {
		s.in.places[i] = int32(i)
	}
	clear(s.in.reps)
	clear(s.in.defs)
	return s.shred(v, &s.in)
}

func (s *shredder) shred(v *column.Vector, in *entries) error {
	s.out.resize(0)
	for i, place := range in.places {
		switch rep := in.reps[i]; {
		case place == absent:
			s.out.add(absent, rep, in.defs[i])
		case v.IsNull(int(place)) || v.Type.Kind == column.Null:
			if in.defs[i] == s.defined {
				return typed.Refusef("a map key or a required field is null")
			}
			s.out.add(absent, rep, in.defs[i])
		case v.Type.Kind == column.List || v.Type.Kind == column.Map:
			s.addElements(v, int(place), rep)
		default:
			s.out.add(place, rep, s.defined)
		}
	}
	if s.chunk != nil {
		return s.chunk.write(v, &s.out)
	}
	for c, child := range s.children {
		if err := child.shred(v.Children[c], &s.out); err != nil {
			return err
		}
	}
	return nil
}

func (s *shredder) addElements(v *column.Vector, list int, rep int32) {
	start, end := v.Range(list)
	if start == end {
		s.out.add(absent, rep, s.defined)
	}
	for inside := s.inside(); start < end; start, rep = start+1, inside.depth {
		s.out.add(int32(start), rep, inside.defined)
	}
}

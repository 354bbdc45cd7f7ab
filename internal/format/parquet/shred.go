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

	in, present, elements entries // the memory of each step's result
}

// entries are the entries that a node gives each leaf below it.
type entries struct {
	places     []int32 // in the node's vector, or absent if the path ended above
	reps, defs []int32
	anyAbsent  bool
}

const absent = -1

func (e *entries) resize(n int) {
	e.places, e.reps, e.defs = extend(e.places[:0], n), extend(e.reps[:0], n), extend(e.defs[:0], n)
	e.anyAbsent = false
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
	return s.shred(v, s.in)
}

func (s *shredder) shred(v *column.Vector, e entries) (err error) {
	if e, err = s.define(v, e); err != nil {
		return err
	}
	if s.chunk != nil {
		return s.chunk.write(v, e)
	}
	if v.Type.Kind != column.Struct {
		e = s.enter(v, e)
	}
	for c, child := range s.children {
		if err := child.shred(v.Children[c], e); err != nil {
			return err
		}
	}
	return nil
}

// define raises the entries whose values are there to the node's level, and makes the others absent.
func (s *shredder) define(v *column.Vector, in entries) (entries, error) {
	s.present.resize(len(in.places))
	out := entries{places: in.places, reps: in.reps, defs: s.present.defs, anyAbsent: in.anyAbsent}
	if len(v.Nulls) > 0 || v.Type.Kind == column.Null {
		out.places = s.present.places
		for i, place := range in.places {
			if out.places[i] = place; place != absent && (v.IsNull(int(place)) || v.Type.Kind == column.Null) {
				if in.defs[i] == s.defined {
					return out, typed.Refusef("a map key or a required field is null")
				}
				out.places[i], out.anyAbsent = absent, true
			}
		}
	}
	if !out.anyAbsent {
		fill(out.defs, s.defined)
		return out, nil
	}
	for i, place := range out.places {
		def := in.defs[i]
		if place != absent {
			def = s.defined
		}
		out.defs[i] = def
	}
	return out, nil
}

// enter gives an entry for each element of a list or a map, and one if it has none.
func (s *shredder) enter(v *column.Vector, in entries) entries {
	total := 0
	for _, place := range in.places {
		if total++; place != absent {
			start, end := v.Range(int(place))
			total += max(end-start-1, 0)
		}
	}
	out, inside, at := &s.elements, s.inside(), 0
	out.resize(total)
	fill(out.reps, inside.depth)
	fill(out.defs, inside.defined)
	for i, place := range in.places {
		var start, end int
		if out.reps[at] = in.reps[i]; place != absent {
			start, end = v.Range(int(place))
		}
		if start == end {
			out.places[at], out.defs[at], out.anyAbsent = absent, in.defs[i], true
			at++
		}
		for ; start < end; start, at = start+1, at+1 {
			out.places[at] = int32(start)
		}
	}
	return *out
}

package table

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

// reversed joins by broadcasting the left side, so that the right need not move.
//
// No task knows which left rows the others found a partner for. So a join that must
// know first gathers the keys that matched, which are no more than the left side has.
func (j *joining) reversed() Table {
	if j.Kind == Inner {
		return j.swapped(j.left, j.right, j.Filter)
	}
	left := Cache(j.left)
	partners := j.probe(j.right, left, JoinSpec{Kind: Semi, Left: j.Right, Right: j.Left, Filter: j.Filter})
	if j.Kind.onlyFilters() {
		return j.byPartners(left, partners, j.Kind)
	}
	partners = Cache(partners)
	return Union(j.swapped(left, partners, nil), padded(j.byPartners(left, partners, Anti), j.schema))
}

// probe returns a broadcast join that is part of this one.
func (j *joining) probe(streamed, indexed Table, spec JoinSpec) Table {
	spec.TooLarge = j.TooLarge
	return newJoining(streamed, indexed, spec).broadcast()
}

// swapped returns the inner join, in the order of right.
func (j *joining) swapped(left, right Table, filter *KeyFilter) Table {
	// A key that equals another, as -0 does 0, need not be the same. Such a one is also a value.
	values := j.leftRows.value.Values
	both := j.probe(right, Project(left, slices.Concat(j.Left, values)), JoinSpec{Left: j.Right, Right: span[int](nil, 0, len(j.Left)), Filter: filter})
	places := make([]int, len(left.Schema))
	for i, c := range j.Left {
		places[c] = j.Right[i]
	}
	for i, c := range values {
		places[c] = len(right.Schema) + i
	}
	return Table{j.schema, Project(both, append(places, j.rightValue.Values...)).Rows}
}

// byPartners returns the Semi or Anti join of left with some rows of the right side.
func (j *joining) byPartners(left, partners Table, kind JoinKind) Table {
	keys, _ := Group(partners, j.Right, nil) // only an aggregate can be refused
	return j.probe(left, keys, JoinSpec{Kind: kind, Left: j.Left, Right: span[int](nil, 0, len(j.Right))})
}

// padded returns t with nulls in the columns that a longer schema adds.
func padded(t Table, schema column.Schema) Table {
	return t.transform(schema, func() step {
		nulls := column.NewBatch(schema[len(t.Schema):])
		var out column.Batch
		return func(b *column.Batch, yield func(*column.Batch) bool) bool {
			for _, v := range nulls.Columns {
				for v.Reset(); v.Len < b.Len; {
					v.AppendNull()
				}
			}
			out.Len, out.Columns = b.Len, append(append(out.Columns[:0], b.Columns...), nulls.Columns...)
			return yield(&out)
		}
	})
}

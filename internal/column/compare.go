package column

import (
	"bytes"
	"cmp"
)

// Compare returns -1, 0 or 1 as value i of a sorts before, with or after value j
// of b, which has the same type. Nulls are equal and come last, at every depth.
func Compare(a *Vector, i int, b *Vector, j int) int {
	switch t, aNull, bNull := a.Type, a.IsNull(i), b.IsNull(j); {
	case aNull && bNull:
		return 0
	case aNull:
		return 1
	case bNull:
		return -1
	case t.Kind == Decimal:
		return a.Int128(i).Compare(b.Int128(j))
	case t.Form == Nanos:
		return cmp.Or(cmp.Compare(a.Ints[i], b.Ints[j]), cmp.Compare(a.High[i], b.High[j]))
	case t.Form == Uint64:
		return cmp.Compare(uint64(a.Ints[i]), uint64(b.Ints[j]))
	case t.InInts():
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case t.Kind == Float:
		return CompareFloats(a.Floats[i], b.Floats[j])
	case t.InData():
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case t.Kind == Struct || t.Kind == Null:
		return compareChildren(a, i, b, j)
	}
	i, aEnd := a.Range(i)
	j, bEnd := b.Range(j)
	for ; i < aEnd && j < bEnd; i, j = i+1, j+1 {
		if order := compareChildren(a, i, b, j); order != 0 {
			return order
		}
	}
	return cmp.Compare(aEnd-i, bEnd-j)
}

func compareChildren(a *Vector, i int, b *Vector, j int) int {
	for c, child := range a.Children {
		if order := Compare(child, i, b.Children[c], j); order != 0 {
			return order
		}
	}
	return 0
}

// CompareFloats orders floats as SQL does: NaN equals itself and is the greatest.
func CompareFloats(x, y float64) int {
	return cmp.Compare(-y, -x) // to package cmp, NaN is the least
}

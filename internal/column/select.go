package column

import (
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// A Selection is a view of some values of another vector. It copies numbers and
// bounds, and shares text and the elements of lists, so it is valid only as long
// as that vector is. Its zero value is ready to use.
type Selection struct {
	vector Vector
	fields []Selection // of a Struct
	own    []*Vector
}

// Of returns the values of src at the given rows, in that order. The result is
// valid until the next call.
func (s *Selection) Of(src *Vector, rows []uint32) *Vector {
	v := &s.vector
	v.Type, v.Data, v.Children = src.Type, src.Data, src.Children
	v.Resize(len(rows))
	if v.Dictionary = src.Dictionary; len(src.Nulls) > 0 {
		v.Nulls = reuse.Slice(v.Nulls, len(rows))
		pickNulls(v.Nulls, src.Nulls, rows)
	}
	switch t := src.Type; {
	case t.InInts():
		if gather(v.Ints, src.Ints, rows); t.HasHigh() {
			gather(v.High, src.High, rows)
		}
	case t.Kind == Float:
		gather(v.Floats, src.Floats, rows)
	case t.Kind == Struct:
		s.fields, s.own = reuse.Slice(s.fields, len(src.Children)), reuse.Slice(s.own, len(src.Children))
		for c, child := range src.Children {
			s.own[c] = s.fields[c].Of(child, rows)
		}
		v.Children = s.own
	case t.Kind != Null:
		gather(simd.Pairs(v.Bounds), simd.Pairs(src.Bounds), rows)
	}
	return v
}

func gather[T simd.Word](dst, src []T, rows []uint32) {
	if !simd.Gather(dst, src, rows) {
		panic("column: a selected row is out of range")
	}
}

func pickNulls(dst, src []bool, rows []uint32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// A BatchSelection is a [Selection] of every column of a batch.
type BatchSelection struct {
	batch   Batch
	columns []Selection
}

// Of returns the given rows of src. The result is valid until the next call.
func (s *BatchSelection) Of(src *Batch, rows []uint32) *Batch {
	s.columns, s.batch.Columns = reuse.Slice(s.columns, len(src.Columns)), reuse.Slice(s.batch.Columns, len(src.Columns))
	for c, v := range src.Columns {
		s.batch.Columns[c] = s.columns[c].Of(v, rows)
	}
	s.batch.Len = len(rows)
	return &s.batch
}

package column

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
		v.Nulls = resize(v.Nulls, len(rows))
		pick(v.Nulls, src.Nulls, rows)
	}
	switch t := src.Type; {
	case t.InInts():
		if pick(v.Ints, src.Ints, rows); t.HasHigh() {
			pick(v.High, src.High, rows)
		}
	case t.Kind == Float:
		pick(v.Floats, src.Floats, rows)
	case t.Kind == Struct:
		s.fields, s.own = resize(s.fields, len(src.Children)), resize(s.own, len(src.Children))
		for c, child := range src.Children {
			s.own[c] = s.fields[c].Of(child, rows)
		}
		v.Children = s.own
	case t.Kind != Null:
		pickPairs(v.Bounds, src.Bounds, rows)
	}
	return v
}

func pickPairs(dst, src, rows []uint32) {
	for i, row := range rows {
		from := 2 * uint(row)
		end, start := src[from+1], src[from]
		dst[2*i+1], dst[2*i] = end, start
	}
}

func pick[T any](dst, src []T, rows []uint32) {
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
	s.columns, s.batch.Columns = resize(s.columns, len(src.Columns)), resize(s.batch.Columns, len(src.Columns))
	for c, v := range src.Columns {
		s.batch.Columns[c] = s.columns[c].Of(v, rows)
	}
	s.batch.Len = len(rows)
	return &s.batch
}

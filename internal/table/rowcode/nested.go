package rowcode

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A flattener makes text of nested values. That of a struct is the record of its
// fields. That of a list or a map has each element's record, itself as text.
type flattener struct {
	style     style
	parts     *Encoder
	flat      *column.Vector
	elements  []uint32
	selection column.BatchSelection
}

func newFlattener(t *column.Type, s style) *flattener {
	return &flattener{style: s, parts: NewEncoder(s.within(len(t.Fields))), flat: column.NewVector(column.Of(column.Bytes))}
}

func (f *flattener) flatten(v *column.Vector, n int) *column.Vector {
	flat := f.flat
	flat.Len, flat.Nulls = n, v.Nulls
	if v.Type.Kind == column.Struct {
		records := f.parts.Encode(&column.Batch{Len: n, Columns: v.Children})
		flat.Data, flat.Bounds = records.Data, records.Bounds
		return flat
	}
	f.elements = f.elements[:0]
	for i := range n {
		for at, end := elementsOf(v, i); at < end; at++ {
			f.elements = append(f.elements, uint32(at))
		}
	}
	records := f.parts.Encode(f.selection.Of(&column.Batch{Columns: v.Children}, f.elements))
	flat.Data, flat.Bounds = flat.Data[:0], flat.Bounds[:0]
	next := 0
	for i := range n {
		start := uint32(len(flat.Data))
		for at, end := elementsOf(v, i); at < end; at, next = at+1, next+1 {
			flat.Data = f.appendElement(flat.Data, records.At(next))
		}
		flat.Bounds = append(flat.Bounds, start, uint32(len(flat.Data)))
	}
	return flat
}

func elementsOf(v *column.Vector, i int) (start, end int) {
	if v.IsNull(i) {
		return 0, 0
	}
	return v.Range(i)
}

func (f *flattener) appendElement(dst, record []byte) []byte {
	room := slices.Grow(dst, f.style.textRoom(len(record)))
	if room = room[:cap(room)]; f.style.sorts {
		return room[:putSorting(room, uint32(len(dst)), record, 0)]
	}
	return room[:putText(room, uint32(len(dst)), record)]
}

// An unflattener undoes a flattener.
type unflattener struct {
	style   style
	parts   *Decoder
	nulls   []byte
	flat    *column.Vector // for its caller to fill
	records sortpartition.Batch
}

func newUnflattener(t *column.Type, s style) *unflattener {
	l := s.within(len(t.Fields))
	return &unflattener{style: s, parts: NewDecoder(t.Fields, l), nulls: l.Nulls(), flat: column.NewVector(column.Of(column.Bytes))}
}

func (u *unflattener) unflatten(v *column.Vector) {
	v.Resize(u.flat.Len)
	v.Nulls = append(v.Nulls, u.flat.Nulls...)
	u.records.Reset()
	data := withSlack(u.flat.Data)
	for i := range v.Len {
		switch {
		case v.Type.Kind != column.Struct:
			v.Bounds[2*i] = uint32(u.records.Len())
			u.cutElements(data, u.flat.Bounds[2*i], u.flat.Bounds[2*i+1])
			v.Bounds[2*i+1] = uint32(u.records.Len())
		case v.IsNull(i):
			u.records.Append(u.nulls)
		default:
			u.records.Append(u.flat.Bytes(i))
		}
	}
	v.Children = u.parts.Decode(&u.records)
}

func (u *unflattener) cutElements(data []byte, at, end uint32) {
	for at < end {
		if u.style.sorts {
			var extended []byte
			extended, at = cutSorting(u.records.Data, data, at, 0)
			u.records.Extend(extended)
		} else {
			var start uint32
			start, at = findText(data, at)
			u.records.Append(data[start:at])
		}
	}
}

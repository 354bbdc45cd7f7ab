package rowcode

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A Decoder reads records of one layout. It is not safe for concurrent use.
type Decoder struct {
	layout  Layout
	styles  []style
	vectors []*column.Vector
	nested  []*unflattener

	data    []byte
	places  []uint32 // how far each record has been read
	numbers []int64
}

// NewDecoder returns a decoder for records that were made of batches of a schema.
func NewDecoder(schema column.Schema, l Layout) *Decoder {
	d := &Decoder{layout: l, styles: l.styles()}
	for i, c := range l.Columns() {
		var nested *unflattener
		if t := schema[c].Type; t.Kind >= column.List {
			nested = newUnflattener(t, d.styles[i])
		}
		d.vectors, d.nested = append(d.vectors, &column.Vector{Type: schema[c].Type}), append(d.nested, nested)
	}
	return d
}

// Decode returns the columns of the layout, in its order. They are valid until
// the next call, and as long as the records' data is. Records may go on past them.
func (d *Decoder) Decode(records *sortpartition.Batch) []*column.Vector {
	if len(d.vectors) == 0 {
		return nil
	}
	d.data, d.places = withSlack(records.Data), reuse.Slice(d.places, records.Len())
	for i := range d.places {
		d.places[i] = records.Bounds[2*i]
	}
	for c, v := range d.vectors {
		if c == len(d.layout.Keys) && len(d.layout.Mark) > 0 {
			for i := range d.places {
				d.places[i] += uint32(len(d.layout.Mark))
			}
		}
		if nested := d.nested[c]; nested != nil {
			d.getColumn(nested.flat, d.styles[c])
			nested.unflatten(v)
		} else {
			d.getColumn(v, d.styles[c])
		}
	}
	return d.vectors
}

func (d *Decoder) getColumn(v *column.Vector, s style) {
	v.Resize(len(d.places))
	switch t := v.Type; {
	case t.InData() && s.sorts:
		d.getSortingTexts(v, s)
	case t.InData():
		d.getTexts(v)
	case t.Form == column.Nanos:
		d.getInts(v, v.Ints, s.flip)
		d.getInts(v, v.High, s.flip)
	case t.HasHigh():
		d.getInts(v, v.High, s.flip)
		d.getInts(v, v.Ints, s.flip)
		for i, rest := range v.Ints {
			v.High[i] += rest >> 63
		}
	case t.Form == column.Uint64:
		d.getInts(v, v.Ints, s.flip^unsignedFlip(s))
	case t.InInts():
		d.getInts(v, v.Ints, s.flip)
	case t.Kind == column.Float:
		d.getFloats(v, s.flip)
	default:
		for i := range v.Len {
			v.SetNull(i)
		}
	}
}

func (d *Decoder) getInts(v *column.Vector, numbers []int64, flip int64) {
	data, places := d.data, d.places[:len(numbers)]
	done := GetInts(numbers, 1, data, places, flip)
	if v.Nulls = v.Nulls[:0]; done == len(numbers) {
		return
	}
	v.Nulls = reuse.Slice(v.Nulls, len(numbers))
	clear(v.Nulls[:done])
	nulls, numbers, places := v.Nulls[done:], numbers[done:], places[done:]
	for i, at := range places {
		x, form := getInt((*[IntBytes]byte)(data[at : uint(at)+IntBytes]))
		if numbers[i], nulls[i], places[i] = x^flip, form.null, at+form.size; form.null {
			numbers[i] = 0
		}
	}
}

func (d *Decoder) getFloats(v *column.Vector, flip int64) {
	d.numbers = reuse.Slice(d.numbers, v.Len)
	d.getInts(v, d.numbers, flip)
	for i, x := range d.numbers {
		v.Floats[i] = FloatOf(x)
	}
}

func (d *Decoder) getTexts(v *column.Vector) {
	data, places, bounds := d.data, d.places, v.Bounds
	v.Data = data
	for i, at := range places {
		start, end := at+1, at+1
		if data[at] == nullLast {
			v.SetNull(i)
		} else {
			start, end = findText(data, at)
		}
		bounds[2*i], bounds[2*i+1], places[i] = start, end, end
	}
}

func (d *Decoder) getSortingTexts(v *column.Vector, s style) {
	text := v.Data[:0]
	for i, at := range d.places {
		v.Bounds[2*i] = uint32(len(text))
		if d.data[at] != present {
			v.SetNull(i)
			d.places[i]++
		} else {
			text, d.places[i] = cutSorting(text, d.data, at, s.flip)
		}
		v.Bounds[2*i+1] = uint32(len(text))
	}
	v.Data = text
}

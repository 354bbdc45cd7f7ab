package rowcode

import (
	"encoding/binary"
	"math"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// An Encoder makes records of one layout. It is not safe for concurrent use.
//
// It gives each record the most room that it could need, and then adds one
// column after the other to the end of every record.
type Encoder struct {
	layout  Layout
	columns []int
	styles  []style
	nested  []*flattener // by column, once it is needed

	records  sortpartition.Batch
	vectors  []*column.Vector
	numbers  []int64
	measures []uint32
	even     []uint32 // the bounds of empty records, if none has text
}

// NewEncoder returns an encoder for a layout.
func NewEncoder(l Layout) *Encoder {
	columns := l.Columns()
	return &Encoder{
		layout: l, columns: columns, styles: l.styles(),
		nested: make([]*flattener, len(columns)), vectors: make([]*column.Vector, len(columns)),
	}
}

// Encode returns a record for each row, which are valid until the next call.
func (e *Encoder) Encode(b *column.Batch) *sortpartition.Batch {
	for i, c := range e.columns {
		if e.vectors[i] = b.Columns[c]; e.vectors[i].Type.Kind >= column.List {
			if e.nested[i] == nil {
				e.nested[i] = newFlattener(e.vectors[i].Type, e.styles[i])
			}
			e.vectors[i] = e.nested[i].flatten(e.vectors[i], b.Len)
		}
	}
	e.makeRoom(b.Len)
	l := &e.layout
	keys, values := len(l.Keys), len(l.Keys)+len(l.Order)
	e.putColumns(0, keys)
	e.measure(l.Grouped)
	e.putMark()
	e.putColumns(keys, values)
	e.measure(l.Ranked)
	e.putColumns(values, len(e.columns))
	if l.Grouped || l.Ranked {
		e.putMeasures()
	}
	return &e.records
}

// makeRoom starts n empty records.
func (e *Encoder) makeRoom(n int) {
	bounds, texts := reuse.Slice(e.records.Bounds, 2*n), false
	fixed := len(e.layout.Mark) + 5
	for c, v := range e.vectors {
		switch s := e.styles[c]; {
		case v.Type.InData():
			if fixed += s.textRoom(0); !texts {
				clear(bounds)
			}
			addLengths(bounds, v.Bounds[:len(bounds)], uint32(s.textRoom(1)-s.textRoom(0)))
			texts = true
		case v.Type.HasHigh():
			fixed += 2 * IntBytes
		default:
			fixed += IntBytes
		}
	}
	size := fixed * n
	if texts {
		size = SpaceOut(bounds, fixed)
	} else {
		// Without text every batch starts alike, and copying is quicker than counting.
		if len(e.even) < len(bounds) || n > 0 && int(e.even[2]) != fixed {
			e.even = make([]uint32, 2*len(bounds))
			SpaceOut(e.even, fixed)
		}
		copy(bounds, e.even)
	}
	e.records.Data, e.records.Bounds = reuse.Slice(e.records.Data, size+slack)[:size], bounds
}

func addLengths(bounds, texts []uint32, factor uint32) {
	for i := 1; i < len(bounds) && i < len(texts); i += 2 {
		bounds[i] += factor * (texts[i] - texts[i-1])
	}
}

// SpaceOut makes bounds those of empty records, and returns the room for all. Each
// gets a fixed room, and as many bytes more as its end said.
func SpaceOut(bounds []uint32, fixed int) (size int) {
	for i := 1; i < len(bounds); i += 2 {
		room := int(bounds[i])
		bounds[i-1], bounds[i] = uint32(size), uint32(size)
		size += fixed + room
	}
	return size
}

func (e *Encoder) putColumns(first, end int) {
	n := e.records.Len()
	for c := first; c < end; c++ {
		switch v, s := e.vectors[c], e.styles[c]; {
		case v.Type.InData() && s.sorts:
			e.putSortingTexts(v, s)
		case v.Type.InData():
			e.putTexts(v)
		case v.Type.Form == column.Nanos:
			e.putInts(v.Ints, v.Nulls, s)
			e.putInts(v.High, v.Nulls, s)
		case v.Type.HasHigh():
			e.putWide(v, s)
		case v.Type.Form == column.Uint64:
			s.flip ^= unsignedFlip(s)
			e.putInts(v.Ints, v.Nulls, s)
		case v.Type.InInts():
			e.putInts(v.Ints, v.Nulls, s)
		case v.Type.Kind == column.Float:
			e.putFloats(v.Floats[:n], v.Nulls, s)
		}
	}
}

// unsignedFlip is what makes unsigned numbers sort as signed ones, if they must.
func unsignedFlip(s style) int64 {
	if s.sorts {
		return math.MinInt64
	}
	return 0
}

func (e *Encoder) putInts(numbers []int64, nulls []bool, s style) {
	data, bounds := e.records.Data, e.records.Bounds
	if len(nulls) == 0 {
		PutInts(data, bounds, numbers, s.flip)
		return
	}
	for i, null := range nulls[:len(bounds)/2] {
		at := uint(bounds[2*i+1])
		room := (*[IntBytes]byte)(data[at : at+IntBytes])
		size := putInt(room, numbers[i]^s.flip)
		if null {
			room[0], size = s.null, 1
		}
		bounds[2*i+1] += size
	}
}

// putWide writes 128 bits as multiples of 2^64 and a signed rest, so that small
// numbers stay short.
func (e *Encoder) putWide(v *column.Vector, s style) {
	e.numbers = reuse.Slice(e.numbers, e.records.Len())
	for i := range e.numbers {
		e.numbers[i] = v.High[i] - v.Ints[i]>>63
	}
	e.putInts(e.numbers, v.Nulls, s)
	e.putInts(v.Ints, v.Nulls, s)
}

func (e *Encoder) putFloats(floats []float64, nulls []bool, s style) {
	e.numbers = reuse.Slice(e.numbers, len(floats))
	if s.key {
		FloatRanks(e.numbers, floats)
	} else {
		for i, f := range floats {
			e.numbers[i] = floatBits(f)
		}
	}
	e.putInts(e.numbers, nulls, s)
}

func (e *Encoder) putTexts(v *column.Vector) {
	data, bounds, nulls := e.records.Data, e.records.Bounds, v.Nulls
	texts, source := v.Bounds[:len(bounds)], v.Data[:cap(v.Data)]
	for i := 1; i < len(bounds); i += 2 {
		at, start, n := uint(bounds[i]), uint(texts[i-1]), texts[i]-texts[i-1]
		switch {
		case i/2 < len(nulls) && nulls[i/2]:
			data[at] = nullLast
			bounds[i]++
		case n <= slack && start+slack <= uint(len(source)):
			room := (*[1 + slack]byte)(data[at : at+1+slack])
			*(*[slack]byte)(room[1:]) = [slack]byte(source[start : start+slack])
			room[0] = byte(n)
			bounds[i] += 1 + n
		default:
			bounds[i] = putText(data, uint32(at), source[start:texts[i]])
		}
	}
}

func (e *Encoder) putSortingTexts(v *column.Vector, s style) {
	data, bounds := e.records.Data, e.records.Bounds
	for i := range len(bounds) / 2 {
		if end := &bounds[2*i+1]; v.IsNull(i) {
			data[*end] = s.null
			*end++
		} else {
			*end = putSorting(data, *end, v.Bytes(i), s.flip)
		}
	}
}

func (e *Encoder) putMark() {
	data, bounds := e.records.Data, e.records.Bounds
	for _, b := range e.layout.Mark {
		for i := 1; i < len(bounds); i += 2 {
			data[bounds[i]] = b
			bounds[i]++
		}
	}
}

// measure notes how long the records are so far, if that is wanted.
func (e *Encoder) measure(wanted bool) {
	if !wanted {
		return
	}
	bounds := e.records.Bounds
	e.measures = reuse.Slice(e.measures, len(bounds)/2)
	for i := range e.measures {
		e.measures[i] = bounds[2*i+1] - bounds[2*i]
	}
}

func (e *Encoder) putMeasures() {
	data, bounds := e.records.Data, e.records.Bounds
	for i, n := range e.measures {
		end := &bounds[2*i+1]
		if n >= longGroup {
			binary.LittleEndian.PutUint32(data[*end:], n)
			*end, n = *end+4, longGroup
		}
		data[*end] = byte(n)
		*end++
	}
}

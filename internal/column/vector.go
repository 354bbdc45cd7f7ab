package column

import "github.com/rddbatch/rddbatch/internal/reuse"

// BatchRows is about how many rows a batch should have: enough to pay for a call
// for each column, and few enough for its vectors to stay in the cache.
const BatchRows = 2048

// A Batch is some rows, as a vector for each column. It is valid only during the
// call that it is handed to, and only its maker may change it or its vectors.
type Batch struct {
	Len     int
	Columns []*Vector
}

// A Vector is the values of one column. Its [Kind] says which fields hold them.
// A null's place in them is filled with some harmless value: any number, or a
// range that is within bounds.
type Vector struct {
	Type *Type
	Len  int

	// Nulls is empty, or has Len entries. Empty means that no value is null.
	Nulls []bool

	Ints   []int64
	High   []int64 // of a wide decimal: the upper half of 128 bits, with Ints the lower
	Floats []float64

	// Bounds holds a start and an end for each value, in Data or in the children.
	// Values may lie in any order, overlap, and leave most of Data unused.
	Bounds   []uint32
	Data     []byte
	Children []*Vector

	// Dictionary, unless it is 0, says that Data holds distinct texts. Vectors with
	// the same number have the same Data, and texts that start alike end alike.
	Dictionary uint64
}

// DictionaryStep is the least distance between the starts of two texts of a dictionary.
const DictionaryStep = 4

// NewVector returns an empty vector.
func NewVector(t *Type) *Vector {
	v := &Vector{Type: t}
	for _, f := range t.Fields {
		v.Children = append(v.Children, NewVector(f.Type))
	}
	return v
}

// NewBatch returns an empty batch.
func NewBatch(schema Schema) *Batch { return &Batch{Columns: NewVector(StructOf(schema)).Children} }

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.Len = 0
	for _, v := range b.Columns {
		v.Reset()
	}
}

// Reset empties the vector and keeps its memory, which must be its own.
func (v *Vector) Reset() {
	v.Len, v.Nulls, v.Ints, v.High, v.Floats = 0, v.Nulls[:0], v.Ints[:0], v.High[:0], v.Floats[:0]
	v.Bounds, v.Data, v.Dictionary = v.Bounds[:0], v.Data[:0], 0
	for _, child := range v.Children {
		child.Reset()
	}
}

// Resize makes room for n values, of arbitrary contents and none of them null,
// for the caller to fill in. It leaves Data and the children alone.
func (v *Vector) Resize(n int) {
	v.Len, v.Nulls, v.Dictionary = n, v.Nulls[:0], 0
	switch t := v.Type; {
	case t.InInts():
		if v.Ints = reuse.Slice(v.Ints, n); t.HasHigh() {
			v.High = reuse.Slice(v.High, n)
		}
	case t.Kind == Float:
		v.Floats = reuse.Slice(v.Floats, n)
	case t.Kind != Struct && t.Kind != Null:
		v.Bounds = reuse.Slice(v.Bounds, 2*n)
	}
}

// IsNull reports whether value i is null.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) > 0 && v.Nulls[i] }

// SetNull makes value i null.
func (v *Vector) SetNull(i int) {
	if len(v.Nulls) == 0 {
		v.Nulls = append(v.Nulls, make([]bool, v.Len)...)
	}
	v.Nulls[i] = true
}

// Bytes returns value i of a String, Bytes or JSON.
func (v *Vector) Bytes(i int) []byte { return v.Data[v.Bounds[2*i]:v.Bounds[2*i+1]] }

// Range returns where value i of a List or a Map lies in the children.
func (v *Vector) Range(i int) (start, end int) { return int(v.Bounds[2*i]), int(v.Bounds[2*i+1]) }

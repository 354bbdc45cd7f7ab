package column

// Added counts one more value, not null, that the caller has put in the fields.
// For a Struct that is one in each child.
func (v *Vector) Added() {
	if v.Len++; len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, false)
	}
}

// AppendInt appends a value that is held in Ints alone.
func (v *Vector) AppendInt(n int64) {
	v.Ints = append(v.Ints, n)
	v.Added()
}

// AppendWide appends a value that is held in Ints and High.
func (v *Vector) AppendWide(high, low int64) {
	v.High = append(v.High, high)
	v.AppendInt(low)
}

// AppendFloat appends a Float.
func (v *Vector) AppendFloat(f float64) {
	v.Floats = append(v.Floats, f)
	v.Added()
}

// AppendBytes appends a copy of a String, Bytes or JSON.
func (v *Vector) AppendBytes(value []byte) { v.Extend(append(v.Data, value...)) }

// Extend takes v.Data with one more value appended to it.
func (v *Vector) Extend(data []byte) {
	v.AppendRange(len(v.Data), len(data))
	v.Data = data
}

// AppendRange appends a value that already lies in Data or in the children.
func (v *Vector) AppendRange(start, end int) {
	v.Bounds = append(v.Bounds, uint32(start), uint32(end))
	v.Added()
}

// AppendNull appends a null.
func (v *Vector) AppendNull() {
	switch t := v.Type; {
	case t.HasHigh():
		v.AppendWide(0, 0)
	case t.InInts():
		v.AppendInt(0)
	case t.Kind == Float:
		v.AppendFloat(0)
	case t.Kind == Struct || t.Kind == Null:
		for _, child := range v.Children {
			child.AppendNull()
		}
		v.Added()
	default:
		v.AppendRange(0, 0)
	}
	v.SetNull(v.Len - 1)
}

// AppendFrom appends a copy of value i of src, which has the same type.
func (v *Vector) AppendFrom(src *Vector, i int) {
	switch t := v.Type; {
	case src.IsNull(i):
		v.AppendNull()
	case t.HasHigh():
		v.AppendWide(src.High[i], src.Ints[i])
	case t.InInts():
		v.AppendInt(src.Ints[i])
	case t.Kind == Float:
		v.AppendFloat(src.Floats[i])
	case t.InData():
		v.AppendBytes(src.Bytes(i))
	case t.Kind == Struct:
		for c, child := range v.Children {
			child.AppendFrom(src.Children[c], i)
		}
		v.Added()
	default:
		first := v.Children[0].Len
		for at, end := src.Range(i); at < end; at++ {
			for c, child := range v.Children {
				child.AppendFrom(src.Children[c], at)
			}
		}
		v.AppendRange(first, v.Children[0].Len)
	}
}

// AppendAll appends a copy of every value of src, which has the same type.
func (v *Vector) AppendAll(src *Vector) {
	if t := v.Type; !t.InInts() && t.Kind != Float {
		for i := range src.Len {
			v.AppendFrom(src, i)
		}
		return
	}
	if len(src.Nulls) > 0 {
		v.Nulls = append(append(v.Nulls, make([]bool, v.Len-len(v.Nulls))...), src.Nulls...)
	} else if len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, make([]bool, src.Len)...)
	}
	if v.Type.Kind == Float {
		v.Floats = append(v.Floats, src.Floats...)
	} else if v.Ints = append(v.Ints, src.Ints...); v.Type.HasHigh() {
		v.High = append(v.High, src.High...)
	}
	v.Len += src.Len
}

package column

import "github.com/rddbatch/rddbatch/internal/reuse"

// A Repetition is a view of one value many times. Its zero value is ready to use.
type Repetition struct {
	selection Selection
	zeros     []uint32 // as many as the selection has been filled with
}

// Of returns n copies of src's first value, mostly those that it made before. So src
// must be the same in each call. The result is valid until the next one.
func (r *Repetition) Of(src *Vector, n int) *Vector {
	if v := &r.selection.vector; v.Type != nil && n <= len(r.zeros) && len(src.Nulls) == 0 && src.Type.Kind != Struct {
		v.Resize(n)
		return v
	}
	r.zeros = reuse.Slice(r.zeros, n)
	return r.selection.Of(src, r.zeros)
}

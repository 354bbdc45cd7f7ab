// Package stride steps through one field of Go values that lie side by side, so
// that a batch of them can be filled or read a column at a time.
package stride

import (
	"reflect"
	"unsafe"
)

// A Run is where some Go values lie: the first, and the step to the next. It knows
// neither their type nor their number, so its user must.
type Run struct {
	First unsafe.Pointer
	step  uintptr
}

// Of returns the run of a slice's elements.
func Of[T any](values []T) Run {
	if len(values) == 0 {
		values = make([]T, 1) // so that offsets stay inside an allocation
	}
	return Run{unsafe.Pointer(&values[0]), unsafe.Sizeof(values[0])}
}

// OfValue is [Of] for a slice that is known by reflection.
func OfValue(slice reflect.Value) Run { return Run{slice.UnsafePointer(), slice.Type().Elem().Size()} }

// Field returns the run of what lies at an offset within each value.
func (r Run) Field(offset uintptr) Run { return Run{unsafe.Add(r.First, offset), r.step} }

// From returns the run that starts at value i.
func (r Run) From(i int) Run { return r.Field(uintptr(i) * r.step) }

// At returns value i of a run of T.
func At[T any](r Run, i int) *T { return (*T)(unsafe.Add(r.First, uintptr(i)*r.step)) }

// Value returns value i of a run of type t, which can be set.
func (r Run) Value(t reflect.Type, i int) reflect.Value {
	return reflect.NewAt(t, r.From(i).First).Elem()
}

package typed

import (
	"fmt"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
)

// Project returns the file's type have without the struct fields that want does
// not ask for. A struct keeps at least one, which tells where it is null.
func Project(have, want *column.Type) *column.Type {
	if have.Kind != want.Kind || len(have.Fields) == 0 {
		return have
	}
	cut := &column.Type{Kind: have.Kind}
	wanted := make([]*column.Type, len(have.Fields))
	for w, f := range want.Fields {
		if h := fieldOf(have, want, w); h >= 0 {
			wanted[h] = f.Type
		}
	}
	for h, f := range have.Fields {
		if wanted[h] != nil {
			cut.Fields = append(cut.Fields, column.Field{Name: f.Name, Type: Project(f.Type, wanted[h])})
		}
	}
	if len(cut.Fields) == 0 {
		cut.Fields = have.Fields[:1]
	}
	return cut
}

// Places returns where in whole each field of its projection is.
func Places(whole, projected *column.Type) []int {
	places := make([]int, 0, len(projected.Fields))
	for at, f := range whole.Fields {
		if n := len(places); n < len(projected.Fields) && projected.Fields[n].Name == f.Name {
			places = append(places, at)
		}
	}
	return places
}

// fieldOf returns the field of have that supplies field w of want, or -1.
func fieldOf(have, want *column.Type, w int) int {
	if name := want.Fields[w].Name; have.Kind == column.Struct && (w >= len(have.Fields) || have.Fields[w].Name != name) {
		return have.Fields.Index(name)
	}
	return w
}

// A Conversion turns vectors of one type into another. Its result shares memory
// with src, and is valid until the next call. If some values do not fit the new
// type, faults has an entry for every value, and theirs say why.
type Conversion func(src *column.Vector) (dst *column.Vector, faults []error)

// Convert returns the conversion from one type to another, or an error if they
// clash. A date or a zoneless time is placed in zone, which is UTC if nil.
func Convert(have, want *column.Type, zone *time.Location) (Conversion, error) {
	if zone == nil {
		zone = time.UTC
	}
	switch {
	case have.Kind == column.Null:
		return allNull(want), nil
	case have.Kind == want.Kind && want.Kind >= column.List:
		return convertNested(have, want, zone)
	case heldAlike(have, want):
		dst := new(column.Vector)
		return func(src *column.Vector) (*column.Vector, []error) {
			*dst = *src
			dst.Type = want
			return dst, nil
		}, nil
	}
	if convert := scalarConversion(have, want, zone); convert != nil {
		return valueByValue(want, convert), nil
	}
	return nil, fmt.Errorf("the file has %s where %s is wanted", Describe(have), Describe(want))
}

var formNames = [...]string{
	column.Int8: "int8", column.Int16: "int16", column.Int32: "int32", column.Float32: "float32", column.UUID: "uuid",
	column.Uint8: "uint8", column.Uint16: "uint16", column.Uint32: "uint32", column.Uint64: "uint64",
	column.Millis: "timestamp in milliseconds", column.Nanos: "timestamp in nanoseconds",
}

// Describe tells apart the types that a job file spells alike.
func Describe(t *column.Type) string {
	switch {
	case t.IsTimeOfDay():
		return "time of day"
	case t.Form != column.Plain:
		return formNames[t.Form]
	}
	return t.String()
}

// heldAlike reports whether every value of have is, bit for bit, that of want.
func heldAlike(have, want *column.Type) bool {
	switch {
	case have.Equal(want):
		return true
	case have.InData() && want.InData():
		return want.Kind != column.JSON && want.Form == column.Plain
	case have.Kind != want.Kind:
		return false
	case have.Kind == column.Decimal:
		return have.Scale == want.Scale && have.Precision <= want.Precision && have.HasHigh() == want.HasHigh()
	}
	return want.Form == column.Plain && have.Form != column.Uint64 && !have.HasHigh() && have.Zoneless == want.Zoneless
}

func allNull(want *column.Type) Conversion {
	dst := column.NewVector(want)
	return func(src *column.Vector) (*column.Vector, []error) {
		if dst.Len > src.Len {
			dst.Reset()
		}
		for dst.Len < src.Len {
			dst.AppendNull()
		}
		return dst, nil
	}
}

func valueByValue(want *column.Type, convert valueConversion) Conversion {
	dst := column.NewVector(want)
	return func(src *column.Vector) (_ *column.Vector, faults []error) {
		dst.Resize(src.Len)
		dst.Nulls = append(dst.Nulls, src.Nulls...)
		clear(dst.Bounds)
		for i := range src.Len {
			if src.IsNull(i) {
				continue
			}
			if err := convert(dst, src, i); err != nil {
				faults = noteFault(faults, src.Len, i, err)
			}
		}
		return dst, faults
	}
}

func noteFault(faults []error, n, i int, err error) []error {
	if faults == nil {
		faults = make([]error, n)
	}
	if faults[i] == nil {
		faults[i] = err
	}
	return faults
}

func convertNested(have, want *column.Type, zone *time.Location) (Conversion, error) {
	sources, parts := make([]int, len(want.Fields)), make([]Conversion, len(want.Fields))
	for w, f := range want.Fields {
		if sources[w] = fieldOf(have, want, w); sources[w] < 0 {
			parts[w] = allNull(f.Type)
			continue
		}
		var err error
		if parts[w], err = Convert(have.Fields[sources[w]].Type, f.Type, zone); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	dst := &column.Vector{Type: want, Children: make([]*column.Vector, len(parts))}
	return func(src *column.Vector) (_ *column.Vector, faults []error) {
		dst.Len, dst.Nulls, dst.Bounds = src.Len, src.Nulls, src.Bounds
		for w, convert := range parts {
			child, inner := src, []error(nil)
			if sources[w] >= 0 {
				child = src.Children[sources[w]]
			}
			if dst.Children[w], inner = convert(child); inner != nil {
				faults = liftFaults(faults, src, want.Fields[w].Name, inner)
			}
		}
		return dst, faults
	}, nil
}

// liftFaults blames the values of v that hold a faulty value of the named child.
func liftFaults(faults []error, v *column.Vector, name string, inner []error) []error {
	for i := range v.Len {
		start, end := i, i+1
		if v.Type.Kind != column.Struct {
			start, end = v.Range(i)
		}
		if at := slices.IndexFunc(inner[start:end], func(err error) bool { return err != nil }); at >= 0 {
			faults = noteFault(faults, v.Len, i, fmt.Errorf("%s: %w", name, inner[start+at]))
		}
	}
	return faults
}

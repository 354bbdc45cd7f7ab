package structs

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/stride"
)

// A part is a Go type that can be a column.
type part struct {
	goType    reflect.Type
	sliceType reflect.Type // of goType
	typ       *column.Type
	children  []field // one for each of typ.Fields
	target    *part   // of a pointer
	scalar
}

// A field is a child of a part. Only a struct's has more than its part.
type field struct {
	*part
	goName string
	offset uintptr
	tagged bool
}

// A scalar moves runs of values, none of them null, between Go and a vector.
type scalar struct {
	decode func(d *decoder, v *column.Vector, from, to int, at stride.Run) error
	encode func(v *column.Vector, n int, at stride.Run) error
}

// derive examines t, which lies within the types outer.
func derive(t reflect.Type, outer []reflect.Type) (*part, error) {
	if slices.Contains(outer, t) {
		return nil, fmt.Errorf("%v contains itself", t)
	}
	p := &part{goType: t, sliceType: reflect.SliceOf(t)}
	if p.typ, p.scalar = scalarOf(t); p.typ != nil {
		return p, nil
	}
	outer = append(outer, t)
	if t.Kind() == reflect.Struct {
		p.typ = column.StructOf(nil)
		err := p.addFields(t, 0, outer)
		if err == nil && len(p.children) == 0 {
			err = fmt.Errorf("%v has no fields", t)
		}
		return p, err
	}
	if t.Kind() != reflect.Pointer && t.Kind() != reflect.Slice && t.Kind() != reflect.Map {
		return nil, fmt.Errorf(`no column holds %v; tag the field rdd:"-" to leave it out`, t)
	}
	element, err := derive(t.Elem(), outer)
	switch {
	case err != nil:
	case t.Kind() == reflect.Pointer:
		p.typ, p.target, p.children = element.typ, element, element.children
	case t.Kind() == reflect.Slice:
		p.typ, p.children = column.ListOf(element.typ), []field{{part: element}}
	default:
		key := &part{goType: t.Key(), sliceType: reflect.SliceOf(t.Key())}
		if key.typ, key.scalar = scalarOf(t.Key()); key.typ == nil || key.typ.Kind != column.String && key.typ.Kind != column.Int {
			return nil, fmt.Errorf("the keys of %v are not strings or integers", t)
		}
		p.typ, p.children = column.MapOf(key.typ, element.typ), []field{{part: key}, {part: element}}
	}
	return p, err
}

func (p *part) addFields(t reflect.Type, offset uintptr, outer []reflect.Type) error {
	for f := range t.Fields() {
		if err := p.addField(f, offset+f.Offset, outer); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

func (p *part) addField(f reflect.StructField, offset uintptr, outer []reflect.Type) error {
	name := f.Tag.Get("rdd")
	tagged := name != ""
	switch {
	case name == "-" || f.Name == "_":
		return nil
	case f.Anonymous && !tagged && f.Type.Kind() == reflect.Struct && !isTime(f.Type):
		return p.addFields(f.Type, offset, outer)
	case !f.IsExported():
		return errors.New(`it is not exported; tag it rdd:"-" to leave it out`)
	case !tagged:
		name = f.Name
	}
	for i, other := range p.children {
		if taken := p.typ.Fields[i].Name; taken == name || (!tagged || !other.tagged) && folded(taken) == folded(name) {
			return fmt.Errorf("it would be the same column as %s", other.goName)
		}
	}
	child, err := derive(f.Type, outer)
	if err != nil {
		return err
	}
	p.children = append(p.children, field{child, f.Name, offset, tagged})
	p.typ.Fields = append(p.typ.Fields, column.Field{Name: name, Type: child.typ})
	return nil
}

func isTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// scalarOf returns a nil type if t is not a scalar.
func scalarOf(t reflect.Type) (*column.Type, scalar) {
	switch {
	case isTime(t):
		return column.Of(column.Timestamp), scalar{decodeTimes, encodeTimes}
	case t == reflect.TypeFor[json.RawMessage]():
		return column.Of(column.JSON), scalar{decodeBytes, encodeJSON}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return column.Of(column.Bytes), scalar{decodeBytes, encodeBytes}
	}
	switch t.Kind() {
	case reflect.Bool:
		return column.Of(column.Bool), scalar{decodeInts[uint8], encodeInts[uint8]}
	case reflect.String:
		return column.Of(column.String), scalar{decodeStrings, encodeStrings}
	case reflect.Float32:
		return &column.Type{Kind: column.Float, Form: column.Float32}, scalar{decodeFloats[float32], encodeFloats[float32]}
	case reflect.Float64:
		return column.Of(column.Float), scalar{decodeFloats[float64], encodeFloats[float64]}
	case reflect.Int:
		return integerOf[int](column.Plain)
	case reflect.Int8:
		return integerOf[int8](column.Int8)
	case reflect.Int16:
		return integerOf[int16](column.Int16)
	case reflect.Int32:
		return integerOf[int32](column.Int32)
	case reflect.Int64:
		return integerOf[int64](column.Plain)
	case reflect.Uint:
		return integerOf[uint](column.Uint64)
	case reflect.Uint8:
		return integerOf[uint8](column.Uint8)
	case reflect.Uint16:
		return integerOf[uint16](column.Uint16)
	case reflect.Uint32:
		return integerOf[uint32](column.Uint32)
	case reflect.Uint64:
		return integerOf[uint64](column.Uint64)
	}
	return nil, scalar{}
}

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

func integerOf[T integer](form column.Form) (*column.Type, scalar) {
	return &column.Type{Kind: column.Int, Form: form}, scalar{decodeInts[T], encodeInts[T]}
}

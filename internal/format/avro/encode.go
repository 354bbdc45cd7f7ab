package avro

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// The JSON of a schema, with its keys in the usual order.
type (
	typeJSON struct {
		Type        string       `json:"type"`
		Name        string       `json:"name,omitempty"`
		LogicalType string       `json:"logicalType,omitempty"`
		Precision   int          `json:"precision,omitempty"`
		Scale       *int         `json:"scale,omitempty"`
		Items       any          `json:"items,omitempty"`
		Values      any          `json:"values,omitempty"`
		Fields      *[]fieldJSON `json:"fields,omitempty"`
	}
	fieldJSON struct {
		Name    string `json:"name"`
		Type    any    `json:"type"`
		Default any    `json:"default"`
	}
)

// A describer makes the schema of a new file, in which every value may be null.
type describer struct{ records int }

func (d *describer) nullable(t *column.Type) (any, error) {
	schema, err := d.describe(t)
	if t.Kind == column.Null {
		return schema, err
	}
	return []any{"null", schema}, err
}

func (d *describer) describe(t *column.Type) (any, error) {
	switch {
	case t.Kind == column.Struct:
		return d.record(t.Fields)
	case t.Kind == column.List:
		items, err := d.nullable(t.Fields[0].Type)
		return typeJSON{Type: "array", Items: items}, err
	case t.Kind == column.Map && hasTextKeys(t):
		values, err := d.nullable(t.Fields[1].Type)
		return typeJSON{Type: "map", Values: values}, err
	case t.Kind == column.Map:
		items, err := d.record(t.Fields)
		return typeJSON{Type: "array", Items: items}, err
	case t.Form == column.Uint64:
		return d.describe(column.DecimalOf(20, 0))
	case t.Kind == column.Decimal:
		return typeJSON{Type: "bytes", LogicalType: "decimal", Precision: t.Precision, Scale: &t.Scale}, nil
	}
	t = nearest(t)
	for _, s := range scalars {
		if s.typ.Equal(t) && s.logical == "" {
			return s.name, nil
		} else if s.typ.Equal(t) {
			return typeJSON{Type: s.name, LogicalType: s.logical}, nil
		}
	}
	return nil, typed.Refusef("Avro cannot hold %s", t)
}

func hasTextKeys(t *column.Type) bool { return t.Fields[0].Type.Kind == column.String }

// nearest returns the narrowest of Avro's types that holds every value of t.
func nearest(t *column.Type) *column.Type {
	switch t.Form {
	case column.Int8, column.Int16, column.Uint8, column.Uint16:
		return &column.Type{Kind: column.Int, Form: column.Int32}
	case column.Uint32, column.NanosOfDay:
		return column.Of(column.Int)
	}
	return t
}

func (d *describer) record(schema column.Schema) (any, error) {
	name, fields := "Row", []fieldJSON{}
	if d.records++; d.records > 1 {
		name += strconv.Itoa(d.records)
	}
	for _, f := range schema {
		if !isName(f.Name) {
			return nil, typed.Refusef("%q is not an Avro name, which has letters, digits and _ and starts with no digit; rename it", f.Name)
		}
		described, err := d.nullable(f.Type)
		if err != nil {
			return nil, err
		}
		fields = append(fields, fieldJSON{Name: f.Name, Type: described})
	}
	return typeJSON{Type: "record", Name: name, Fields: &fields}, typed.CheckNames(schema)
}

func isName(name string) bool {
	for i, c := range name {
		if letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'; !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}

// appendFields appends value i of each vector, as a describer has their types.
func appendFields(dst []byte, schema column.Schema, vectors []*column.Vector, i int) (_ []byte, err error) {
	for c, v := range vectors {
		if schema[c].Type.Kind == column.Null {
			continue // it is no union, and takes no bytes
		}
		if dst, err = appendNullable(dst, v, i); err != nil {
			return nil, fmt.Errorf("%s: %w", schema[c].Name, err)
		}
	}
	return dst, nil
}

func appendNullable(dst []byte, v *column.Vector, i int) ([]byte, error) {
	const firstBranch, secondBranch = 0, 2 // as varints
	t := v.Type
	if v.IsNull(i) || t.Kind == column.Null {
		return append(dst, firstBranch), nil
	}
	switch dst = append(dst, secondBranch); t.Kind {
	case column.Bool:
		return append(dst, byte(v.Ints[i])), nil
	case column.Float:
		if t.Form == column.Float32 {
			return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[i]))), nil
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[i])), nil
	case column.String, column.JSON:
		return appendCounted(dst, v.Bytes(i)), typed.CheckText(v.Bytes(i))
	case column.Bytes:
		return appendCounted(dst, v.Bytes(i)), nil
	case column.Struct:
		return appendFields(dst, t.Fields, v.Children, i)
	case column.List, column.Map:
		return appendItems(dst, v, i)
	}
	return appendInts(dst, v, i)
}

func appendInts(dst []byte, v *column.Vector, i int) (_ []byte, err error) {
	n := v.Ints[i]
	switch t := v.Type; {
	case t.Kind == column.Decimal || t.Form == column.Uint64:
		var digits [16]byte
		return appendCounted(dst, typed.AppendDecimal(digits[:0], typed.Digits(v, i), 0)), nil
	case t.Form == column.Millis:
		n = typed.MicrosToMillis(n)
	case t.Form == column.Nanos:
		n, err = typed.JoinNanos(n, v.High[i])
	}
	return binary.AppendVarint(dst, n), err
}

func appendCounted(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}

func appendItems(dst []byte, v *column.Vector, i int) (_ []byte, err error) {
	at, end := v.Range(i)
	if at < end {
		dst = binary.AppendVarint(dst, int64(end-at))
	}
	for ; at < end && err == nil; at++ {
		fields, children := v.Type.Fields, v.Children
		if keys := children[0]; v.Type.Kind == column.Map && hasTextKeys(v.Type) {
			if keys.IsNull(at) {
				return nil, typed.Refusef("a map key is null")
			}
			if err := typed.CheckText(keys.Bytes(at)); err != nil {
				return nil, err
			}
			dst, fields, children = appendCounted(dst, keys.Bytes(at)), fields[1:], children[1:]
		}
		dst, err = appendFields(dst, fields, children, at)
	}
	return append(dst, 0), err
}

// Package column holds rows as typed vectors, a batch at a time.
//
// Every value is one of a few plain shapes: a 64-bit integer, a float, a range
// of a byte buffer, or a range of child vectors. So code that moves values has
// few cases, and text can stay in the buffer that it was read into.
package column

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a type without its parameters.
type Kind uint8

// The kinds, and the fields of a [Vector] that hold them.
const (
	Null      Kind = iota // the type of a bare null: no field but Nulls
	Bool                  // Ints: 0 or 1
	Int                   // Ints
	Float                 // Floats
	Decimal               // Ints: the digits without the point; see Vector.High
	Date                  // Ints: days from 1970-01-01
	Timestamp             // Ints: microseconds from 1970-01-01T00:00Z
	String                // Data and Bounds
	Bytes                 // Data and Bounds
	JSON                  // Data and Bounds: the text of one JSON value
	List                  // Bounds, into the one child
	Map                   // Bounds, into the children key and value
	Struct                // a child for each field, each as long as the vector
)

// A Form is how a Parquet or Avro file had a value, where that is narrower or
// finer than its kind. A column that a job only carries keeps its form. One that
// it computes on is first brought to the plain form.
type Form uint8

// The forms. Unless a comment says otherwise, the value is held as in the plain form.
const (
	Plain Form = iota
	Int8
	Int16
	Int32
	Uint8
	Uint16
	Uint32
	Uint64 // an Int whose bits are read as unsigned
	Float32
	Millis     // a Timestamp, or a time of day, that the file had in milliseconds
	Nanos      // a Timestamp in microseconds, with the nanoseconds beyond them in Vector.High
	TimeOfDay  // an Int: microseconds from midnight
	NanosOfDay // an Int: nanoseconds from midnight
	UUID       // a String, spelled 8-4-4-4-12
)

// A Type is the type of a column. It is plain data, and does not change.
type Type struct {
	Kind Kind
	Form Form

	// Precision and Scale are a Decimal's digits in all, up to 38, and after the point.
	Precision, Scale int

	// Zoneless marks a Timestamp that is a reading of a wall clock, held as if
	// that clock were in UTC.
	Zoneless bool

	// Undeclared marks a String or JSON that was read from text and given no
	// type. It can be carried and compared for equality, but not ordered.
	Undeclared bool

	// Fields are a Struct's fields, a List's element, or a Map's key and value.
	Fields Schema
}

// A Field is a named column, or a part of a nested one.
type Field struct {
	Name string
	Type *Type
}

// A Schema lists the columns of a batch.
type Schema []Field

// Index returns the place of the field with the given name, or -1. An exact
// match beats one in another letter case.
func (s Schema) Index(name string) int {
	if i := slices.IndexFunc(s, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Of returns the type of a kind that has no parameters.
func Of(kind Kind) *Type { return &Type{Kind: kind} }

// DecimalOf returns the type decimal(precision,scale).
func DecimalOf(precision, scale int) *Type {
	return &Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ListOf returns the type list<element>.
func ListOf(element *Type) *Type { return &Type{Kind: List, Fields: Schema{{"element", element}}} }

// MapOf returns the type map<key,value>.
func MapOf(key, value *Type) *Type {
	return &Type{Kind: Map, Fields: Schema{{"key", key}, {"value", value}}}
}

// StructOf returns the type struct<fields>.
func StructOf(fields Schema) *Type { return &Type{Kind: Struct, Fields: fields} }

// NarrowDigits is the greatest precision of a decimal that needs no High.
const NarrowDigits = 18

// HasHigh reports whether vectors of the type use High.
func (t *Type) HasHigh() bool {
	return t.Kind == Decimal && t.Precision > NarrowDigits || t.Form == Nanos
}

// InInts reports whether vectors of the type use Ints.
func (t *Type) InInts() bool {
	return t.Kind == Bool || t.Kind == Int || t.Kind == Decimal || t.Kind == Date || t.Kind == Timestamp
}

// OrdersAsInts reports whether values of the type compare as their Ints do.
func (t *Type) OrdersAsInts() bool { return t.InInts() && !t.HasHigh() && t.Form != Uint64 }

// InData reports whether vectors of the type use Data.
func (t *Type) InData() bool { return t.Kind == String || t.Kind == Bytes || t.Kind == JSON }

// IsTimeOfDay reports whether the type is an Int that counts from midnight.
func (t *Type) IsTimeOfDay() bool { return t.Kind == Int && t.Form >= Millis }

// Equal reports whether two types hold their values alike and mean the same by them.
func (t *Type) Equal(other *Type) bool {
	return t.Kind == other.Kind && t.Form == other.Form && t.Precision == other.Precision && t.Scale == other.Scale &&
		t.Zoneless == other.Zoneless &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

var kindNames = [...]string{"null", "bool", "int", "float", "decimal", "date", "timestamp", "string", "bytes", "json", "list", "map", "struct"}

func (k Kind) String() string { return kindNames[k] }

// String spells the type as a job file does.
func (t *Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	if t.Kind < List {
		return t.Kind.String()
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		if parts[i] = f.Type.String(); t.Kind == Struct {
			parts[i] = f.Name + " " + parts[i]
		}
	}
	return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ", "))
}

package parquet

import (
	"math"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

var (
	millis = format.TimeUnit{Value: &format.MilliSeconds{}}
	micros = format.TimeUnit{Value: &format.MicroSeconds{}}
	nanos  = format.TimeUnit{Value: &format.NanoSeconds{}}
)

const noConverted deprecated.ConvertedType = -1

// A spelling is how Parquet says a type. Converted types are the older
// annotations, which files carry beside logical types or in their place.
type spelling struct {
	kind      column.Kind
	form      column.Form
	physical  format.Type
	logical   format.LogicalTypeValue
	converted deprecated.ConvertedType
}

// spellings has every scalar but decimals. The first for a type is the one written.
var spellings = []spelling{
	{column.Bool, column.Plain, format.Boolean, nil, noConverted},
	{column.Int, column.Plain, format.Int64, nil, noConverted},
	{column.Int, column.Int32, format.Int32, nil, noConverted},
	{column.Float, column.Plain, format.Double, nil, noConverted},
	{column.Float, column.Float32, format.Float, nil, noConverted},
	{column.Bytes, column.Plain, format.ByteArray, nil, noConverted},
	{column.Bytes, column.Plain, format.FixedLenByteArray, nil, noConverted},
	{column.String, column.Plain, format.ByteArray, &format.StringType{}, deprecated.UTF8},
	{column.String, column.Plain, format.ByteArray, &format.EnumType{}, deprecated.Enum},
	{column.String, column.UUID, format.FixedLenByteArray, &format.UUIDType{}, noConverted},
	{column.JSON, column.Plain, format.ByteArray, &format.JsonType{}, deprecated.Json},
	{column.Date, column.Plain, format.Int32, &format.DateType{}, deprecated.Date},
	{column.Timestamp, column.Plain, format.Int64, &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}, deprecated.TimestampMicros},
	{column.Timestamp, column.Millis, format.Int64, &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}, deprecated.TimestampMillis},
	{column.Timestamp, column.Nanos, format.Int64, &format.TimestampType{IsAdjustedToUTC: true, Unit: nanos}, noConverted},
	{column.Timestamp, column.Plain, format.Int96, nil, noConverted},
	{column.Int, column.Millis, format.Int32, &format.TimeType{Unit: millis}, deprecated.TimeMillis},
	{column.Int, column.TimeOfDay, format.Int64, &format.TimeType{Unit: micros}, deprecated.TimeMicros},
	{column.Int, column.NanosOfDay, format.Int64, &format.TimeType{Unit: nanos}, noConverted},
	{column.Int, column.Int8, format.Int32, &format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8},
	{column.Int, column.Int16, format.Int32, &format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16},
	{column.Int, column.Uint8, format.Int32, &format.IntType{BitWidth: 8}, deprecated.Uint8},
	{column.Int, column.Uint16, format.Int32, &format.IntType{BitWidth: 16}, deprecated.Uint16},
	{column.Int, column.Uint32, format.Int32, &format.IntType{BitWidth: 32}, deprecated.Uint32},
	{column.Int, column.Uint64, format.Int64, &format.IntType{BitWidth: 64}, deprecated.Uint64},
	{column.Float, column.Float32, format.FixedLenByteArray, &format.Float16Type{}, noConverted},
	{column.Null, column.Plain, format.Int32, &format.NullType{}, noConverted},
}

// logicalType returns what an element's annotations amount to, or nil.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.ConvertedType.V == deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	}
	for _, s := range spellings {
		if s.converted == e.ConvertedType.V {
			return s.logical
		}
	}
	return nil
}

// leafType returns the type of a leaf. An annotation that is unknown, or does
// not suit the physical type, is left aside.
func leafType(n *node, logical format.LogicalTypeValue) *column.Type {
	if d, ok := logical.(*format.DecimalType); ok && holdsDecimal(n.physical, d) {
		return column.DecimalOf(int(d.Precision), int(d.Scale))
	}
	for _, s := range spellings {
		if s.physical == n.physical && sameAnnotation(s.logical, logical, n.width) {
			stamp, _ := logical.(*format.TimestampType)
			return &column.Type{Kind: s.kind, Form: s.form, Zoneless: stamp != nil && !stamp.IsAdjustedToUTC}
		}
	}
	return leafType(n, nil)
}

func holdsDecimal(physical format.Type, d *format.DecimalType) bool {
	digits := map[format.Type]int32{format.Int32: 18, format.Int64: 18, format.ByteArray: 38, format.FixedLenByteArray: 38}
	return 0 < d.Precision && d.Precision <= digits[physical] && 0 <= d.Scale && d.Scale <= d.Precision
}

func sameAnnotation(a, b format.LogicalTypeValue, width int) bool {
	if a == nil || b == nil || a.FieldID() != b.FieldID() {
		return a == nil && b == nil
	}
	switch a := a.(type) {
	case *format.TimestampType:
		return duration(a.Unit) == duration(b.(*format.TimestampType).Unit)
	case *format.TimeType:
		return duration(a.Unit) == duration(b.(*format.TimeType).Unit)
	case *format.IntType:
		return *a == *b.(*format.IntType)
	case *format.UUIDType:
		return width == 16
	case *format.Float16Type:
		return width == 2
	}
	return true
}

func duration(unit format.TimeUnit) time.Duration {
	if unit.Value == nil {
		return 0
	}
	return unit.Value.Duration()
}

// describe returns the schema of a new file.
func describe(schema column.Schema) ([]format.SchemaElement, error) {
	elements, err := appendElements(nil, "schema", column.StructOf(schema), format.Required)
	if err != nil {
		return nil, err
	}
	elements[0].RepetitionType.Reset()
	return elements, nil
}

func appendElements(dst []format.SchemaElement, name string, t *column.Type, repetition format.FieldRepetitionType) (_ []format.SchemaElement, err error) {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition)}
	fields := thrift.New(int32(len(t.Fields)))
	wrapper := format.SchemaElement{RepetitionType: thrift.New(format.Repeated), NumChildren: fields}
	switch t.Kind {
	case column.Struct:
		if len(t.Fields) == 0 {
			return nil, typed.Refusef("%s has no fields, which Parquet cannot hold", name)
		}
		e.NumChildren = fields
		dst = append(dst, e)
	case column.List:
		e.NumChildren, e.LogicalType.Value, e.ConvertedType = thrift.New[int32](1), &format.ListType{}, thrift.New(deprecated.List)
		wrapper.Name = "list"
		dst = append(dst, e, wrapper)
	case column.Map:
		e.NumChildren, e.LogicalType.Value, e.ConvertedType = thrift.New[int32](1), &format.MapType{}, thrift.New(deprecated.Map)
		wrapper.Name = "key_value"
		dst = append(dst, e, wrapper)
	case column.Decimal:
		return append(dst, annotateDecimal(e, t)), nil
	default:
		return append(dst, annotate(e, t)), nil
	}
	for i, f := range t.Fields {
		if repetition = format.Optional; t.Kind == column.Map && i == 0 {
			repetition = format.Required
		}
		if dst, err = appendElements(dst, f.Name, f.Type, repetition); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// annotateDecimal chooses fixed bytes, the one form that every Hive reads.
func annotateDecimal(e format.SchemaElement, t *column.Type) format.SchemaElement {
	precision, scale := int32(t.Precision), int32(t.Scale)
	e.Type = thrift.New(format.FixedLenByteArray)
	e.TypeLength = thrift.New(int32(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8)))
	e.LogicalType.Value, e.ConvertedType = &format.DecimalType{Scale: scale, Precision: precision}, thrift.New(deprecated.Decimal)
	e.Precision, e.Scale = thrift.New(precision), thrift.New(scale)
	return e
}

func annotate(e format.SchemaElement, t *column.Type) format.SchemaElement {
	for _, s := range spellings {
		if s.kind != t.Kind || s.form != t.Form {
			continue
		}
		e.Type, e.LogicalType.Value = thrift.New(s.physical), s.logical
		if s.converted != noConverted {
			e.ConvertedType = thrift.New(s.converted)
		}
		if t.Form == column.UUID {
			e.TypeLength = thrift.New[int32](16)
		}
		if t.Zoneless {
			e.LogicalType.Value = &format.TimestampType{Unit: s.logical.(*format.TimestampType).Unit}
		}
		break
	}
	return e
}

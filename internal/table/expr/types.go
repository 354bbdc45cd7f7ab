package expr

import (
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

var (
	nullType       = column.Of(column.Null)
	boolType       = column.Of(column.Bool)
	intType        = column.Of(column.Int)
	floatType      = column.Of(column.Float)
	dateType       = column.Of(column.Date)
	timestampType  = column.Of(column.Timestamp)
	stringType     = column.Of(column.String)
	jsonType       = column.Of(column.JSON)
	stringsType    = column.ListOf(stringType)
	undeclaredText = &column.Type{Kind: column.String, Undeclared: true}
)

// Plain returns t without its form, at any depth: the type that its values are computed on as.
func Plain(t *column.Type) *column.Type {
	if t == intervalType {
		return t
	}
	plain := *t
	plain.Form, plain.Zoneless, plain.Fields = column.Plain, false, slices.Clone(t.Fields)
	for i, f := range t.Fields {
		plain.Fields[i].Type = Plain(f.Type)
	}
	return &plain
}

func isNumber(t *column.Type) bool {
	return t.Kind == column.Int || t.Kind == column.Float || t.Kind == column.Decimal
}

func isTime(t *column.Type) bool { return t.Kind == column.Date || t.Kind == column.Timestamp }

func typeName(t *column.Type) string {
	if t == intervalType {
		return "interval"
	}
	return t.String()
}

// asDecimal returns the decimal type that holds every value of a bool, an int or a decimal.
func asDecimal(t *column.Type) *column.Type {
	switch {
	case t.Kind == column.Decimal:
		return t
	case t.Kind == column.Bool:
		return column.DecimalOf(1, 0)
	case t.Form == column.Uint64:
		return column.DecimalOf(20, 0)
	}
	return column.DecimalOf(19, 0)
}

// digitsOf is asDecimal, but as in DuckDB a small numeral counts as 10 digits.
func digitsOf(e *Expr) *column.Type {
	if e.Type.Kind == column.Int && e.numeral && math.Abs(float64(e.value.Ints[0])) <= math.MaxInt32 {
		return column.DecimalOf(10, 0)
	}
	return asDecimal(e.Type)
}

// widerDecimal holds both types' values with some digits to spare, as far as it can.
func widerDecimal(a, b *column.Type, spare int) *column.Type {
	scale := max(a.Scale, b.Scale)
	return column.DecimalOf(min(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale+spare, column.MaxDigits), scale)
}

// commonType returns the type that two plain types both become without a cast, or nil.
func commonType(a, b *column.Type) *column.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == column.Null || a == b:
		return b
	case a == intervalType || b == intervalType:
		return nil
	case a.Kind == column.Float && b.Kind == column.Decimal:
		return a
	case b.Kind == column.Decimal:
		return widerDecimal(asDecimal(a), b, 0)
	case a.Kind == b.Kind && len(a.Fields) > 0:
		return commonFields(a, b)
	case a.Kind == b.Kind && b.Undeclared:
		return a
	case a.Kind == b.Kind, isNumber(b), isTime(a) && isTime(b), a.Kind == column.String && b.Kind == column.JSON:
		return b
	}
	return nil
}

func commonFields(a, b *column.Type) *column.Type {
	if len(a.Fields) != len(b.Fields) {
		return nil
	}
	common := &column.Type{Kind: a.Kind, Fields: slices.Clone(a.Fields)}
	for i, f := range a.Fields {
		j := partner(b, f.Name, i)
		if j < 0 {
			return nil
		}
		if common.Fields[i].Type = commonType(f.Type, b.Fields[j].Type); common.Fields[i].Type == nil {
			return nil
		}
	}
	return common
}

// partner returns the field of t that goes with another type's field i, or -1.
func partner(t *column.Type, name string, i int) int {
	if t.Kind == column.Struct {
		return t.Fields.Index(name)
	}
	return i
}

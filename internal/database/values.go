package database

import (
	"database/sql/driver"
	"fmt"
	"strconv"

	"github.com/segmentio/asm/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

// The libraries for MySQL and SQLite give each value as an int64, a float or bytes.

// comesAsText reports whether values of a type have to be read from their spelling.
func comesAsText(t *column.Type) bool {
	return t.Kind != column.Int && t.Kind != column.Float && t.Kind != column.Bytes
}

// addRow takes a row of such values, and reports whether more are wanted.
func addRow[V any](b *batcher, row []V) bool {
	bytes := 0
	for i := range b.fields {
		f := &b.fields[i]
		before := len(f.fetched.Data)
		if err := appendValue(f.fetched, row[i]); err != nil {
			b.refuse(f, err)
		}
		bytes += max(len(f.fetched.Data)-before, 8)
	}
	return b.endRow(bytes)
}

func appendValue(v *column.Vector, value driver.Value) error {
	switch value := value.(type) {
	case nil:
		v.AppendNull()
	case int64:
		return appendInt(v, value)
	case float32:
		return appendFloat(v, float64(value), 32)
	case float64:
		return appendFloat(v, value, 64)
	case []byte:
		return appendBytes(v, value)
	default:
		return misfit(v, fmt.Sprint(value))
	}
	return nil
}

func misfit(v *column.Vector, value string) error {
	return fmt.Errorf("%q is not of type %s", spelling.Excerpt([]byte(value)), v.Type)
}

func appendInt(v *column.Vector, n int64) error {
	switch {
	case v.Type.Kind == column.Int:
		v.AppendInt(n)
	case v.Type.InData():
		v.Extend(strconv.AppendInt(v.Data, n, 10))
	default:
		return misfit(v, fmt.Sprint(n))
	}
	return nil
}

func appendFloat(v *column.Vector, f float64, bits int) error {
	switch {
	case v.Type.Kind == column.Float:
		v.AppendFloat(f)
	case v.Type.InData():
		v.Extend(strconv.AppendFloat(v.Data, f, 'f', -1, bits))
	default:
		return misfit(v, fmt.Sprint(f))
	}
	return nil
}

func appendBytes(v *column.Vector, data []byte) error {
	switch {
	case v.Type.Form == column.Uint64: // above what an int64 holds
		n, err := strconv.ParseUint(string(data), 10, 64)
		if err != nil {
			return misfit(v, string(data))
		}
		v.AppendInt(int64(n))
	case !v.Type.InData():
		return misfit(v, string(data))
	case v.Type.Kind != column.Bytes && !utf8.Valid(data):
		return fmt.Errorf("%q is not UTF-8, so it can be read only as bytes", spelling.Excerpt(data))
	default:
		v.AppendBytes(data)
	}
	return nil
}

// undeclaredText is the type of a number with no fixed scale or too many digits, and
// of SQLite's columns that have none. A job can carry it exactly, or declare a type.
func undeclaredText() *column.Type { return &column.Type{Kind: column.String, Undeclared: true} }

func decimalOrText(precision, scale int) *column.Type {
	if precision < 1 || precision > column.MaxDigits || scale < 0 || scale > precision {
		return undeclaredText()
	}
	return column.DecimalOf(precision, scale)
}

func inForm(kind column.Kind, form column.Form) *column.Type {
	return &column.Type{Kind: kind, Form: form}
}

func wallClock() *column.Type { return &column.Type{Kind: column.Timestamp, Zoneless: true} }

package jsonvalue

import (
	"bytes"
	"encoding/json"
	"math"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

// An Encoder spells values as JSON on one line. It is not safe for concurrent use.
type Encoder struct {
	// Printer spells numbers and times. Files should have its ISO set.
	Printer *spelling.Printer

	keys    map[*column.Type][][]byte
	scratch []byte
}

// NewEncoder returns an encoder that shows instants in a location. Nil means UTC.
func NewEncoder(location *time.Location) *Encoder {
	return &Encoder{Printer: spelling.NewPrinter(location), keys: map[*column.Type][][]byte{}}
}

// Append appends value i of v. A float that JSON has no number for is a string,
// as Spark writes it.
func (e *Encoder) Append(dst []byte, v *column.Vector, i int) []byte {
	if v.IsNull(i) {
		return append(dst, "null"...)
	}
	switch t := v.Type; t.Kind {
	case column.String:
		return AppendString(dst, v.Bytes(i))
	case column.Float:
		if f := v.Floats[i]; math.IsNaN(f) {
			return append(dst, `"NaN"`...)
		} else if math.IsInf(f, 1) {
			return append(dst, `"Infinity"`...)
		} else if math.IsInf(f, -1) {
			return append(dst, `"-Infinity"`...)
		}
	case column.Int, column.Date, column.Timestamp:
		if IsTime(t) {
			return append(e.Printer.Append(append(dst, '"'), v, i), '"')
		}
	case column.Bytes:
		return e.appendAsString(dst, v, i)
	case column.JSON:
		return appendOnOneLine(dst, v.Bytes(i))
	case column.Struct:
		return e.appendStruct(dst, v, i)
	case column.List, column.Map:
		return e.appendItems(dst, v, i)
	}
	return e.Printer.Append(dst, v, i)
}

// IsTime reports whether t is a date, a timestamp or a time of day, which are strings in JSON.
func IsTime(t *column.Type) bool {
	return t.Kind == column.Date || t.Kind == column.Timestamp || t.IsTimeOfDay()
}

// AppendText appends value i of v, which is not null, as a field of a text file
// holds it. Nested values are JSON, so that they can be read back.
func (e *Encoder) AppendText(dst []byte, v *column.Vector, i int) []byte {
	switch t := v.Type; {
	case t.Kind == column.JSON && t.Undeclared:
		return AppendText(dst, v.Bytes(i))
	case t.Kind > column.JSON:
		return e.Append(dst, v, i)
	}
	return e.Printer.Append(dst, v, i)
}

func (e *Encoder) appendAsString(dst []byte, v *column.Vector, i int) []byte {
	e.scratch = e.Printer.Append(e.scratch[:0], v, i)
	return AppendString(dst, e.scratch)
}

func appendOnOneLine(dst, value []byte) []byte {
	if len(value) > 0 && value[0] == '"' && value[len(value)-1] == '"' || bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		return append(dst, value...)
	}
	compact := bytes.NewBuffer(dst)
	if json.Compact(compact, value) != nil {
		return AppendString(dst, value)
	}
	return compact.Bytes()
}

func (e *Encoder) appendStruct(dst []byte, v *column.Vector, i int) []byte {
	keys, known := e.keys[v.Type]
	if !known {
		for c, f := range v.Type.Fields {
			keys = append(keys, append(AppendString([]byte(",")[:min(c, 1)], []byte(f.Name)), ':'))
		}
		e.keys[v.Type] = keys
	}
	dst = append(dst, '{')
	for c, child := range v.Children {
		dst = e.Append(append(dst, keys[c]...), child, i)
	}
	return append(dst, '}')
}

func (e *Encoder) appendItems(dst []byte, v *column.Vector, i int) []byte {
	brackets, isMap := "[]", v.Type.Kind == column.Map
	if isMap {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	start, end := v.Range(i)
	for at := start; at < end; at++ {
		if at > start {
			dst = append(dst, ',')
		}
		if isMap {
			dst = append(e.appendAsString(dst, v.Children[0], at), ':')
		}
		dst = e.Append(dst, v.Children[len(v.Children)-1], at)
	}
	return append(dst, brackets[1])
}

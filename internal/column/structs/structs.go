// Package structs turns Go structs into column batches, and back.
//
// A type is examined once, into a tree of parts (derive.go). Values then move a
// column at a time, by stepping through the structs' memory (decode.go, encode.go).
//
// A field's column is named by its `rdd:"name"` tag, or else by the field's name,
// which matches without regard to case and underscores. `rdd:"-"` leaves a field
// out, and an embedded struct gives its own fields. A nil pointer, slice or map is
// a null, and a null in any other field is its zero value.
package structs

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/stride"
)

// A Mapping says how the fields of T are columns. It is safe for concurrent use.
type Mapping[T any] struct{ root *part }

var derived sync.Map // reflect.Type to *part

// For returns the mapping of T, or an error that names a field that cannot be a column.
func For[T any]() (Mapping[T], error) {
	t := reflect.TypeFor[T]()
	if root, ok := derived.Load(t); ok {
		return Mapping[T]{root.(*part)}, nil
	}
	root, err := derive(t, nil)
	if err == nil && (root.typ.Kind != column.Struct || t.Kind() != reflect.Struct) {
		err = errors.New("it is not a struct of fields")
	}
	if err != nil {
		return Mapping[T]{}, fmt.Errorf("%v cannot be a row: %w", t, err)
	}
	derived.Store(t, root)
	return Mapping[T]{root}, nil
}

// Schema returns the columns that Encode gives. They are as narrow as the fields,
// and times are kept to the microsecond.
func (m Mapping[T]) Schema() column.Schema { return m.root.typ.Fields }

// Wanted returns the columns to ask of a file that has the given ones, for
// Decode: one for each field, under the file's name for it, if it has one. Their
// forms are plain unless the file's are not.
func (m Mapping[T]) Wanted(file column.Schema) column.Schema {
	return m.root.wanted(column.StructOf(file)).Fields
}

func (p *part) wanted(have *column.Type) *column.Type {
	switch kind := p.typ.Kind; {
	case kind >= column.List:
		return p.wantedNested(have)
	case kind == column.Int && have.Kind == kind, kind == column.String && have.Kind == column.Decimal:
		return have
	case kind == column.Timestamp && have.Form == column.Nanos:
		return &column.Type{Kind: kind, Form: column.Nanos}
	case p.typ.Form == column.Uint64:
		return column.DecimalOf(20, 0)
	}
	return column.Of(p.typ.Kind)
}

func (p *part) wantedNested(have *column.Type) *column.Type {
	want := &column.Type{Kind: p.typ.Kind, Fields: slices.Clone(p.typ.Fields)}
	for i, child := range p.children {
		field, at := &want.Fields[i], i
		if want.Kind == column.Struct {
			at = child.match(field.Name, have.Fields)
		}
		if have.Kind != want.Kind || at < 0 {
			field.Type = child.wanted(column.Of(column.Null))
		} else {
			field.Name, field.Type = have.Fields[at].Name, child.wanted(have.Fields[at].Type)
		}
	}
	return want
}

func (f *field) match(name string, columns column.Schema) int {
	if at := columns.Index(name); at >= 0 || f.tagged {
		return at
	}
	return slices.IndexFunc(columns, func(c column.Field) bool { return folded(c.Name) == folded(name) })
}

func folded(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// Decode returns the rows of a batch whose first columns are as Wanted or Schema
// gave them, in dst's memory if that is enough. All that the rows point to is new,
// and on the Go heap, where texts puts the strings. A row with a value that does not fit
// its field has a failure, in the order of the rows, and is incomplete.
func (m Mapping[T]) Decode(dst []T, batch *column.Batch, texts *stride.Texts) (rows []T, failures []spelling.Failure) {
	rows = reuse.Slice(dst, batch.Len)
	clear(rows)
	d := decoder{texts: texts}
	for c, f := range m.root.children {
		at := stride.Of(rows).Field(f.offset)
		if d.decode(f.part, batch.Columns[c], 0, batch.Len, at) == nil {
			continue
		}
		for row := range rows {
			if err := d.decode(f.part, batch.Columns[c], row, row+1, at.From(row)); err != nil {
				failures = append(failures, spelling.Failure{Row: row, Err: fmt.Errorf("field %s: %w", f.goName, err)})
			}
		}
	}
	slices.SortStableFunc(failures, func(a, b spelling.Failure) int { return cmp.Compare(a.Row, b.Row) })
	return rows, slices.CompactFunc(failures, func(a, b spelling.Failure) bool { return a.Row == b.Row })
}

// Encode fills a batch, which was made for Schema, with copies of rows.
func (m Mapping[T]) Encode(batch *column.Batch, rows []T) error {
	batch.Reset()
	batch.Len = len(rows)
	return encodeFields(m.root, batch.Columns, len(rows), stride.Of(rows))
}

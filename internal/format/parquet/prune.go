package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// mayMatch reports whether a row group's statistics allow a row within some
// bounds on a request's columns.
func (f *footer) mayMatch(group rowGroup, columns column.Schema, bounds []tabular.Bound) bool {
	for _, bound := range bounds {
		wanted := columns[bound.Column]
		leaf := f.leafNamed(wanted.Name)
		if leaf == nil {
			continue
		}
		stats := decodeStatistics(group.chunks[leaf.index].statistics)
		if stats.NullCount == group.rows && stats.MinValue == nil && stats.Min == nil {
			return false
		}
		extremes := f.extremes(leaf, &stats)
		extremes = convertInOrder(convertInOrder(extremes, wanted.Type), bound.Limits.Type)
		if extremes != nil && !overlap(extremes, bound.Limits) {
			return false
		}
	}
	return true
}

// leafNamed returns a top-level column, or nil if it is missing or nested.
func (f *footer) leafNamed(name string) *node {
	if at := f.root.typ.Fields.Index(name); at >= 0 && f.root.children[at].isLeaf() {
		return f.root.children[at]
	}
	return nil
}

// boundsOfTop returns a bound within which the statistics show enough rows for a top, if they do.
func (f *footer) boundsOfTop(columns column.Schema, top tabular.Top) []tabular.Bound {
	if top.Rows == 0 {
		return nil
	}
	wanted := columns[top.Column]
	leaf := f.leafNamed(wanted.Name)
	if leaf == nil || !leaf.typ.Equal(wanted.Type) || wanted.Type.Kind == column.Float {
		return nil // as a float's statistics leave out NaN
	}
	type part struct {
		extremes *column.Vector
		values   int64
	}
	var parts []part
	for _, group := range f.groups {
		stats := decodeStatistics(group.chunks[leaf.index].statistics)
		if extremes := f.extremes(leaf, &stats); extremes != nil && stats.countsNulls {
			parts = append(parts, part{extremes, group.rows - stats.NullCount})
		}
	}
	worst, direction := 1, 1
	if top.Descending {
		worst, direction = 0, -1
	}
	slices.SortFunc(parts, func(a, b part) int { return direction * column.Compare(a.extremes, worst, b.extremes, worst) })
	for _, p := range parts {
		if top.Rows -= p.values; top.Rows <= 0 {
			p.extremes.SetNull(1 - worst)
			return []tabular.Bound{{Column: top.Column, Limits: p.extremes}}
		}
	}
	return nil
}

// extremes returns a value at or below all of a chunk's and one at or above
// them, or nil if the statistics cannot be trusted for that.
func (f *footer) extremes(leaf *node, stats *statistics) *column.Vector {
	least, greatest := stats.MinValue, stats.MaxValue
	switch order := leaf.order(); {
	case order == unordered || leaf.typ.Form == column.UUID || leaf.physical == format.Boolean:
		return nil
	case order == asSigned || order == asFloats:
		if least == nil {
			least, greatest = stats.Min, stats.Max // the old fields, always compared as signed
		}
	case leaf.index >= len(f.ColumnOrders) || f.ColumnOrders[leaf.index].Value == nil:
		return nil
	case order == asDecimals && strings.HasPrefix(f.CreatedBy, "parquet-cpp version"):
		return nil // Arrow before 4.0 compared their bytes wrongly
	}
	var page []byte
	for _, value := range [][]byte{least, greatest} {
		if value == nil || leaf.width != 0 && len(value) != leaf.width {
			return nil
		}
		if leaf.width == 0 {
			page = binary.LittleEndian.AppendUint32(page, uint32(len(value)))
		}
		page = append(page, value...)
	}
	v := column.NewVector(leaf.typ)
	v.Resize(2)
	v.Data = slices.Grow(page, typed.Padding)
	if _, err := leaf.decodePlain(v, 0, 2, v.Data, 0); err != nil || slices.ContainsFunc(v.Floats, math.IsNaN) {
		return nil
	}
	if column.Compare(v, 0, v, 1) > 0 {
		return nil // they were taken in some other order
	}
	return v
}

// convertInOrder returns nil if v is, or if the conversion might fail or change
// the order of values, as moving between a clock and an instant can.
func convertInOrder(v *column.Vector, want *column.Type) *column.Vector {
	if v == nil || want.Kind == column.Timestamp && (v.Type.Kind != want.Kind || v.Type.Zoneless != want.Zoneless) {
		return nil
	}
	convert, err := typed.Convert(v.Type, want, nil)
	if err != nil {
		return nil
	}
	v, faults := convert(v)
	if faults != nil {
		return nil
	}
	return v
}

func overlap(extremes, limits *column.Vector) bool {
	const least, greatest = 0, 1
	unlimited := func(i int) bool {
		return limits.IsNull(i) || limits.Type.Kind == column.Float && math.IsNaN(limits.Floats[i])
	}
	if !unlimited(greatest) && column.Compare(extremes, least, limits, greatest) > 0 {
		return false
	}
	// Statistics leave out NaN, which is above every number.
	if limits.Type.Kind == column.Float && unlimited(greatest) {
		return true
	}
	return unlimited(least) || column.Compare(extremes, greatest, limits, least) >= 0
}

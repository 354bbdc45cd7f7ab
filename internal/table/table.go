// Package table holds the relational operators that need a shuffle, on column
// batches. They name columns by index: expressions are computed before and after.
//
// Each operator encodes rows with package rowcode, has package shuffle bring
// keys together, and scans the result a batch at a time. So all of them spill,
// and one key may hold most of the rows.
//
// A table has an order: its partitions in turn. Ties break by it, and each
// operator says what order it leaves. "Hash order" is an order of keys that
// looks random, but depends on their values alone. No order depends on the
// cores, the memory or the split size.
package table

import (
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/simd"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
)

// A Table is rows with a schema. A batch is valid only during the call that it
// is handed to.
type Table struct {
	Schema column.Schema
	Rows   *rdd.Dataset[*column.Batch]
}

// An Order is one column to order by. Nulls come last in either direction, and
// NaN is the greatest float.
type Order = rowcode.Order

// Union returns the rows of each table in turn. Their columns must have the
// same types, in the same places.
func Union(first Table, rest ...Table) Table {
	others := make([]*rdd.Dataset[*column.Batch], len(rest))
	for i, t := range rest {
		others[i] = t.Rows
	}
	return Table{first.Schema, rdd.Union(first.Rows, others...)}
}

// Project returns the given columns, in the same order of rows.
func Project(t Table, columns []int) Table {
	return t.transform(pick(t.Schema, columns), func() step {
		var out column.Batch
		return func(b *column.Batch, yield func(*column.Batch) bool) bool {
			out.Len, out.Columns = b.Len, appendPicked(out.Columns[:0], b.Columns, columns)
			return yield(&out)
		}
	})
}

// A step turns one batch into others, and reports whether yield wants more.
type step func(b *column.Batch, yield func(*column.Batch) bool) bool

// transform returns what a step, made anew for each partition, makes of the rows.
func (t Table) transform(schema column.Schema, newStep func() step) Table {
	return Table{schema, rdd.MapPartitions(t.Rows, func(_ *rdd.Task, batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
		step := newStep()
		for b := range batches {
			if !step(b, yield) {
				break
			}
		}
		return nil
	})}
}

func pick[S ~[]E, E any](from S, places []int) S { return appendPicked(nil, from, places) }

func appendPicked[S ~[]E, E any](dst, from S, places []int) S {
	for _, place := range places {
		dst = append(dst, from[place])
	}
	return dst
}

// span returns the numbers from start up to end.
func span[T ~int | int64 | uint32](dst []T, start, end int) []T {
	for i := start; i < end; i++ {
		dst = append(dst, T(i))
	}
	return dst
}

// allBut returns the places of a schema's columns, without the given ones.
func allBut(schema column.Schema, without []int) []int {
	return slices.DeleteFunc(span[int](nil, 0, len(schema)), func(c int) bool { return slices.Contains(without, c) })
}

// fill makes v hold n times the same number.
func fill(v *column.Vector, n int, value int64) *column.Vector {
	v.Resize(n)
	for i := range v.Ints {
		v.Ints[i] = value
	}
	return v
}

// portionBytes is about the most text that is encoded at once. A batch may stand
// for far more than it holds, as its values may overlap.
const portionBytes = 512 << 10

// Portions cuts batches that are too large to encode at once, and drops empty ones.
func Portions(batches iter.Seq[*column.Batch]) iter.Seq[*column.Batch] {
	return func(yield func(*column.Batch) bool) {
		var selection column.BatchSelection
		var rows []uint32
		for b := range batches {
			for start, end := 0, 0; start < b.Len; start = end {
				end = min(b.Len, start+2*column.BatchRows)
				for end-start > 1 && weigh(b.Columns, start, end) > portionBytes {
					end = (start + end) / 2
				}
				portion := b
				if end-start < b.Len {
					rows = span(rows[:0], start, end)
					portion = selection.Of(b, rows)
				}
				if !yield(portion) {
					return
				}
			}
		}
	}
}

// weigh returns about how many bytes of text and elements some rows have.
func weigh(columns []*column.Vector, start, end int) (bytes int) {
	for _, v := range columns {
		switch t := v.Type; {
		case t.InData():
			bytes += simd.TotalLength(v.Bounds[2*start : 2*end])
		case t.Kind == column.Struct:
			bytes += weigh(v.Children, start, end)
		case t.Kind == column.List || t.Kind == column.Map:
			for i := start; i < end; i++ {
				first, last := v.Range(i)
				bytes += 4*(last-first) + weigh(v.Children, first, last)
			}
		}
	}
	return bytes
}

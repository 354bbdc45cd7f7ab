package table

import (
	"context"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
)

// KeepFirst keeps the n rows of each key that come first by order. Of rows that
// tie the earlier wins, and a null never beats a value. Keys come in hash order,
// and the rows of each by order.
func KeepFirst(t Table, per []int, order []Order, n int) (Table, error) {
	if len(per) == 0 {
		return TopN(t, order, int64(n)), nil
	} else if n == 1 {
		return keepOne(t, per, Aggregate{Func: "first", Order: order})
	}
	return keepSome(sieve(t, per, order, n, false), per, order, reach{}, func(f *frame, row int) bool { return f.numbers[row] <= int64(n) }), nil
}

// KeepLast is like [KeepFirst] for the rows that come last. Of rows that tie the
// later wins, and a null still never beats a value.
func KeepLast(t Table, per []int, order []Order, n int) (Table, error) {
	order = slices.Clone(order)
	for i := range order {
		order[i].NullsFirst = true
	}
	if n == 1 && len(per) > 0 {
		return keepOne(t, per, Aggregate{Func: "last", Order: order})
	}
	if err := checkReach(n); err != nil {
		return Table{}, err
	}
	return keepSome(sieve(t, per, order, n, true), per, order, reach{ahead: n}, func(f *frame, row int) bool { return !f.has(row, n) }), nil
}

// keepOne is a grouping whose one aggregate picks the rest of the row.
func keepOne(t Table, per []int, winner aggregate.Call) (Table, error) {
	winner.Args = newCarrier(t.Schema, rowcode.Layout{Keys: per}).value.Values
	grouped, err := Group(t, per, []Aggregate{winner})
	if err != nil {
		return Table{}, err
	}
	places := make([]int, len(t.Schema))
	for place, c := range slices.Concat(per, winner.Args) {
		places[c] = place
	}
	return Table{t.Schema, Project(grouped, places).Rows}, nil
}

func keepSome(t Table, per []int, order []Order, r reach, keep func(f *frame, row int) bool) Table {
	return scan(t, "keep", per, order, r, t.Schema, func(context.Context) scanner {
		var selection column.BatchSelection
		var rows []uint32
		return func(f *frame) (*column.Batch, error) {
			rows = rows[:0]
			for row := f.start; row < f.end; row++ {
				if keep(f, row) {
					rows = append(rows, uint32(row))
				}
			}
			return selection.Of(f.rows, rows), nil
		}
	})
}

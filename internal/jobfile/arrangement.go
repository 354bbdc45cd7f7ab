package jobfile

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// An arrangement says that the rows of each key are consecutive, within one partition. A group
// or a window that wants just that needs no shuffle.
type arrangement struct {
	per   []int
	order []expr.SortKey // of each key's rows, if it is known and ties go by the rows' origins
}

func (r *relation) followsOrigins() bool { return !r.scrambled && !r.reordered }

// sortKeys returns an order in terms of the rows under the scaffolding.
func (s *scaffolding) sortKeys(order []table.Order) (keys []expr.SortKey) {
	for _, o := range order {
		keys = append(keys, expr.SortKey{Expr: s.columns[o.Column].value, Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	return keys
}

// movedKeys returns an order for a scope in which its columns lie where place says, or nil unless all do.
func movedKeys(order []expr.SortKey, place func(column int) (int, bool)) []expr.SortKey {
	order = slices.Clone(order)
	for i, key := range order {
		var ok bool
		if order[i].Expr, ok = key.Expr.Moved(place); !ok {
			return nil
		}
	}
	return order
}

// arrangementsIn returns what is left of r's arrangements in a projection of it.
func (r *relation) arrangementsIn(columns []computed) (left []arrangement) {
	place := func(source int) (int, bool) {
		i := slices.IndexFunc(columns, func(c computed) bool {
			carried, ok := c.value.Column()
			return ok && carried == source
		})
		return i, i >= 0
	}
	for _, a := range r.arrangements {
		moved := arrangement{order: movedKeys(a.order, place)}
		for _, key := range a.per {
			i, _ := place(key) // one that is dropped gets a place that no step names
			moved.per = append(moved.per, i)
		}
		left = append(left, moved)
	}
	return left
}

// isArranged reports whether r has the rows of each key together, and in an order if one is given.
func (r *relation) isArranged(per []int, order []expr.SortKey) bool {
	isSame := func(a, b expr.SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && a.Expr.Equal(b.Expr)
	}
	return len(per) > 0 && slices.ContainsFunc(r.arrangements, func(a arrangement) bool {
		return slices.Equal(slices.Sorted(slices.Values(per)), slices.Sorted(slices.Values(a.per))) && (order == nil || slices.EqualFunc(order, a.order, isSame))
	})
}

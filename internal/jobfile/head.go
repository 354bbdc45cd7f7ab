package jobfile

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// A limit tells the sort before it how many rows are wanted. The sort tells the joins before
// it, and those that keep each left row then join only the rows that can come first. A scan
// tells its format, whose files may state where those are, and has it skip rows that are beaten.

// A head is the first rows by an order, or with none as they come.
type head struct {
	rows  int64
	order []expr.SortKey
}

// cutTo tells r that its consumer wants just a head. With early tests it cannot know which rows those are.
func (r *relation) cutTo(h head) {
	if r.cut != nil && r.consumers == 1 && r.early == nil {
		r.cut(h)
	}
}

// moved returns the head in terms of an input, if source finds each of its columns there.
func (h head) moved(source func(column int) (int, bool)) (_ head, ok bool) {
	order := movedKeys(h.order, source)
	return head{h.rows, order}, len(order) == len(h.order)
}

// offerHead tells the rows under a scaffolding of the head of an order, if that is
// short and no row can turn out bad in it.
func (s *scaffolding) offerHead(rows int64, order []table.Order) {
	h := head{rows, s.sortKeys(order)}
	if rows <= table.MostContenders && !slices.ContainsFunc(h.order, func(key expr.SortKey) bool { return key.Expr.CanFail() }) {
		s.in.cutTo(h)
	}
}

// headOf returns some columns of r, for the rows in a head, or for all if that has no order.
func (p *planner) headOf(r *relation, h head, columns []int) table.Table {
	if h.order == nil {
		return r.table(columns)
	}
	scaffolding := p.scaffold(r)
	var order []table.Order
	for _, key := range h.order {
		order = append(order, scaffolding.orderBy(key))
	}
	r = scaffolding.relation()
	r.need(slices.Concat(columns, orderColumns(order))...)
	k := packing(r.neededColumns())
	return table.Project(table.TopN(r.table(k), k.order(order), h.rows), k.all(columns))
}

func (s *scan) takeHead(h head) {
	mayDropBadRows := s.planner.badRows != badRowPolicy{}
	if h.order == nil || mayDropBadRows || !s.maySkipRows() {
		return
	}
	if first := h.order[0]; !first.NullsFirst && s.planner.isColumnInOrder(s.relation, first.Expr) {
		if i := first.Expr.Uses()[0].Column; i < s.stored && s.columns[i].Type.Form != column.Nanos { // which tie once they are plain
			s.top = tabular.Top{Column: i, Descending: first.Descending, Rows: h.rows}
		}
	}
}

package jobfile

import (
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

func (p *planner) window(in *relation, s step) *relation {
	fields, scaffolding, split := s.inner(), p.scaffold(in), p.scope(in).Window()
	per, order := scaffolding.keys(fields.Get("per")), scaffolding.order(fields.Get("order"))
	columns := p.carried(in)
	for _, entry := range fields.Need("set").Entries() {
		columns = assign(columns, p.entry(in, entry, split.Compile))
	}
	aggregates, results := scaffolding.calls(split.Calls)
	ranks := slices.ContainsFunc(split.Calls, func(c *expr.Call) bool { return c.Name == "rank" })
	arranged, window := []arrangement{{per, scaffolding.sortKeys(order)}}, table.Window
	switch {
	case order == nil:
	case in.isArranged(per, arranged[0].order) && !slices.ContainsFunc(aggregates, table.Aggregate.NeedsDistinct):
		arranged, window = in.arrangements, table.WindowInPlace
	case in.scrambled && !ranks: // to rank, ties must stay ties
		order = in.breakTies(order)
	case !in.followsOrigins():
		arranged[0].order = nil
	}
	uses := orderColumns(order)
	for _, a := range aggregates {
		uses = append(uses, callColumns(a)...)
	}
	onlyTotals := order == nil && !slices.ContainsFunc(split.Calls, func(c *expr.Call) bool { return !c.IsAggregate() })
	in, lastWanted := scaffolding.relation(), int64(math.MaxInt64)
	r := p.byKey(s.Node, in, per, uses, results, func(t table.Table, k packing) (table.Table, error) {
		if onlyTotals {
			return table.Totals(t, k.all(per), k.calls(aggregates), in.rereading())
		}
		calls := make([]table.WindowCall, len(aggregates))
		for i, a := range aggregates {
			calls[i] = table.WindowCall{Aggregate: k.call(a), Offset: split.Calls[i].Offset}
		}
		return window(table.Leading(t, k.all(per), k.order(order), lastWanted), k.all(per), k.order(order), calls)
	})
	if r.arrangements = arranged; onlyTotals {
		r.arrangements = nil
	}
	if byKeys := r.hasten; !slices.ContainsFunc(split.Calls, func(c *expr.Call) bool { return c.Name != "row_number" && c.Name != "rank" }) {
		r.hasten = func(test *expr.Expr) bool {
			lastWanted = min(lastWanted, greatestPassing(test, len(in.columns))) // which leaves the test to be done
			return byKeys(test)
		}
	}
	// The outer expressions read the step's own input, and then the results.
	all := p.carried(r)
	return p.project(p.project(r, slices.Concat(all[:len(scaffolding.in.columns)], all[len(in.columns):])), columns)
}

// greatestPassing returns the least limit that a test sets to any column from first on,
// which all hold ints.
func greatestPassing(test *expr.Expr, first int) int64 {
	limit := int64(math.MaxInt64)
	for _, bound := range test.Bounds() {
		if bound.Column >= first && !bound.Limits.IsNull(1) {
			limit = min(limit, bound.Limits.Ints[1])
		}
	}
	return limit
}

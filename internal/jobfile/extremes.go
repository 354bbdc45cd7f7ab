package jobfile

import (
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// A scan that feeds nothing but count(*), min and max says so to its format, whose
// files may state those.

// offerSummary is for calls that aggregate all rows of in.
func (p *planner) offerSummary(aggregated, in *relation, calls []*expr.Call) {
	needsEachRow := func(call *expr.Call) bool {
		isCount := call.Name == "count" && len(call.Args) == 0
		isExtreme := (call.Name == "min" || call.Name == "max") && p.isColumnInOrder(in, call.Args[0])
		return call.Filter != nil || !isCount && !isExtreme
	}
	if in.summarize == nil || slices.ContainsFunc(calls, needsEachRow) {
		return
	}
	p.filters = append(p.filters, func() {
		if aggregated.consumers > 0 && in.consumers == 1 {
			in.summarize()
		}
	})
}

// isColumnInOrder reports whether e is a column of r, at most made plain in a way that
// keeps the order of its values. Placing a clock in a zone that changes its own does not.
func (p *planner) isColumnInOrder(r *relation, e *expr.Expr) bool {
	uses, scope := e.Uses(), p.scope(r)
	if len(uses) != 1 || e.CanFail() {
		return false
	}
	stored := scope.Column(uses[0].Column)
	plain, err := scope.Convert(stored, expr.Plain(stored.Type))
	return err == nil && e.Equal(plain) && (!stored.Type.Zoneless || p.zone == time.UTC)
}

package expr

import (
	"math"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
)

// Bounds returns limits on columns that hold in every row for which the
// condition e is true. A Column is a place in the scope's schema, and Limits has
// that column's type. A column may have several bounds.
func (e *Expr) Bounds() (bounds []tabular.Bound) {
	for _, part := range e.Conjuncts() {
		least, greatest := part.limits()
		if least == nil && greatest == nil {
			continue
		}
		subject := stored(part.args[0])
		if subject.op == opCast && subject.Type.Kind == column.Date && subject.args[0].Type.Kind == column.Timestamp {
			least, greatest = subject.dayEdge(least, 0), subject.dayEdge(greatest, 1)
			subject = stored(subject.args[0])
		}
		// NaN passes any lower limit, and files leave it out of their statistics.
		if subject.op == opColumn && (subject.Type.Kind != column.Float || greatest != nil && !math.IsNaN(greatest.Floats[0])) {
			bounds = append(bounds, tabular.Bound{Column: subject.index, Limits: limitsOf(subject.Type, least, greatest)})
		}
	}
	return bounds
}

// limits returns the constants between which a condition keeps its first argument.
func (e *Expr) limits() (least, greatest *column.Vector) {
	if e.op == "in" && len(e.settings) > 0 && len(e.args[0].Type.Fields) == 0 {
		return e.settings[0].value, e.settings[len(e.settings)-1].value
	}
	want, ok := comparisons[e.op]
	if !ok || e.args[1].value == nil || e.args[1].value.IsNull(0) || len(e.args[1].Type.Fields) > 0 {
		return nil, nil
	}
	if want&less == 0 {
		least = e.args[1].value
	}
	if want&greater == 0 {
		greatest = e.args[1].value
	}
	return least, greatest
}

// dayEdge returns an instant no later than a date's start (side 0), or no earlier
// than its end (side 1). Clocks may change at midnight, so it tries the offsets around.
func (e *Expr) dayEdge(date *column.Vector, side int64) *column.Vector {
	if date == nil || !inCalendar(date.Ints[0]) {
		return nil
	}
	zone, wall := spelling.NewZone(e.zone), (date.Ints[0]+side)*microsPerDay
	before, after := wall-zone.Offset(wall-microsPerDay), wall-zone.Offset(wall+microsPerDay)
	edge := [2]int64{min(before, after), max(before, after) - 1}[side]
	return &column.Vector{Type: timestampType, Len: 1, Ints: []int64{edge}}
}

func limitsOf(t *column.Type, least, greatest *column.Vector) *column.Vector {
	limits := column.NewVector(t)
	for side, limit := range []*column.Vector{least, greatest} {
		switch {
		case limit == nil:
			limits.AppendNull()
		case t.Form == column.Nanos: // compared without its nanoseconds
			limits.AppendWide(int64(999*side), limit.Ints[0])
		default:
			limits.AppendFrom(limit, 0)
		}
	}
	return limits
}

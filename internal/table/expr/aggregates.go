package expr

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
)

// A Call is a checked call of an aggregate or a window function. Its expressions
// read the scope's columns. By Name, its Args are:
//
//	count                    none for count(*), or a value of any type and form
//	approx_count_distinct    a value of any type and form
//	sum, avg                 an int, a float or a decimal
//	stddev                   a float (of the sample)
//	quantile_cont            a float, a decimal or a timestamp; see Fraction. This is median too.
//	min, max                 a plain value
//	arg_min, arg_max         a value of any type and form, and a plain value to compare
//	first, last, list        a value of any type and form
//	string_agg               a string; see Separator
//	row_number, rank         none
//	lag, lead                a value, and perhaps a default of its type; see Offset
type Call struct {
	Name     string
	Args     []*Expr
	Distinct bool
	Filter   *Expr     // a condition, or nil
	Order    []SortKey // only for first, last, list and string_agg
	Type     *column.Type

	Fraction  float64 // from 0 to 1
	Separator string
	Offset    int // not negative

	Text string // as it was written, for messages
}

func (a *Call) equal(b *Call) bool {
	return a.Name == b.Name && a.Distinct == b.Distinct && a.Filter.Equal(b.Filter) &&
		a.Fraction == b.Fraction && a.Separator == b.Separator && a.Offset == b.Offset &&
		slices.EqualFunc(a.Args, b.Args, (*Expr).Equal) &&
		slices.EqualFunc(a.Order, b.Order, func(x, y SortKey) bool {
			return x.Expr.Equal(y.Expr) && x.Descending == y.Descending && x.NullsFirst == y.NullsFirst
		})
}

type aggregate struct {
	least, most int
	check       func(c *call, a *Call) // sets Type, and changes Args as needed

	ordered, distinct, window bool // what it takes, and whether it needs a window
}

var aggregates = map[string]aggregate{
	"count":                 {most: 1, check: counting, distinct: true},
	"approx_count_distinct": {least: 1, most: 1, check: counting},
	"sum":                   {least: 1, most: 1, check: checkSum, distinct: true},
	"avg":                   {least: 1, most: 1, check: checkAverage, distinct: true},
	"stddev":                {least: 1, most: 1, check: checkDeviation, distinct: true},
	"median":                {least: 1, most: 1, check: checkQuantile, distinct: true},
	"quantile_cont":         {least: 2, most: 2, check: checkQuantile, distinct: true},
	"min":                   {least: 1, most: 1, check: checkMinMax, distinct: true},
	"max":                   {least: 1, most: 1, check: checkMinMax, distinct: true},
	"arg_min":               {least: 2, most: 2, check: checkArgMinMax},
	"arg_max":               {least: 2, most: 2, check: checkArgMinMax},
	"first":                 {least: 1, most: 1, check: picking, ordered: true},
	"last":                  {least: 1, most: 1, check: picking, ordered: true},
	"list":                  {least: 1, most: 1, check: checkList, ordered: true, distinct: true},
	"string_agg":            {least: 1, most: 2, check: checkStringAgg, ordered: true, distinct: true},
	"row_number":            {check: counting, window: true},
	"rank":                  {check: counting, window: true},
	"lag":                   {least: 1, most: 3, check: checkShift, window: true},
	"lead":                  {least: 1, most: 3, check: checkShift, window: true},
}

func (c *call) aggregate(kind aggregate) *Call {
	n := c.node
	switch {
	case n.Star && (c.name != "count" || n.Distinct):
		n.At.Fail("only count(*) takes a *")
	case n.Distinct && (!kind.distinct || len(n.Args) == 0):
		n.At.Fail("%s does not take distinct here", c.name)
	case n.Order != nil && !kind.ordered:
		n.At.Fail("%s does not take order by; first, last, list and string_agg do", c.name)
	case n.Filter != nil && kind.window:
		n.At.Fail("%s does not take a filter", c.name)
	}
	c.checkArgs(kind.least, kind.most)
	a := &Call{Name: c.name, Args: mapped(c.args, c.carried), Distinct: n.Distinct, Text: c.text}
	if n.Filter != nil {
		a.Filter = c.condition(c.check(n.Filter))
	}
	for _, entry := range n.Order {
		a.Order = append(a.Order, c.sortKey(entry))
	}
	kind.check(c, a)
	return a
}

func counting(_ *call, a *Call) { a.Type = intType }

func picking(_ *call, a *Call) { a.Type = a.Args[0].Type }

func checkList(_ *call, a *Call) { a.Type = column.ListOf(a.Args[0].Type) }

func checkSum(c *call, a *Call) {
	a.Args[0] = c.addend(a.Args[0])
	a.Type = sumType(a.Args[0].Type)
}

// addend accepts a number, or a bool to count.
func (c *call) addend(e *Expr) *Expr {
	if e.Type.Kind == column.Bool {
		return c.convert(e, intType)
	}
	return c.asNumber(e)
}

func sumType(t *column.Type) *column.Type {
	if t.Kind == column.Decimal {
		return column.DecimalOf(column.MaxDigits, t.Scale)
	}
	return t
}

func checkAverage(c *call, a *Call) { a.Args[0], a.Type = c.addend(a.Args[0]), floatType }

// IsAggregate reports whether the call has one result for many rows, as rank and lag do not.
func (a *Call) IsAggregate() bool { return !aggregates[a.Name].window }

func checkDeviation(c *call, a *Call) { a.Args[0], a.Type = c.asFloat(a.Args[0]), floatType }

func checkQuantile(c *call, a *Call) {
	value := a.Args[0]
	if isTime(value.Type) {
		value = c.convert(value, timestampType)
	} else if value.Type.Kind != column.Decimal {
		value = c.asFloat(value)
	}
	if a.Fraction = 0.5; len(a.Args) > 1 {
		if a.Fraction = c.setting(c.asFloat(a.Args[1]), "the quantile").Floats[0]; !(a.Fraction >= 0 && a.Fraction <= 1) {
			a.Args[1].span.Fail("the quantile must be from 0 to 1")
		}
	}
	a.Name, a.Args, a.Type = "quantile_cont", []*Expr{value}, value.Type
}

func checkMinMax(c *call, a *Call) {
	a.Args[0] = c.exact(ordered(a.Args[0]))
	a.Type, a.Distinct = a.Args[0].Type, false
}

func checkArgMinMax(c *call, a *Call) { a.Args[1], a.Type = c.sortable(a.Args[1]), a.Args[0].Type }

func checkStringAgg(c *call, a *Call) {
	if a.Separator = ","; len(a.Args) > 1 {
		a.Separator = c.textSetting(a.Args[1], "the separator")
	}
	a.Args, a.Type = []*Expr{c.convert(a.Args[0], stringType)}, stringType
}

func checkShift(c *call, a *Call) {
	const farthest = 1 << 20
	if a.Offset = 1; len(a.Args) > 1 {
		offset := c.setting(c.asInt(a.Args[1]), "the offset").Ints[0]
		if offset < 0 || offset > farthest {
			a.Args[1].span.Fail("the offset must be from 0 to %d", farthest)
		}
		a.Offset, a.Args = int(offset), slices.Delete(a.Args, 1, 2)
	}
	if len(a.Args) > 1 {
		a.Args = c.unify(a.Args)
	}
	a.Type = a.Args[0].Type
}

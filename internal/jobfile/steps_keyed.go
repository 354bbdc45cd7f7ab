package jobfile

import (
	"cmp"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/internal/units"
)

// The steps here bring rows together, or put them in order.

// A packing is the columns of a relation that go into a table operator.
type packing []int

func (k packing) at(column int) int { return slices.Index(k, column) }

func (k packing) all(columns []int) (places []int) {
	for _, column := range columns {
		places = append(places, k.at(column))
	}
	return places
}

func (k packing) order(order []table.Order) []table.Order {
	order = slices.Clone(order)
	for i := range order {
		order[i].Column = k.at(order[i].Column)
	}
	return order
}

func (k packing) call(c table.Aggregate) table.Aggregate {
	c.Args, c.Filter, c.Order = k.all(c.Args), k.all(c.Filter), k.order(c.Order)
	return c
}

func (k packing) calls(calls []table.Aggregate) (packed []table.Aggregate) {
	for _, c := range calls {
		packed = append(packed, k.call(c))
	}
	return packed
}

func orderColumns(order []table.Order) (columns []int) {
	for _, o := range order {
		columns = append(columns, o.Column)
	}
	return columns
}

func callColumns(c table.Aggregate) []int {
	return slices.Concat(c.Args, c.Filter, orderColumns(c.Order))
}

// An operator is one of package table, on the columns that a packing lists.
type operator func(table.Table, packing) (table.Table, error)

// rearrange returns what an operator makes of in, if that keeps the columns and
// may add some. The operator gets those that are needed later, and those it uses.
func (p *planner) rearrange(at document.Node, in *relation, uses []int, added []attribute, apply operator) *relation {
	r := p.derive(slices.Concat(in.columns, added), in)
	carried := func() packing {
		return slices.DeleteFunc(r.neededColumns(uses...), func(i int) bool { return i >= len(in.columns) })
	}
	r.demand = func() { in.need(carried()...) }
	r.build = func() rows {
		t, err := apply(in.table(carried()), carried())
		at.Check(err)
		return spread(t, append(carried(), upTo(len(r.columns))[len(in.columns):]...), len(r.columns))
	}
	return r
}

// byKey is like rearrange, for an operator that brings the rows of each of the keys per together.
func (p *planner) byKey(at document.Node, in *relation, per, uses []int, added []attribute, apply operator) *relation {
	r := p.rearrange(at, in, slices.Concat(per, uses), added, apply)
	r.scrambled, r.arrangements = true, []arrangement{{per: per}}
	r.hasten = func(test *expr.Expr) bool {
		return p.handKeysTo(in, test, func(i int) (int, bool) { return i, slices.Contains(per, i) })
	}
	return r
}

func (p *planner) sort(in *relation, s step) *relation {
	scaffolding := p.scaffold(in)
	order, top := in.breakTies(scaffolding.order(s.value())), int64(-1)
	in = scaffolding.relation()
	r := p.rearrange(s.Node, in, orderColumns(order), nil, func(t table.Table, k packing) (table.Table, error) {
		if top >= 0 {
			return table.TopN(t, k.order(order), top), nil
		}
		return table.Sort(t, k.order(order)), nil
	})
	r.scrambled, r.reordered = false, true
	r.cut = func(h head) {
		if h.order == nil {
			top = h.rows
			scaffolding.offerHead(top, order)
		}
	}
	r.hasten = func(test *expr.Expr) bool { return p.handTo(in, test, samePlace) }
	return p.dismantle(r)
}

// rowBytes is a generous guess at the size of a row.
const rowBytes = 1 << 10

func (p *planner) limit(in *relation, s step) *relation {
	n := p.count(s.value(), 0)
	r := p.rearrange(s.Node, in, nil, nil, func(t table.Table, _ packing) (table.Table, error) { return table.Limit(t, n), nil })
	r.bytes, r.limited = min(r.bytes/rowBytes+1, n)*rowBytes, true
	p.filters = append(p.filters, func() {
		if r.consumers > 0 {
			in.cutTo(head{rows: n})
		}
	})
	return r
}

func (p *planner) keep(in *relation, s step) *relation {
	fields, scaffolding := s.inner(), p.scaffold(in)
	per, order, n := scaffolding.keys(fields.Get("per")), in.breakTies(scaffolding.order(fields.Get("order"))), 1
	if fields.Get("rows").Given() {
		n = int(p.count(fields.Get("rows"), 1))
	}
	keep := table.KeepFirst
	if s.kind.name == "keep_last" {
		keep = table.KeepLast
	}
	r := p.byKey(s.Node, scaffolding.relation(), per, orderColumns(order), nil, func(t table.Table, k packing) (table.Table, error) {
		return keep(t, k.all(per), k.order(order), n)
	})
	r.groups = true
	return p.dismantle(r)
}

func (p *planner) sessionize(in *relation, s step) *relation {
	fields, scaffolding := s.inner(), p.scaffold(in)
	per, clock := scaffolding.keys(fields.Get("per")), p.columnOrExpression(in, fields.Need("time"))
	if clock.Type.Kind != column.Timestamp && clock.Type.Kind != column.Date {
		fields.Get("time").Fail(`this must be a timestamp; declare it in the input's "columns"`)
	}
	clockColumn := scaffolding.add(p.converted(in, named("", clock), column.Of(column.Timestamp), fields.Get("time")))
	gap, err := units.ParseDuration(p.text(fields.Need("gap")))
	fields.Get("gap").Check(err)
	number := attribute{Field: column.Field{Name: columnName(fields.Need("as")), Type: column.Of(column.Int)}}
	appendNew(p.carried(in), computed{attribute: number}, fields.Get("as"))
	r := p.byKey(s.Node, scaffolding.relation(), per, []int{clockColumn}, []attribute{number}, func(t table.Table, k packing) (table.Table, error) {
		return table.Sessionize(t, k.all(per), k.at(clockColumn), gap, number.Name)
	})
	var byTime []expr.SortKey
	if in.followsOrigins() {
		byTime = scaffolding.sortKeys([]table.Order{{Column: clockColumn}})
	}
	r.arrangements = []arrangement{{per, byTime}, {append(slices.Clone(per), len(r.columns)-1), byTime}}
	return p.dismantle(r)
}

// calls adds the arguments of calls, and returns the calls and their results.
func (s *scaffolding) calls(calls []*expr.Call) (aggregates []table.Aggregate, results []attribute) {
	for _, call := range calls {
		a := table.Aggregate{Name: call.Text, Func: call.Name, Distinct: call.Distinct, Fraction: call.Fraction, Separator: call.Separator}
		if call.Filter != nil {
			a.Filter = []int{s.value(call.Filter)}
		}
		for _, arg := range call.Args {
			c := named("", arg)
			c.guard = call.Filter
			a.Args = append(a.Args, s.add(c))
		}
		for _, key := range call.Order {
			a.Order = append(a.Order, s.orderBy(key))
		}
		if a.Order != nil {
			a.Order = s.in.breakTies(a.Order)
		}
		aggregates = append(aggregates, a)
		results = append(results, attribute{column.Field{Name: "\x00" + call.Text, Type: call.Type}, scaffold})
	}
	return aggregates, results
}

func (p *planner) group(in *relation, s step) *relation {
	listed := p.listed(in, s.Get("group"))
	keys := make([]expr.Key, len(listed))
	for i, c := range listed {
		keys[i] = expr.Key{Name: c.Name, Expr: c.value}
	}
	split := p.scope(in).Group(keys)
	var outer []computed
	for _, entry := range s.Get("aggregate").Entries() {
		c := p.entry(in, entry, split.Compile)
		listed, outer = appendNew(listed, c, entry.Key), append(outer, c)
	}
	if len(listed) == 0 {
		cmp.Or(s.Key("group"), s.Key("aggregate")).Fail("name the columns to group by, or something to aggregate")
	}
	r := p.aggregate(s.Node, in, keys, split.Calls)
	return p.project(r, append(p.carried(r)[:len(keys)], outer...))
}

// aggregate returns a row for each value of the keys: those, then the calls' results.
func (p *planner) aggregate(at document.Node, in *relation, keys []expr.Key, calls []*expr.Call) *relation {
	scaffolding := p.scaffold(in)
	var columns []attribute
	var by []int
	for _, key := range keys {
		by, columns = append(by, scaffolding.value(key.Expr)), append(columns, named(key.Name, key.Expr).attribute)
	}
	aggregates, results := scaffolding.calls(calls)
	in, uses := scaffolding.relation(), packing(slices.Clone(by))
	for _, a := range aggregates {
		uses = append(uses, callColumns(a)...)
	}
	slices.Sort(uses)
	uses = slices.Compact(uses)

	r := p.derive(append(columns, results...), in)
	r.groups, r.ignoresOrder = true, !slices.ContainsFunc(aggregates, table.Aggregate.FollowsOrder)
	if r.open = nil; len(keys) == 0 {
		r.bytes = rowBytes
		p.offerSummary(r, scaffolding.in, calls)
	}
	r.demand = func() { in.need(uses...) }
	r.hasten = func(test *expr.Expr) bool {
		return p.handKeysTo(in, test, func(i int) (int, bool) {
			if i >= len(by) {
				return 0, false
			}
			return by[i], true
		})
	}
	r.build = func() rows {
		group := table.Group
		if in.isArranged(by, nil) {
			group = table.GroupInPlace
		}
		t, err := group(in.table(uses), uses.all(by), uses.calls(aggregates))
		at.Check(err)
		return t.Rows
	}
	return r
}

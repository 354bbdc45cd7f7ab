package jobfile

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// The steps here take rows from other inputs.

var joinKinds = []string{table.Inner: "inner", table.Left: "left", table.Full: "full", table.Semi: "semi", table.Anti: "anti"}

func (p *planner) join(left *relation, s step) *relation {
	other, keys := p.input(s.value()), joinKeys(s.Need("by"))
	right := p.read(other, s.value())
	for _, by := range keys {
		left, right = p.supplyKey(left, by.Key), p.supplyKey(right, by.Value)
	}
	spec := table.JoinSpec{Kind: joinKind(s), Name: other.name, Filter: new(table.KeyFilter)}
	leftKeys, rightKeys := joinFilter{keys: spec.Filter}, joinFilter{keys: spec.Filter}
	lefts, rights := p.scaffold(left), p.scaffold(right)
	for _, by := range keys {
		l, r := p.find(left, by.Key), p.find(right, by.Value)
		a, b := lefts.columns[l], rights.columns[r]
		common := commonType(a.Type, b.Type)
		if common == nil {
			by.Key.Fail(`the key is of type %s on the left, but %s in %s; declare one type for both in "columns"`, typeName(a.Type), typeName(b.Type), other.name)
		} else if common.Undeclared {
			common = undeclaredText // so that 7 in one JSON file meets "7" in another
		}
		spec.KeyNames = append(spec.KeyNames, b.Name)
		leftKeys.add(l, p.widening(a.Type, common, by.Key))
		rightKeys.add(r, p.widening(b.Type, common, by.Value))
		if spec.Kind == table.Full {
			lefts.columns[l] = p.converted(left, a, common, by.Key) // it also takes the right side's keys
		} else {
			l = lefts.add(p.converted(left, a, common, by.Key))
		}
		spec.Left, spec.Right = append(spec.Left, l), append(spec.Right, rights.add(p.converted(right, b, common, by.Value)))
	}
	var added []int
	if spec.Kind != table.Semi && spec.Kind != table.Anti {
		added = addedColumns(left, right, rightKeys.columns, s.value())
	}
	r := p.joined(s.Node, p.project(left, lefts.columns), rights.relation(), added, &spec)
	p.joins = append(p.joins, func() {
		switch spec.Broadcast {
		case table.RightSide:
			leftKeys.offer(left)
		case table.LeftSide:
			rightKeys.offer(right)
		}
	})
	return p.dismantle(r)
}

func joinKind(s step) table.JoinKind {
	if s.kind.name == "lookup" {
		return table.Lookup
	} else if kind := s.Get("kind"); kind.Given() {
		return table.JoinKind(kind.OneOf("kind of join", joinKinds...))
	}
	return table.Inner
}

// supplyKey gives an absent input the key that it has not declared, so that a job
// does not first fail on the night when that input is missing.
func (p *planner) supplyKey(r *relation, name document.Node) *relation {
	allAbsent := len(r.open) > 0 && !slices.ContainsFunc(r.open, func(s *scan) bool { return !s.isBlank() })
	if !allAbsent || r.schema().Index(name.Text()) >= 0 {
		return r
	}
	return p.project(r, append(p.carried(r), named(columnName(name), null())))
}

func null() *expr.Expr {
	null, err := expr.Scope{}.Compile("null")
	document.Abandon(err)
	return null
}

// addedColumns returns the columns of right that a join brings in.
func addedColumns(left, right *relation, rightKeys []int, at document.Node) (added []int) {
	schema := left.schema()
	for i, c := range right.columns {
		if !c.visible() || slices.Contains(rightKeys, i) {
			continue
		}
		if namesake := schema.Index(c.Name); namesake >= 0 {
			at.Fail("both sides have a column %q; drop or rename one, in the steps of its input", c.Name)
		}
		added = append(added, i)
	}
	return added
}

// joinKeys reads names and {left: right}, alone or in a list.
func joinKeys(by document.Node) (keys []document.Entry) {
	for _, item := range by.List() {
		if item.IsMapping() {
			keys = append(keys, item.Entries()...)
		} else {
			keys = append(keys, document.Entry{Key: item, Value: item})
		}
	}
	if len(keys) == 0 {
		by.Fail("name the columns to join by")
	}
	return keys
}

// joined returns the columns of left, then the added ones of right. Once it knows
// what is needed of them, it settles in spec which side to broadcast.
func (p *planner) joined(at document.Node, left, right *relation, added []int, spec *table.JoinSpec) *relation {
	columns := slices.Clone(left.columns)
	for _, i := range added {
		columns = append(columns, right.columns[i])
	}
	r := p.derive(columns, left, right)
	r.passesOrder, r.scrambled = true, left.scrambled || right.bytes > smallSide || spec.Kind == table.Full
	if spec.Kind == table.Semi || spec.Kind == table.Anti {
		r.open = left.open
	}
	// sides returns what each side must bring, and the places of the result's columns.
	sides := func() (lefts, rights packing, places []int) {
		for _, i := range r.neededColumns(spec.Left...) {
			if places = append(places, i); i < len(left.columns) {
				lefts = append(lefts, i)
			} else {
				rights = append(rights, added[i-len(left.columns)])
			}
		}
		return lefts, append(rights, slices.Compact(slices.Sorted(slices.Values(spec.Right)))...), places
	}
	r.demand = func() {
		lefts, rights, _ := sides()
		left.need(lefts...)
		right.need(rights...)
	}
	number := len(p.joins)
	p.joins = append(p.joins, func() {
		if lefts, rights, _ := sides(); r.consumers > 0 {
			p.chooseBroadcast(r, number, spec, left.asSide(len(lefts)), right.asSide(len(rights)))
		}
		if spec.Kind == table.Inner || spec.Kind == table.Semi {
			r.thinning += right.thinningSoFar()
		}
	})
	inRight := func(i int) (int, bool) {
		if i < len(left.columns) || spec.Kind != table.Inner {
			return 0, false
		}
		return added[i-len(left.columns)], true
	}
	if spec.Kind != table.Full {
		r.sift = func(f joinFilter) { f.push(left, left.ownPlace) }
		r.hasten = func(test *expr.Expr) bool {
			return test.IsCheap() && (p.handTo(left, test, left.ownPlace) || p.handTo(right, test, inRight))
		}
		r.narrow = func(condition *expr.Expr) {
			left.narrowBy(condition, left.ownPlace)
			right.narrowBy(condition, inRight)
		}
	}
	var wanted head // of the left side
	if keepsEachRow := spec.Kind == table.Left || spec.Kind == table.Lookup; keepsEachRow {
		r.cut = func(h head) {
			if h, ok := h.moved(left.ownPlace); ok && h.order != nil {
				wanted = h
				left.cutTo(h)
			}
		}
	}
	r.build = func() rows {
		lefts, rights, places := sides()
		packed := *spec
		packed.Left, packed.Right = lefts.all(spec.Left), rights.all(spec.Right)
		t, err := table.Join(p.headOf(left, wanted, lefts), right.table(rights), packed)
		at.Check(err)
		return spread(t, places, len(columns))
	}
	return r
}

func (p *planner) union(first *relation, s step) *relation {
	var parts []*relation
	var columns []computed
	if first != nil {
		parts, columns = append(parts, first), p.carried(first)
	}
	for _, item := range s.value().List() {
		part := p.read(p.input(item), item)
		parts = append(parts, part)
		for _, c := range p.carried(part) {
			i := indexOf(columns, c.Name)
			if i < 0 {
				columns = append(columns, c)
				continue
			}
			common := commonType(columns[i].Type, c.Type)
			if common == nil {
				item.Fail("the column %s is of type %s here, but %s in the rows before", c.Name, typeName(c.Type), typeName(columns[i].Type))
			}
			columns[i].Type, columns[i].role = common, min(columns[i].role, c.role)
		}
	}
	if len(parts) == 0 {
		s.value().Fail("name the inputs to append")
	}
	for i, part := range parts {
		parts[i] = p.align(part, columns, s.value())
	}

	r := p.derive(parts[0].columns, parts...)
	r.passesOrder, r.reordered = true, true
	r.demand = func() {
		for _, part := range parts {
			part.need(r.neededColumns()...)
		}
	}
	r.narrow = func(condition *expr.Expr) {
		for _, part := range parts {
			part.narrowBy(condition, samePlace)
		}
	}
	r.hasten = func(test *expr.Expr) bool {
		for _, part := range parts {
			p.handTo(part, test, samePlace) // which has no other consumer
		}
		return true
	}
	r.sift = func(f joinFilter) {
		for _, part := range parts {
			f.push(part, samePlace)
		}
	}
	r.build = func() rows {
		tables := make([]table.Table, len(parts))
		for i, part := range parts {
			tables[i] = table.Table{Rows: part.rows()}
		}
		return table.Union(tables[0], tables[1:]...).Rows
	}
	return r
}

// align gives r exactly the wanted columns. Those that it lacks are null.
func (p *planner) align(r *relation, wanted []computed, at document.Node) *relation {
	own, columns := p.carried(r), make([]computed, len(wanted))
	for i, want := range wanted {
		c := named(want.Name, null())
		if place := indexOf(own, want.Name); place >= 0 {
			c = own[place]
		} else if want.visible() {
			// Its files may yet have the column, and then that must not be lost.
			p.surveyLater(r.open...)
		}
		columns[i] = p.converted(r, c, want.Type, at)
		columns[i].attribute = want.attribute
	}
	return p.project(r, columns)
}

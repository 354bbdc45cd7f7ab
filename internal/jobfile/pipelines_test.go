package jobfile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A pipeline is random steps, as a job file and as SQL. In the SQL the column _o
// holds the order of the rows, which steps that hash their keys lose.
type pipeline struct {
	random  *rand.Rand
	steps   []string
	sql     string
	columns []modelColumn
	ordered bool
	names   *int // how many have been made up
}

// A modelColumn's kind is a type, or "extreme" for floats whose sums would round.
type modelColumn struct{ name, kind string }

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (p *pipeline) fork() *pipeline {
	fork := *p
	fork.steps, fork.columns = nil, slices.Clone(p.columns)
	return &fork
}

func (p *pipeline) newName() string {
	*p.names++
	return fmt.Sprint("c", *p.names)
}

// of returns the names of the columns of some kinds, or else of all but lists.
func (p *pipeline) of(kinds ...string) (names []string) {
	for _, c := range p.columns {
		if slices.Contains(kinds, c.kind) || kinds == nil && c.kind != "list" {
			names = append(names, c.name)
		}
	}
	return names
}

func (p *pipeline) kindOf(name string) string {
	if i := slices.IndexFunc(p.columns, func(c modelColumn) bool { return c.name == name }); i >= 0 {
		return p.columns[i].kind
	}
	return ""
}

// all lists the columns for SQL.
func (p *pipeline) all() string {
	var names []string
	for _, c := range p.columns {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}

// A formula is an expression on a column @ of one kind, and its result's kind.
type formula struct{ from, text, to string }

var (
	conditions = []formula{
		{"int", "@ % 3 <> 1", ""}, {"int", "@ > 2", ""}, {"int", "@ between 1 and 2100", ""}, {"int", "@ >= 2100 or @ is null", ""},
		{"string", "@ >= '1'", ""}, {"string", "@ in ('0', '2', 'é')", ""}, {"string", "@ not like '%b%'", ""}, {"string", "@ is not null", ""},
		{"float", "@ < 10.25", ""}, {"extreme", "@ > 0", ""}, {"decimal", "@ <= 123.45", ""}, {"date", "@ <> date '2026-03-29'", ""},
		{"timestamp", "date(@) >= date '2026-03-29'", ""}, {"timestamp", "@ < '2026-10-25 02:30:00+01'", ""}, {"bool", "@", ""},
	}
	values = []formula{
		{"int", "@ % 7", "int"}, {"int", "coalesce(@, -1)", "int"}, {"int", "@ > 3", "bool"}, {"string", "upper(@) || '|'", "string"},
		{"string", "length(@)", "int"}, {"float", "@ * 2 + 1", "float"}, {"decimal", "-@ + 0.01", "decimal"}, {"timestamp", "date(@)", "date"},
		{"timestamp", "date_trunc('day', @)", "timestamp"}, {"timestamp", "hour(@)", "int"}, {"list", "len(@)", "int"}, {"extreme", "abs(@)", "extreme"},
	}
	aggregates = []formula{
		{"int", "count(*)", "int"}, {"int", "count(distinct @)", "int"}, {"int", "max(@) - min(@)", "int"}, {"string", "min(@)", "string"},
		{"int", "cast(sum(@ % 1000) filter (where @ > 1) as bigint)", "int"}, {"string", "count(@)", "int"}, {"float", "sum(@)", "float"},
		{"decimal", "sum(@)", "decimal"}, {"extreme", "max(@)", "extreme"}, {"timestamp", "max(@)", "timestamp"}, {"date", "min(@)", "date"},
	}
	groupAggregates = append([]formula{{"float", "median(@)", "float"}, {"string", "md5(string_agg(@, '' order by @))", "string"}}, aggregates...)
	windowCalls     = []formula{
		{"int", "row_number()", "int"}, {"string", "lag(@)", "string"}, {"timestamp", "lead(@)", "timestamp"},
		{"decimal", "sum(@)", "decimal"}, {"float", "max(@)", "float"}, {"string", "count(@)", "int"},
	}
)

// draw returns one of the formulas, on a column that suits it.
func (p *pipeline) draw(formulas []formula) (text, kind string) {
	for range 100 {
		if f := pick(p.random, formulas...); p.of(f.from) != nil {
			return strings.ReplaceAll(f.text, "@", pick(p.random, p.of(f.from)...)), f.to
		}
	}
	return "", ""
}

// add appends a step, and the SQL that does the same to the rows in $.
func (p *pipeline) add(step, sql string) {
	p.steps, p.sql = append(p.steps, step), "("+strings.Replace(sql, "$", p.sql, 1)+")"
}

func (p *pipeline) grow(steps int) {
	kinds := []func(){p.where, p.where, p.set, p.set, p.drop, p.choose, p.explode, p.group, p.keep, p.window, p.sessionize, p.join, p.join, p.union, p.sort, p.limit}
	for goal := len(p.steps) + steps; len(p.steps) < goal; {
		pick(p.random, kinds...)()
	}
}

func (p *pipeline) where() {
	condition, _ := p.draw(conditions)
	if other, _ := p.draw(conditions); p.random.IntN(3) == 0 {
		condition = "(" + condition + ") " + pick(p.random, "and", "or") + " (" + other + ")"
	}
	p.add(fmt.Sprintf("{where: %q}", condition), "from $ where "+condition)
}

func (p *pipeline) set() {
	if value, kind := p.draw(values); value != "" {
		name := p.newName()
		p.add(fmt.Sprintf("{set: {%s: %q}}", name, value), fmt.Sprintf("select *, %s as %s from $", value, name))
		p.columns = append(p.columns, modelColumn{name, kind})
	}
}

func (p *pipeline) drop() {
	if i := p.random.IntN(len(p.columns)); len(p.of()) > 1 {
		p.add("{drop: "+p.columns[i].name+"}", "select * exclude ("+p.columns[i].name+") from $")
		p.columns = slices.Delete(p.columns, i, i+1)
	}
}

func (p *pipeline) choose() {
	p.random.Shuffle(len(p.columns), func(i, j int) { p.columns[i], p.columns[j] = p.columns[j], p.columns[i] })
	p.columns = p.columns[:max(len(p.columns)-2, min(len(p.columns), 2))]
	p.add("{select: ["+p.all()+"]}", "select "+p.all()+", _o from $")
}

func (p *pipeline) explode() {
	i := slices.Index(p.columns, modelColumn{"l", "list"})
	if i < 0 {
		return
	}
	keepEmpty, list, name := p.random.IntN(2) == 0, "l", p.newName()
	if p.columns[i] = (modelColumn{name, "int"}); keepEmpty {
		list = "if(len(l) > 0, l, [null])"
	}
	unnested := fmt.Sprintf("select *, unnest(%s) as %s, generate_subscripts(%[1]s, 1) as _i from $", list, name)
	p.add(fmt.Sprintf("{explode: l, as: %s, keep_empty: %v}", name, keepEmpty),
		"select "+p.all()+", row_number() over (order by _o, _i) as _o from ("+unnested+")")
}

func (p *pipeline) group() {
	var columns []modelColumn
	var keys, entries, selected []string
	for range p.random.IntN(3) {
		if name := pick(p.random, p.of()...); !slices.Contains(keys, name) {
			keys, columns = append(keys, name), append(columns, modelColumn{name, p.kindOf(name)})
		}
	}
	for range p.random.IntN(4) {
		if call, kind := p.draw(groupAggregates); call != "" {
			name := p.newName()
			entries, selected = append(entries, fmt.Sprintf("%s: %q", name, call)), append(selected, call+" as "+name)
			columns = append(columns, modelColumn{name, kind})
		}
	}
	if columns != nil {
		p.add("{group: ["+strings.Join(keys, ", ")+"], aggregate: {"+strings.Join(entries, ", ")+"}}",
			"select "+strings.Join(slices.Concat(keys, selected), ", ")+", 0 as _o from $ group by ("+strings.Join(keys, ", ")+")")
		p.columns, p.ordered = columns, false
	}
}

// key returns something to order by, and needs ties to break in a known way.
func (p *pipeline) key() (name, direction string) {
	if !p.ordered {
		p.sort()
	}
	return pick(p.random, p.of()...), pick(p.random, "asc", "desc")
}

func (p *pipeline) sort() {
	keys := []string{pick(p.random, p.of()...) + pick(p.random, "", " desc", " nulls first")}
	if !p.ordered {
		keys = append(keys, p.of()...)
		for _, list := range p.of("list") {
			keys = append(keys, "cast(to_json("+list+") as string)")
		}
	}
	p.add(`{sort: ["`+strings.Join(keys, `", "`)+`"]}`,
		"select "+p.all()+", row_number() over (order by "+strings.Join(keys, ", ")+", _o) as _o from $")
	p.ordered = true
}

func (p *pipeline) limit() {
	if !p.ordered || p.random.IntN(2) == 0 {
		p.sort()
	}
	n := pick(p.random, 0, 1, 40, 1500, 3000, 1_000_000)
	p.add(fmt.Sprintf("{limit: %d}", n), fmt.Sprint("from $ order by _o limit ", n))
}

// crowdLimit puts steps between a sort and its limit, through which both a where and the limit may move.
func (p *pipeline) crowdLimit() {
	for _, step := range []func(){p.sort, p.set, p.choose, p.where, p.where} {
		step()
	}
	p.add("{limit: 40}", "from $ order by _o limit 40")
}

func (p *pipeline) keep() {
	key, direction := p.key()
	step, per, rows, order := "keep_first", pick(p.random, p.of()...), pick(p.random, 1, 1, 3), direction+", _o"
	if p.random.IntN(2) == 0 {
		step, order = "keep_last", map[string]string{"asc": "desc", "desc": "asc"}[direction]+", _o desc"
	}
	p.add(fmt.Sprintf("{%s: {per: %s, order: %s %s, rows: %d}}", step, per, key, direction, rows),
		fmt.Sprintf("from $ qualify row_number() over (partition by %s order by %s %s) <= %d", per, key, order, rows))
	p.ordered = false
}

func (p *pipeline) window() {
	key, direction := p.key()
	if call, kind := p.draw(windowCalls); call != "" {
		per, name := pick(p.random, p.of()...), p.newName()
		p.add(fmt.Sprintf("{window: {per: %s, order: %s %s, set: {%s: %q}}}", per, key, direction, name, call),
			fmt.Sprintf("select *, %s over (partition by %s order by %s %s, _o rows unbounded preceding) as %s from $", call, per, key, direction, name))
		p.columns, p.ordered = append(p.columns, modelColumn{name, kind}), false
	}
}

func (p *pipeline) sessionize() {
	if p.of("timestamp") == nil {
		return
	}
	per, clock, name := pick(p.random, p.of()...), pick(p.random, p.of("timestamp")...), p.newName()
	over := fmt.Sprintf("over (partition by %s order by %s)", per, clock)
	starts := fmt.Sprintf("select *, coalesce(epoch(%s) - epoch(lag(%[1]s) %s) > 1800, true) as _starts from $", clock, over)
	p.add(fmt.Sprintf("{sessionize: {per: %s, time: %s, gap: 30m, as: %s}}", per, clock, name),
		fmt.Sprintf("select * exclude (_starts), if(%s is null, null, count(*) filter (_starts) %s) as %s from (%s)", clock, over, name, starts))
	p.columns, p.ordered = append(p.columns, modelColumn{name, "int"}), false
}

// join joins the input small, whose k repeats and whose id does not.
func (p *pipeline) join() {
	if p.of("int") == nil {
		return
	}
	kind, left, right := pick(p.random, "inner", "left", "full", "semi", "anti", "lookup"), pick(p.random, p.of("int")...), "id"
	if kind != "lookup" && p.random.IntN(3) == 0 {
		right = "k"
	}
	text, folder := p.newName(), p.newName()
	other := fmt.Sprintf("{<small>, steps: [{select: [{key: %s}, {%s: s}, {%s: p}]}]}", right, text, folder)
	step, sqlKind := fmt.Sprintf("{join: %s, by: {%s: key}, kind: %s}", other, left, kind), kind
	if kind == "lookup" {
		step, sqlKind = fmt.Sprintf("{lookup: %s, by: {%s: key}}", other, left), "left"
	}
	from := fmt.Sprintf("from $ %s join (select %s as key, s as %s, p as %s, _o as _r from small) on %s = key", sqlKind, right, text, folder, left)
	if kind == "semi" || kind == "anti" {
		p.add(step, from)
		return
	}
	p.add(step, fmt.Sprintf("select * exclude (key, _r) replace (coalesce(%s, key) as %[1]s, row_number() over (order by _o, _r) as _o) %s", left, from))
	p.columns, p.ordered = append(p.columns, modelColumn{text, "string"}, modelColumn{folder, "string"}), p.ordered && kind != "full"
}

// union appends an input, which may be the one that the rows started from.
func (p *pipeline) union() {
	name := pick(p.random, "big", "small")
	p.add("{union: ["+name+"]}", "from $ union all by name select * replace (_o + "+fmt.Sprint(len(p.sql))+"000000000 as _o) from "+name)
	for _, c := range inputColumns {
		if p.kindOf(c.name) == "" {
			p.columns = append(p.columns, c)
		}
	}
}

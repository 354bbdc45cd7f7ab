package table

import (
	"fmt"
	"strings"
	"time"
)

// A query is an operator on the tables l and r, and the same in SQL.
type query struct {
	name, sql string
	ordered   bool // whether the SQL gives our order
	run       func(l, r Table) (Table, error)
}

func call(name string, args ...int) Aggregate { return Aggregate{Name: name, Func: name, Args: args} }

func flagged(a Aggregate) Aggregate  { a.Filter = []int{flag}; return a }
func distinct(a Aggregate) Aggregate { a.Distinct = true; return a }

func by(a Aggregate, order ...Order) Aggregate { a.Order = order; return a }

func quantile(c int, fraction float64) Aggregate {
	return Aggregate{Func: "quantile_cont", Args: []int{c}, Fraction: fraction}
}

func joined(c int) Aggregate { return Aggregate{Func: "string_agg", Args: []int{c}, Separator: "; "} }

func up(c int) Order   { return Order{Column: c} }
func down(c int) Order { return Order{Column: c, Descending: true} }

func names(columns []int) string {
	var names []string
	for _, c := range columns {
		names = append(names, randomSchema[c].Name)
	}
	return strings.Join(names, ", ")
}

var aggregateSets = map[string][]Aggregate{
	`count(*), count(word), sum(small), sum(price) filter (flag), sum(wide), sum(ratio), avg(small), avg(ratio),
	 min(small), max(price), min(odd), max(odd), min(word), max(note) filter (flag), max(wide), min(moment), max(tags)`: {
		call("count"), call("count", word), call("sum", small), flagged(call("sum", price)), call("sum", wide), call("sum", ratio),
		call("avg", small), call("avg", ratio), call("min", small), call("max", price), call("min", odd), call("max", odd),
		call("min", word), flagged(call("max", note)), call("max", wide), call("min", moment), call("max", tags),
	},
	`arg_min(word, id), arg_max(tags, id) filter (flag), first(word order by id), last(price order by id),
	 first(id order by small desc, word, id), last(tags order by word, odd desc, id)`: {
		call("arg_min", word, id), flagged(call("arg_max", tags, id)), call("first", word), call("last", price),
		by(call("first", id), down(small), up(word)), by(call("last", tags), up(word), down(odd)),
	},
	`count(distinct small), sum(distinct small)`: {distinct(call("count", small)), distinct(call("sum", small))},
	`count(distinct word), count(distinct odd)`:  {distinct(call("count", word)), call("approx_count_distinct", odd)},
	`count(word), sum(wide), count(distinct word), avg(small) filter (flag), max(odd), sum(small)`: {
		call("count", word), call("sum", wide), distinct(call("count", word)), flagged(call("avg", small)), call("max", odd), call("sum", small),
	},
	`count(distinct small), count(distinct flag), sum(distinct wide), count(distinct word) filter (flag), first(id order by id)`: {
		distinct(call("count", small)), distinct(call("count", flag)), distinct(call("sum", wide)), flagged(distinct(call("count", word))), call("first", id),
	},
	`count(distinct tags) filter (flag)`: {flagged(distinct(call("count", tags)))},
	`count(*), count(distinct id), max(word) filter (flag), list(distinct word order by word desc) filter (flag),
	 median(ratio), median(distinct ratio)`: {
		call("count"), distinct(call("count", id)), flagged(call("max", word)), flagged(distinct(by(call("list", word), down(word)))),
		quantile(ratio, 0.5), distinct(quantile(ratio, 0.5)),
	},
	`quantile_cont(price, 0.75) filter (flag), median(price) filter (flag), quantile_cont(price, 0), median(ratio)`: {
		flagged(quantile(price, 0.75)), flagged(quantile(price, 0.5)), quantile(price, 0), quantile(ratio, 0.5),
	},
	`quantile_cont(ratio, 0.25), quantile_cont(price, 0.75) filter (flag), median(moment), quantile_cont(wide, 1), sum(small),
	 list(tags order by id), list(small order by word desc, id), string_agg(word, '; ' order by small, id) filter (flag)`: {
		quantile(ratio, 0.25), flagged(quantile(price, 0.75)), quantile(moment, 0.5), quantile(wide, 1), call("sum", small),
		call("list", tags), by(call("list", small), down(word)), flagged(by(joined(word), up(small))),
	},
}

func groupQueries() (queries []query) {
	for _, keys := range [][]int{nil, {hot}, {small}, {word, odd, tags}} {
		for sql, aggregates := range aggregateSets {
			name := fmt.Sprintf("group %s: %.24s", names(keys), sql)
			if keys != nil {
				sql = names(keys) + ", " + sql
			}
			queries = append(queries, query{name, "select " + sql + " from l group by all", false, func(l, _ Table) (Table, error) {
				return Group(l, keys, aggregates)
			}})
		}
	}
	return append(queries, query{"distinct", "select distinct wide, word from l", false, func(l, _ Table) (Table, error) {
		return Group(l, []int{wide, word}, nil)
	}})
}

func sortQueries() []query {
	order, sql := []Order{down(word), up(odd), down(tags), up(small)}, "from l order by word desc, odd, tags desc, small, id"
	queries := []query{
		{"sort", sql, true, func(l, _ Table) (Table, error) { return Sort(l, order), nil }},
		{"sort by a hot key", "from l order by hot, id", true, func(l, _ Table) (Table, error) { return Cluster(l, nil, []Order{up(hot)}), nil }},
		{"cluster", "from l", false, func(l, _ Table) (Table, error) { return Cluster(l, []int{hot}, nil), nil }},
		{"union", "from l union all from r", true, func(l, r Table) (Table, error) { return Union(l, r), nil }},
	}
	for _, n := range []int64{0, 7, 2500} {
		queries = append(queries,
			query{fmt.Sprint("top ", n), fmt.Sprint(sql, " limit ", n), true, func(l, _ Table) (Table, error) { return TopN(l, order, n), nil }},
			query{fmt.Sprint("limit ", n), fmt.Sprint("from l limit ", n), true, func(l, _ Table) (Table, error) { return Limit(l, n), nil }})
	}
	return queries
}

func scanQueries() (queries []query) {
	for _, per := range [][]int{nil, {hot}, {odd, word}} {
		partition, order := "partition by "+names(per), []Order{down(small), up(word)}
		if per == nil {
			partition = ""
		}
		add := func(name, sql string, run func(l Table) (Table, error)) {
			queries = append(queries, query{name + " per " + names(per), strings.ReplaceAll(sql, "PER", partition), false, func(l, _ Table) (Table, error) { return run(l) }})
		}
		for _, n := range []int{1, 3} {
			add(fmt.Sprint("keep first ", n), fmt.Sprint("from l qualify row_number() over (PER order by small desc, word, id) <= ", n),
				func(l Table) (Table, error) { return KeepFirst(l, per, order, n) })
			add(fmt.Sprint("keep last ", n), fmt.Sprint("from l qualify row_number() over (PER order by small, word desc, id desc) <= ", n),
				func(l Table) (Table, error) { return KeepLast(l, per, order, n) })
		}
		add("keep by a descending key", `from l qualify row_number() over (PER order by price, id desc) <= 2`,
			func(l Table) (Table, error) { return KeepLast(l, per, []Order{down(price)}, 2) })
		add("window", `select *, row_number() over w, rank() over (PER order by small desc, word), lag(tags) over w, lead(word, 2, note) over w,
			lag(id, 2100) over w, sum(price) filter (flag) over w, max(note) over w, count(*) over w
			from l window w as (PER order by small desc, word, id)`, func(l Table) (Table, error) {
			return Window(l, per, order, []WindowCall{
				{call("row_number"), 0}, {call("rank"), 0}, {call("lag", tags), 1}, {call("lead", word, note), 2}, {call("lag", id), 2100},
				{flagged(call("sum", price)), 0}, {call("max", note), 0}, {call("count"), 0},
			})
		})
		add("running distinct", `select *, count(distinct odd) over w, lag(id) over w,
			sum(distinct small) filter (flag) over w from l window w as (PER order by word, id)`, func(l Table) (Table, error) {
			return Window(l, per, []Order{up(word)}, []WindowCall{{distinct(call("count", odd)), 0}, {call("lag", id), 1}, {flagged(distinct(call("sum", small))), 0}})
		})
		add("totals", `select *, sum(small) over (PER), row_number() over (PER order by id), count(distinct word) over (PER) from l`, func(l Table) (Table, error) {
			return Window(l, per, nil, []WindowCall{{call("sum", small), 0}, {call("row_number"), 0}, {distinct(call("count", word)), 0}})
		})
		add("only a distinct total", `select *, count(distinct word) over (PER) from l`, func(l Table) (Table, error) {
			return Totals(l, per, []Aggregate{distinct(call("count", word))}, RereadNothing)
		})
		for _, reread := range []Rereading{RereadNothing, RereadHead, RereadAll} {
			add(fmt.Sprint("only folded totals ", reread), `select *, sum(price) over (PER), arg_max(tags, id) filter (flag) over (PER) from l`, func(l Table) (Table, error) {
				return Totals(l, per, []Aggregate{call("sum", price), flagged(call("arg_max", tags, id))}, reread)
			})
		}
		add("folded totals", `select *, sum(small) over (PER), lead(id, 3) over (PER order by id), min(note) over (PER),
			arg_max(tags, id) filter (flag) over (PER) from l`, func(l Table) (Table, error) {
			return Window(l, per, nil, []WindowCall{{call("sum", small), 0}, {call("lead", id), 3}, {call("min", note), 0}, {flagged(call("arg_max", tags, id)), 0}})
		})
		add("sessions", `select * exclude (starts), if(moment is null, null, sum(starts) over (PER order by moment, id)) from (
			select *, coalesce(epoch(moment) - epoch(lag(moment) over (PER order by moment, id)) > 1800, true)::int as starts from l)`,
			func(l Table) (Table, error) { return Sessionize(l, per, moment, 30*time.Minute, "visit") })
	}
	queries = append(queries,
		query{"numbers in order", `select *, row_number() over (order by hot desc, small, id) as n, rank() over (order by hot desc, small) from l order by n`, true,
			func(l, _ Table) (Table, error) {
				return Window(l, nil, []Order{down(hot), up(small)}, []WindowCall{{call("row_number"), 0}, {call("rank"), 0}})
			}},
		query{"numbers in place", `select *, row_number() over (order by id) from l order by id`, true,
			func(l, _ Table) (Table, error) { return Window(l, nil, nil, []WindowCall{{call("row_number"), 0}}) }},
		query{"ranks with no order", `select *, rank() over () from l order by id`, true,
			func(l, _ Table) (Table, error) { return Window(l, nil, nil, []WindowCall{{call("rank"), 0}}) }})
	return append(queries, query{"running lists", `select *, list(word) over w, string_agg(word, '; ') filter (flag) over w
		from l window w as (partition by small, hot, tags order by moment, id)`, false, func(l, _ Table) (Table, error) {
		return Window(l, []int{small, hot, tags}, []Order{up(moment)}, []WindowCall{{call("list", word), 0}, {flagged(joined(word)), 0}})
	}})
}

var everySide = []Side{NeitherSide, LeftSide, RightSide}

func joinQueries() (queries []query) {
	const columns = "l.id, coalesce(l.hot, r.hot), coalesce(l.word, r.word), l.tags, l.note"
	narrow := []int{id, hot, word, tags, note}
	for kind, sql := range map[JoinKind]string{
		Inner:  "select " + columns + ", r.id, r.tags, r.note from l join r ON order by l.id, r.id",
		Left:   "select " + columns + ", r.id, r.tags, r.note from l left join r ON order by l.id, r.id",
		Full:   "select " + columns + ", r.id, r.tags, r.note from l full join r ON",
		Semi:   "select " + names(narrow) + " from l semi join r ON order by id",
		Anti:   "select " + names(narrow) + " from l anti join r ON order by id",
		Lookup: "select " + columns + ", r.id, r.tags, r.note from l left join (from r qualify id = min(id) over (partition by hot, word)) r ON order by l.id",
	} {
		sql = strings.ReplaceAll(sql, "ON", "on l.hot = r.hot and l.word = r.word")
		for _, broadcast := range everySide {
			ordered := broadcast == RightSide && kind != Full || broadcast == LeftSide && kind.onlyFilters()
			queries = append(queries, query{fmt.Sprint("join ", kind, broadcast), sql, ordered, func(l, r Table) (_ Table, err error) {
				if kind == Lookup {
					if r, err = KeepFirst(r, []int{hot, word}, nil, 1); err != nil {
						return r, err
					}
				}
				return Join(Project(l, narrow), Project(r, narrow), JoinSpec{Kind: kind, Left: []int{1, 2}, Right: []int{1, 2}, Broadcast: broadcast})
			}})
		}
	}
	return queries
}

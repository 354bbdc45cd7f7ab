package expr_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// A family is a kind of value for random expressions, with columns and forms of its own.
// In a form, «x» stands for any expression of family x, and «a|b» for a or b.
type family struct {
	columns map[string]string // name to type
	values  []string          // which the columns hold, and which stand as literals too
	forms   []string
}

const (
	textFormats = `«%Y-%m-%d %H:%M:%S.%f|%d/%b/%y %-H.%M %p %j|%a %A %B %-d %u %w %V %G %U %W|%c %g %%»`
	patterns    = `'«l+|^(.)(.)|(\w+) (\w+)|(é)?([a-z])$|(\d)(\D)»'`
	groups      = `'«^(.)(.)|(\w+) (\w+)|(é)?([a-z])$|(\d)(\D)»'`
)

var families = map[string]family{
	"int": {
		map[string]string{"i": "bigint", "j": "bigint"},
		strings.Fields("0 1 -1 2 3 -7 10 55 1000 -123456 4294967296 9007199254740993 9223372036854775807 -9223372036854775808"),
		[]string{
			"«int» «+|-|*|//|%» «int»", "-«int»", "abs(«int»)", "round(«int», «0|-1|-3|2»)", "«cast|try_cast»(«number» as bigint)",
			"length(«text»)", "len(«list»)", "strpos(«text», «text»)", "«year|month|day|hour|minute|second»(«time»)", "«date» - «date»",
			"date_diff('«year|quarter|month|week|day|minute|second|millisecond»', «time», «time»)", "epoch_ms(«time»)",
			"case «small» when 1 then 10::bigint when 2 then null when 1 then 11 when -3 then 12 when 0 then 13 «|else «int»» end",
			"«list»[«small»]", "list_sum(«list»)::bigint", "m[«text»]", "p.x", "«int»::varchar::bigint", "«bool»::bigint", "js.n::bigint",
		},
	},
	"small": {map[string]string{"k": "bigint", "n": "bigint"}, strings.Fields("0 1 2 3 5 9 12 -1 -2 -3"), nil},
	"float": {
		map[string]string{"f": "double", "g": "double"},
		strings.Fields("0 1 -1 0.5 2.5 -3.5 0.1 1234.5678 -0.005 0.995 2.675 0.35 1e-7 1e15 9.3e18 1e308 5e-324 'nan' 'inf' '-inf'"),
		[]string{
			"«float» «+|-|*|/|//|%» «number»", "«number» / «number»", "«abs|floor|ceil|round|ln|sqrt|-»(«float»)", "round(«float», «1|2|-1|20»)",
			"pow(«number», «small»)", "«number»::double", "epoch(«time»)", "floor(«int»)",
		},
	},
	"decimal": {
		map[string]string{"d": "decimal(12,2)", "e": "decimal(18,4)", "w": "decimal(30,6)"},
		strings.Fields("0.00 1.00 -1.50 2.50 0.05 12.35 -99.99 100.10 0.01 9999999999.99 -9999999999.99"),
		[]string{
			"«decimal» «+|-|*|%» «decimal»", "«decimal» «+|-|*|%» «int»", "«int» «+|*» «0.5|12.345»", "«decimal» «+|*» «2|100»",
			"«abs|floor|ceil|round|-»(«decimal»)", "round(«decimal», «1|3|-1|-4»)", "«coalesce|greatest»(«decimal», «int»)",
			"«cast|try_cast»(«exact» as decimal(«5,1|18,0|20,2|38,10»))", "try_cast(«float» as decimal(12,3))",
		},
	},
	"exact":  {forms: []string{"«int»", "«decimal»"}},
	"number": {forms: []string{"«int»", "«float»", "«decimal»"}},
	"text": {
		map[string]string{"s": "varchar", "u": "varchar"},
		[]string{
			"''", "' '", "'a'", "'l'", "'Hello World'", "'  héLlo wörld '", "'a,b,,c'", "','", "'日本語のテキスト and more'", "'😀x😀'", "'straße İ'",
			"'%l_%'", "'_'", "'%'", "'h%o%d_'", "'a%20b+%C3%A9%zz%'", "'it''s 4u'", "'aaa'", "'aa'",
		},
		[]string{
			"«lower|upper|trim|ltrim|rtrim|url_decode|md5|sha256»(«text»)", "trim(«text», «text»)", "«text» || «text»", "s || '-' || «int» || «text»", "concat(«text», «exact», «bool», «time»)",
			"substr(«text», «small»)", "substr(«text», «small», «small»)", "«left|right»(«text», «small»)", "«text»[«small»]", "«text»[«small»:«small»]",
			"replace(«text», «text», «text»)", "split_part(«text», «text», «small»)", "string_split(«text», «text»)[«small»]", "string_split(«text», ',')::varchar",
			"regexp_extract(«text», " + patterns + ")", "regexp_extract(«text», " + groups + ", «1|2»)", "regexp_extract_all(«text», " + groups + ", «0|1»)::varchar",
			"regexp_replace(«text», " + groups + `, '«\2\1|<\0>|$1\\»', '«|g|gi»')`, "strftime(«time», '" + textFormats + "')",
			"case «text» when 'a' then 'x' when '' then 'y' when 'aa' then null when 'a' then 'z' «|else «text»» end",
			"case when s in ('a', 'l') then 'x' when s = ' ' or s = 'l' then 'y' when s = '%' then '' when «s|u» = '_' then 'z' else s end",
			"«decimal»::varchar", "«list»::varchar", "«time»::varchar", "map_keys(m)[«small»]", "p.y", "p::varchar", "to_json(«text»)::varchar", "to_json(«list»)::varchar",
			"to_json({'a': «int», 'b': p, 'c': m, 'd': «date», 'e': «bool»})::varchar", "json_extract_string(js, '«$.n|$.a[1]|$.a[#-1]|/o/k|k|$.o|$.no»')", "js.a[«0|1|-1»]::varchar",
		},
	},
	"bool": {
		map[string]string{"b": "boolean", "c": "boolean"},
		[]string{"true", "false"},
		[]string{
			"«bool» «and|or» «bool»", "not «bool»", "«bool» is «true|not false»", "«number» «=|!=|<|<=|>|>=» «number»", "«text» «=|<>|<|>=» «text»",
			"«time» «=|<|>» «time»", "«list» «=|<» «list»", "«i|k|f|d|w» «=|!=|<|<=|>|>=» «0|1|2.5|-1|9223372036854775807»", "s «=|!=» '«a|aa|»'",
			"«k = 1|k in (0, 2)|b» or «k|n» = «2|3|null» or k = 5 «|or 9 = k»", "s = 'a' or «s|u» in ('aa', '') or lower(s) = 'l' or lower(s) = ' '",
			"f = 0 or f = 'nan' or f in (1, 2.5)", "case w when 1 then true when 2.5 then null when 1 then false when 0 then false else «bool» end",
			"«int» «|not» in (1, 3, «int», 55)", "«text» «|not» in ('a', «''|null»)", "«decimal» in (1, 2.5, 12.35)", "«number» «|not» between «number» and «number»",
			"«text» «like|not like|ilike» «text»", "s ilike '%L%' or s ilike 'a%' or lower(s) = ' ' or u ilike '%E%'", "«text» like '«%l%|_é%|%!%%|%a_|%o_w%»' escape '!'", "«starts_with|ends_with|contains»(«text», «text»)",
			"regexp_matches(«text», " + patterns + "«|, 'i'»)", "list_contains(«list», coalesce(«int», 1))", "«number» is «|not» null", "«int» is «|not» distinct from «int»",
		},
	},
	"date": {
		map[string]string{"dt": "date"},
		strings.Fields("'2026-03-29' '2025-10-26' '2024-02-29' '2026-01-31' '1969-12-31' '2000-01-01' '2025-12-31' '2026-03-08' '2018-11-04'"),
		[]string{"«date» «+|-» «1|30|365»", "date(«time»)"},
	},
	"timestamp": {
		map[string]string{"ts": "timestamptz", "t2": "timestamptz"},
		[]string{
			"'2026-03-29 00:59:59.999999Z'", "'2026-03-29 01:00:00Z'", "'2026-03-28 02:30:00'", "'2025-10-26 00:30:00Z'", "'2025-10-26 01:30:00Z'", "'2025-10-25 02:30:00'",
			"'2024-02-29 23:59:59.5'", "'2026-01-31 12:00:00+05:30'", "'1969-12-31 23:59:59.9996Z'", "'2018-11-04 03:00:00Z'", "'2018-02-18 02:30:00Z'", "'2040-12-31 18:00:00Z'",
		},
		[]string{
			"«timestamp» «+|-» interval («small») «year|month|week|day|hour|minute|second»", "«timestamp» «+|-» interval '«1 day 2 hours|1.5 hours|-01:30:00|1 month 1 day»'",
			"(«date» «+|-» interval («small») «month|day|hour»)::timestamptz", "date_trunc('«year|quarter|month|week|day|minute|second»', «time»)::timestamptz",
			"«date»::timestamptz", "to_timestamp(«exact» % 2000000000 / 7 + 1e9)", "strptime(strftime(«time», '%d.%m.%Y %H:%M'), '%d.%m.%Y %H:%M')::timestamptz",
			"«timestamp»::varchar::timestamptz",
		},
	},
	"time": {forms: []string{"«date»", "«timestamp»"}},
	"list": {
		map[string]string{"l": "bigint[]"},
		[]string{"[]", "[1]", "[3, 1, 2]", "[null, 55]", "[null]", "[9223372036854775807, 1, -7]"},
		[]string{"«list»[«small»:«small»]", "«list»[2:]", "[«int», «int»]", "concat(«list», «list»)", "try_cast(js.a as bigint[])"},
	},
	"map":    {map[string]string{"m": "map(varchar, bigint)"}, []string{`'{}'::json`, `'{"a":1,"l":null,"aa":3}'::json`}, nil},
	"struct": {map[string]string{"p": "struct(x bigint, y varchar)"}, []string{"{'x': 1, 'y': 'é, b'}", "{'x': null, 'y': 'q'}"}, nil},
	"json":   {map[string]string{"js": "json"}, []string{`'{"n":4,"a":[1,2,3],"o":{"k":"v\n"},"k":null}'`, `'{"n":"12","a":[],"k":true}'`, `'[1]'`}, nil},
}

// anyFamily are the forms that every family has. T stands for the family.
var anyFamily = []string{
	"case when «bool» then «T» when «bool» then «T» «|else «T»» end", "case «small» when 1 then «T» when «small» then «T» end",
	"«coalesce|nullif|least|greatest»(«T», «T»)",
}

// A generator makes random expressions.
type generator struct {
	*rand.Rand
	columns map[string][]string // by family
}

func (g generator) oneOf(choices []string) string { return choices[g.IntN(len(choices))] }

var hole = regexp.MustCompile(`«[^«»]*»`)

func (g generator) expression(name string, depth int) string {
	s, form := families[name], ""
	switch {
	case s.columns == nil:
		form, depth = g.oneOf(s.forms), depth+1
	case depth == 0 && g.IntN(4) == 0:
		return "(" + g.oneOf(s.values) + ")::" + s.columns[g.oneOf(g.columns[name])]
	case depth == 0 || s.forms == nil:
		return g.oneOf(g.columns[name])
	case g.IntN(8) == 0:
		form = strings.ReplaceAll(g.oneOf(anyFamily), "«T»", "«"+name+"»")
	default:
		form = g.oneOf(s.forms)
	}
	return g.fillIn(form, func(name string) string { return g.expression(name, g.IntN(depth)) })
}

// fillIn makes a form's choices, and asks operand for what stands in its other holes.
func (g generator) fillIn(form string, operand func(family string) string) string {
	const bar = "\x00" // keeps a finished part's || from being taken for a choice
	for hole.MatchString(form) {
		form = hole.ReplaceAllStringFunc(form, func(inside string) string {
			inside = strings.Trim(inside, "«»")
			if !strings.Contains(inside, "|") {
				return strings.ReplaceAll("("+operand(inside)+")", "|", bar)
			}
			return g.oneOf(strings.Split(inside, "|"))
		})
	}
	return strings.ReplaceAll(form, bar, "|")
}

// fill adds every family's columns to a table, and returns the SQL that makes the same one.
func (g generator) fill(t testing.TB, tb *table, rows int) string {
	var selected []string
	for _, name := range sortedKeys(families) {
		s := families[name]
		g.columns[name] = sortedKeys(s.columns)
		for _, column := range g.columns[name] {
			values := make([]string, rows)
			for i := range values {
				if values[i] = "null"; len(selected)%3 == 0 || g.IntN(8) > 0 {
					values[i] = g.oneOf(s.values)
				}
				values[i] = "(" + values[i] + ")::" + s.columns[column]
			}
			tb.add(t, column, s.columns[column], values...)
			selected = append(selected, "unnest(["+strings.Join(values, ", ")+"]) as "+column)
		}
	}
	return "select " + strings.Join(selected, ", ")
}

package expr_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

func sample(t testing.TB) *table {
	return newTable(t, "Europe/Berlin").
		add(t, "a", "int", "6", "7", "null").add(t, "b", "int", "3", "0", "0").
		add(t, "f", "float", "0.5", "1e308", "null").add(t, "amount", "decimal(12,2)", "1.25", "-3", "null").
		add(t, "s", "string", "'12'", "'1.5'", "null").
		add(t, "ts", "timestamp", "'2025-10-26 00:30Z'", "'2025-10-26 01:30Z'", "null").
		add(t, "l", "list<string>", "['1', '2']", "['x']", "null").
		add(t, "p", "struct<x int, q struct<y string, z int>>", "{x: 1, q: {y: 'u', z: 2}}", "{x: null, q: null}", "null").
		addUndeclared("raw", column.String, "2026-03-01", "2026-03-02", "2026-03-01").
		addUndeclared("doc", column.JSON, `{"k": "b\u00fcy", "n": 4, "tags": [1, 2]}`, `{"k": null}`, `7`)
}

func TestGuessesOfConditions(t *testing.T) {
	scope := expr.Scope{Columns: column.Schema{{Name: "n", Type: column.Of(column.Int)}, {Name: "s", Type: column.Of(column.String)}}}
	for text, want := range map[string][2]bool{
		"n between 1 and 5": {true, true}, "s in ('a', 'b') or s like '%c%'": {true, true}, "s is not null": {true, false}, "n <> 0": {true, false},
		"regexp_matches(s, 'a+')": {false, true}, "md5(n::string) < 'a'": {false, true}, "s like 'a'" + strings.Repeat(" or s like '%b_'", 30): {false, true},
	} {
		e, err := scope.Condition(text)
		require.NoError(t, err)
		assert.Equal(t, want, [2]bool{e.IsCheap(), e.Thins()}, text)
	}
}

func TestValuesAndFailures(t *testing.T) {
	tb := sample(t)
	const byZero = "! a // b: for 7 and 0, division by zero"
	for text, want := range map[string][]string{
		"a // b":                           {"2", byZero, "NULL"},
		"coalesce(a // b, 1 // b)":         {"2", byZero, "! 1 // b: for 1 and 0, division by zero"},
		"case when b != 0 then a // b end": {"2", "NULL", "NULL"},
		"case when b = 9 then 1 // 0 end":  {"NULL", "NULL", "NULL"},
		"b != 0 and a // b > 1":            {"true", "false", "false"},
		"b = 0 or a // b > 2":              {"false", "true", "true"},
		`['a\b', a::string]::string`:       {`['a\\b', 6]`, `['a\\b', 7]`, `['a\\b', NULL]`},
		"coalesce(a, a // b)":              {"6", "7", "NULL"},
		"try(coalesce(a // b, 5))":         {"2", "NULL", "5"},
		"try_cast(a // b as string)":       {"2", byZero, "NULL"},
		"s::int":                           {"12", `! s::int: cannot read "1.5" as int: it is not a whole number`, "NULL"},
		"try_cast(s as int)":               {"12", "NULL", "NULL"},
		"l::int[]":                         {"[1, 2]", `! l::int[]: cannot read "x" as int`, "NULL"},
		"f * 10":                           {"5.0", "! f * 10: for 1e+308 and 10.0, the result is out of range", "NULL"},
		"interval (a) day is distinct from interval 144 hour": {"false", "true", "true"},
		"ts + null":                            {"NULL", "NULL", "NULL"},
		"p.q.y":                                {"u", "NULL", "NULL"},
		"date_trunc('hour', ts)":               {"2025-10-26 02:00:00+02", "2025-10-26 02:00:00+01", "NULL"},
		"ts + ${idle}":                         {"2025-10-26 02:00:00+01", "2025-10-26 03:00:00+01", "NULL"},
		"raw = ${day}":                         {"true", "false", "true"},
		"s = ${name} or s = '${name}'":         {"false", "false", "NULL"},
		"'${n}:$${n}:' || a":                   {"3:${n}:6", "3:${n}:7", "NULL"},
		"raw::string < '2026-03-02'":           {"true", "false", "true"},
		"doc.k = 'büy'":                        {"true", "NULL", "NULL"},
		"doc.n::int + len(doc.tags)":           {"6", "NULL", "NULL"},
		"coalesce(doc.k, 'none')":              {"büy", "none", "none"},
		"doc.tags::list<int>":                  {"[1, 2]", "NULL", "NULL"},
		"regexp_matches('12', s || '(')  or b": {"! regexp_matches('12', s || '('): error parsing regexp: missing closing ): `12(`", "! regexp_matches('12', s || '('): error parsing regexp: missing closing ): `1.5(`", "NULL"},
	} {
		assert.Equal(t, want, tb.eval(t, text), text)
	}
}

func TestSelectLeavesOutFailedRows(t *testing.T) {
	tb := sample(t)
	e, err := tb.Condition("a // b is null")
	require.NoError(t, err)
	rows, failures := e.NewEvaluator().Select(&tb.batch)
	assert.Equal(t, []uint32{2}, rows)
	require.Len(t, failures, 1)
	assert.Equal(t, 1, failures[0].Row)
}

// marked puts « and » around the bytes that an error is about.
func marked(t *testing.T, text string, err error) string {
	e, ok := errors.AsType[*expr.Error](err)
	require.True(t, ok, "%s: %v", text, err)
	return text[:e.Start] + "«" + text[e.Start:e.End] + "»" + text[e.End:]
}

var unmark = strings.NewReplacer("«", "", "»", "")

func TestErrorsPointAtTheirCause(t *testing.T) {
	tb := sample(t)
	for want, message := range map[string]string{
		"'é' || «amuont»":                 `unknown column "amuont"; did you mean "amount"?`,
		`s = «"purchase"»`:                "text goes in single quotes",
		"«lowr»(s)":                       `did you mean "lower"?`,
		"p.q.«yy»":                        `p.q has no field "yy"; did you mean "y"?`,
		"a +«»":                           "expected a value, but the text ends here",
		"(a «b»)":                         `expected ")", not "b"`,
		"s = «'open»":                     "never closed",
		"a < b «<» 3":                     "do not chain",
		"a «&»& b":                        "write and",
		"a::«strng»":                      `did you mean "string"?`,
		"a::decimal(«39»,2)":              "a precision from 1 to 38",
		"'x«${nope}»'":                    `unknown parameter "nope"`,
		"«raw» < '5'":                     "raw has no declared type, so it cannot be ordered",
		"«raw» = 5":                       "cannot be used as a number",
		"1 + «doc.n»":                     "doc.n has no declared type",
		"coalesce(«raw», 0)":              "no declared type",
		"«coalesce(raw, '')» > 'a'":       "no declared type",
		"«doc.tags»[1]":                   "a list counts from 1 and json from 0",
		"lower(«a»)":                      "expected text, but a has the type int",
		"«a < s»":                         "a has the type int and s has the type string",
		"b = 0 and a = «'1.5'»":           `cannot read "1.5" as int`,
		"a + «1 // 0»":                    "division by zero",
		"«substr»(s)":                     "substr takes 2 to 3 arguments, not 1",
		"«sum»(a)":                        "sum is an aggregate",
		"«now»()":                         "use a parameter",
		"«ts - ts»":                       "an interval cannot be kept",
		"date_trunc(«'dya'», ts)":         `did you mean "day"?`,
		"regexp_matches(s, «'('»)":        "missing closing )",
		"regexp_extract(s, '(a)', «2»)":   "no group 2",
		`regexp_replace(s, 'a', «'\1'»)`:  "the number of a group",
		"strftime(ts, «'%Q'»)":            "%Q",
		"json_extract_string(s, «'$.*'»)": "cannot read the JSON path",
	} {
		text := unmark.Replace(want)
		_, err := tb.Compile(text)
		assert.Equal(t, want, marked(t, text, err))
		assert.ErrorContains(t, err, message, text)
	}
}

func TestLimits(t *testing.T) {
	tb := sample(t)
	for _, text := range []string{
		strings.Repeat("(", 1e5), strings.Repeat("not ", 1e5), "a" + strings.Repeat("+a", 1e5),
		"a::" + strings.Repeat("list<", 1e5), "a::int" + strings.Repeat("[]", 1e5),
	} {
		_, err := tb.Compile(text)
		assert.ErrorContains(t, err, "nests more than 1000 deep")
	}
	_, err := tb.Compile(strings.Repeat("nullif(", 60) + "a" + strings.Repeat(", 1)", 60))
	assert.ErrorContains(t, err, "too large")
}

func TestFormsAreKeptUntilComputedOn(t *testing.T) {
	one := func(typ column.Type, value int64, high ...int64) *column.Vector {
		return &column.Vector{Type: &typ, Len: 1, Ints: []int64{value}, High: high}
	}
	tb := newTable(t, "Europe/Berlin").
		addVector("small", one(column.Type{Kind: column.Int, Form: column.Int8}, 127)).
		addVector("huge", one(column.Type{Kind: column.Int, Form: column.Uint64}, -1)).
		addVector("fine", one(column.Type{Kind: column.Timestamp, Form: column.Nanos}, 5, 7)).
		addVector("wall", one(column.Type{Kind: column.Timestamp, Zoneless: true}, 0))
	for i, f := range tb.Columns {
		e, err := tb.Compile(f.Name)
		require.NoError(t, err)
		assert.Same(t, tb.Columns[i].Type, e.Type)
	}
	for text, want := range map[string]string{
		"small + 1": "128", "huge = 18446744073709551615": "true", "huge > 0": "true", "huge::string": "18446744073709551615",
		"huge + 0":    "! huge: for 18446744073709551615, the result is out of range",
		"epoch(wall)": "-3600.0", "hour(wall)": "0", "coalesce(fine, wall)": "1970-01-01 01:00:00.000005+01", "[huge][1] > 0": "! huge: for 18446744073709551615, the result is out of range",
	} {
		assert.Equal(t, []string{want}, tb.eval(t, text), text)
	}
	key, err := tb.SortKey("fine desc nulls first")
	require.NoError(t, err)
	assert.True(t, key.Descending && key.NullsFirst)
	assert.Equal(t, []string{"5007"}, tb.spell(key.Expr.NewEvaluator().Eval(&tb.batch)))
}

func TestUsesAndCanFail(t *testing.T) {
	tb := sample(t)
	e, err := tb.Compile("p.q.z > a and lower(s) = 'x' and try(a // b) = 1")
	require.NoError(t, err)
	assert.Equal(t, []expr.Use{{Column: 7, Fields: []string{"q", "z"}}, {Column: 0}, {Column: 4}, {Column: 0}, {Column: 1}}, e.Uses())
	assert.Len(t, e.Conjuncts(), 3)
	assert.False(t, e.CanFail())
	e, err = tb.Compile("abs(f + 1) > 0")
	require.NoError(t, err)
	assert.True(t, e.CanFail())
}

func TestBounds(t *testing.T) {
	tb := sample(t)
	for text, want := range map[string]string{
		"a between 1 and 2 + 3":        "a[1 NULL] a[NULL 5] ",
		"10 > amount and s = 'x'":      "amount[NULL 10.00] s[x x] ",
		"a in (7, -2, 3)":              "a[-2 7] ",
		"date(ts) = ${day}":            "ts[2026-03-01 00:00:00+01 2026-03-01 23:59:59.999999+01] ",
		"f > 1 and f < 2":              "f[NULL 2.0] ",
		"a != 1 and (a = 1 or b = 1)":  "",
		"a in (1, b) and a + 1 < 3":    "",
		"not a < 3 and amount = 1.005": "",
	} {
		e, err := tb.Condition(text)
		require.NoError(t, err)
		var got strings.Builder
		for _, b := range e.Bounds() {
			assert.Same(t, tb.Columns[b.Column].Type, b.Limits.Type)
			fmt.Fprintf(&got, "%s%v ", tb.Columns[b.Column].Name, tb.spell(b.Limits, nil))
		}
		assert.Equal(t, want, got.String(), text)
	}
}

func TestSplit(t *testing.T) {
	tb := sample(t)
	day, err := tb.Compile("date(ts)")
	require.NoError(t, err)
	split := tb.Group([]expr.Key{{Name: "day", Expr: day}, {Name: "b", Expr: tb.Column(1)}})
	outer, err := split.Compile("date_diff('second', min(ts), max(ts)) + b + day(DATE(ts)) + year(day)")
	require.NoError(t, err)
	for _, text := range []string{"MAX( ts )", "sum(amount) filter (where s = 'x')", "sum(amount) filter (where s = 'y')", "first(raw order by ts desc)", "median(a)", "quantile_cont(a, 0.5)"} {
		_, err := split.Compile(text)
		require.NoError(t, err, text)
	}
	var calls []string
	for _, call := range split.Calls {
		calls = append(calls, call.Name+" "+call.Type.String())
	}
	assert.Equal(t, []string{"min timestamp", "max timestamp", "sum decimal(38,2)", "sum decimal(38,2)", "first string", "quantile_cont float"}, calls)

	groups := newTable(t, "UTC").add(t, "", "date", "'2000-01-30'").add(t, "", "int", "400").
		add(t, "", "timestamp", "'2000-01-30 10:00:00'").add(t, "", "timestamp", "'2000-01-30 10:00:05'")
	assert.Equal(t, []string{"2435"}, groups.spell(outer.NewEvaluator().Eval(&groups.batch)))

	for want, message := range map[string]string{
		"«amuont»": `"amount"?`, "«dya»": `"day"?`, "max(a) + «a»": "not a key", "sum(«max»(a))": "not inside another", "«rank»()": "only in a window", "min(«raw»)": "no declared type",
		"first(a order by «raw»)": "no declared type", "«sum»(*)": "only count(*)", "quantile_cont(a, «2»)": "from 0 to 1",
	} {
		text := unmark.Replace(want)
		_, err := split.Compile(text)
		assert.Equal(t, want, marked(t, text, err))
		assert.ErrorContains(t, err, message, text)
	}
}

func TestWindowSplit(t *testing.T) {
	tb := sample(t)
	split := tb.Window()
	outer, err := split.Compile("a - lag(a, 2, 0.5)")
	require.NoError(t, err)
	assert.Equal(t, []expr.Use{{Column: 0}, {Column: len(tb.Columns)}}, outer.Uses())
	lag := split.Calls[0]
	assert.Equal(t, []any{"lag", 2, 2, "decimal(20,1)"}, []any{lag.Name, lag.Offset, len(lag.Args), lag.Type.String()})
}

func TestParseType(t *testing.T) {
	for text, want := range map[string]string{
		"DECIMAL(12, 2)": "decimal(12,2)", "numeric": "decimal(18,3)", "double precision": "float", "varchar(9)[][]": "list<list<string>>",
		"timestamp with time zone": "timestamp", "map<string,list<int>>": "map<string, list<int>>", "MAP(TEXT, BLOB)": "map<string, bytes>",
		`struct("a b" BIGINT, C: bool)`: "struct<a b int, C bool>",
	} {
		got, err := expr.ParseType(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.String())
	}
}

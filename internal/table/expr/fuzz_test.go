package expr_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// everyType returns a table with a column of each type, and a maker of expressions over it.
func everyType(t testing.TB) (*table, generator) {
	g, tb := generator{rand.New(rand.NewPCG(7, 7)), map[string][]string{}}, newTable(t, "Europe/Berlin")
	g.fill(t, tb, 3)
	tb.addUndeclared("raw", column.String, "1", "", "\x80\xff").addUndeclared("doc", column.JSON, `{"a":[1]}`, `"\n"`, "2")
	return tb, g
}

// checkAnyText expects text to give an error that points into it, or an expression that can be run.
func checkAnyText(t *testing.T, tb *table, text string) {
	_, typeErr := expr.ParseType(text)
	_, sortErr := tb.SortKey(text)
	_, groupErr := tb.Group([]expr.Key{{Name: "key", Expr: tb.Column(0)}}).Condition(text)
	_, windowErr := tb.Window().Compile(text)
	e, err := tb.Compile(text)
	for _, err := range []error{typeErr, sortErr, groupErr, windowErr, err} {
		if at, ok := errors.AsType[*expr.Error](err); err != nil {
			require.True(t, ok && 0 <= at.Start && at.Start <= at.End && at.End <= len(text), "%q: %#v", text, err)
		}
	}
	if err != nil {
		return
	}
	values, failures := e.NewEvaluator().Eval(&tb.batch)
	require.True(t, values.Type.Equal(e.Type), text)
	require.True(t, len(failures) == 0 || e.CanFail(), text)
	require.Len(t, tb.spell(values, failures), tb.batch.Len, text)
	checkInPieces(t, tb, e, tb.spell(values, failures))
	e.Bounds()
}

func FuzzCompile(f *testing.F) {
	tb, g := everyType(f)
	for _, name := range sortedKeys(families) {
		for range 8 {
			f.Add(g.expression(name, 2))
		}
	}
	for _, text := range []string{
		"'${n}$${'||${day}", "map<string,list<decimal(3,1)>>", "i desc nulls first", "lag(doc.a, 2, raw)", `"s" -- note`,
		"string_agg(distinct s, ',' order by i) filter (where b) > key", "extract(year from ts - ${idle} * 2)",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkAnyText(t, tb, text) })
}

// A fuzzer that changes bytes seldom finds a function with an argument of the wrong type.
func TestEveryFormWithAnyOperands(t *testing.T) {
	tb, g := everyType(t)
	operands := []string{"null", "'1'", "'day'", "'a'", "[]", "[null]", "1", "-1.5", "raw", "doc", "interval 1 day", "(ts - t2)", "'a'::bytes", "[doc]", "[p]"}
	for _, f := range tb.Columns {
		operands = append(operands, f.Name)
	}
	forms := []string{
		"«x»[«x»]", "«x».x", "«x» in «x»", "«x» in («x», «x»)", "«x» «+|-|*» «x»", "try(«x»)", "«sum|min|median|list|string_agg»(«x»)", "lag(«x», 1, «x»)",
		"«cast|try_cast»(«x» as «json|bytes|bool|date|string|float|list<json>|map<int,date>|struct<y int>»)", "date_trunc(«x», «x»)", "«map_keys|to_json»(«x»)",
		"«regexp_extract|regexp_matches|json_extract_string|strftime|strptime»(«x», «x»)", "regexp_replace(«x», «x», «x»)",
	}
	for _, name := range sortedKeys(families) {
		forms = append(forms, families[name].forms...)
	}
	for range 40 * *count {
		checkAnyText(t, tb, g.fillIn(g.oneOf(append(forms, anyFamily...)), func(string) string { return g.oneOf(operands) }))
	}
}

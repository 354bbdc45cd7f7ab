package expr_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

var (
	seed  = flag.Uint64("seed", 1, "of the random expressions")
	count = flag.Int("expressions", 400, "how many random expressions to try in each zone")
)

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func TestRandomExpressionsAgreeWithDuckDB(t *testing.T) {
	const rows = 48
	db := duckdbtest.Open(t)
	compared := 0
	zones := []string{"UTC", "Europe/Berlin", "America/Sao_Paulo", "Asia/Kathmandu"}
	for z, zone := range zones {
		g, tb := generator{rand.New(rand.NewPCG(*seed, uint64(z))), map[string][]string{}}, newTable(t, zone)
		db.Query(fmt.Sprintf("set timezone = '%s'; create or replace table t as %s", zone, g.fill(t, tb, rows)))
		for range *count {
			text := g.expression(g.oneOf([]string{"int", "float", "decimal", "text", "text", "bool", "bool", "date", "timestamp", "list"}), 1+g.IntN(3))
			e, err := tb.Compile(text)
			if err != nil {
				assert.True(t, isStatedDifference(err.Error()) || db.Try("select "+text+" from t").Error != "", "%s: %v", text, err)
				continue
			}
			ours := tb.spell(e.NewEvaluator().Eval(&tb.batch))
			checkInPieces(t, tb, e, ours)
			compared += compareWithDuckDB(t, db, zone+": "+text, e, ours)
		}
	}
	t.Logf("%d values compared", compared)
	assert.Greater(t, compared, len(zones)**count*rows*3/4, "too few values were compared")
}

func isStatedDifference(message string) bool {
	return strings.Contains(message, "division by zero") || strings.Contains(message, "out of range")
}

// compareWithDuckDB expects DuckDB to give our values for the rows that did not
// fail, and to give no finite value for a row that did.
func compareWithDuckDB(t *testing.T, db *duckdbtest.DB, label string, e *expr.Expr, ours []string) (compared int) {
	good, bad := []string{"-1"}, -1
	for row, value := range ours {
		if !strings.HasPrefix(value, "! ") {
			good = append(good, strconv.Itoa(row))
		} else if bad = row; !e.CanFail() {
			t.Errorf("%s cannot fail, but: %s", label, value)
		}
	}
	const query = "with r as materialized (select *, rowid as id from t where rowid in (%s)) select %s, id from r order by id"
	theirs := db.Try(fmt.Sprintf(query, strings.Join(good, ", "), e))
	if theirs.Error != "" {
		// DuckDB computes the operands of these that come after the answer is known, and may fail there.
		assert.Regexp(t, ` in \(| between `, label, theirs.Error)
		return 0
	}
	want, err := expr.ParseType(theirs.Types[0])
	require.NoError(t, err, label)
	if want.Precision == column.MaxDigits && want.Scale < e.Type.Scale {
		return 0 // DuckDB has dropped decimal places to make room, which we never do
	}
	assert.Equal(t, want.String(), e.Type.String(), label)
	for _, cells := range theirs.Rows {
		row, _ := strconv.Atoi(*cells[1])
		if want := *cmp.Or(cells[0], new("NULL")); !sameValue(e.Type, want, ours[row]) {
			t.Errorf("%s: DuckDB gives %q and we give %q for %v", label, want, ours[row], inputs(db, e, row))
			break
		}
	}
	if bad >= 0 && !strings.Contains(ours[bad], "division by zero") {
		// The part that failed leads the message, unless it was too long to show.
		part, _, _ := strings.Cut(ours[bad][2:], ": ")
		if alone := db.Try(fmt.Sprintf(query, strconv.Itoa(bad), part)); alone.Error == "" && part == e.String() {
			assert.Contains(t, *cmp.Or(alone.Rows[0][0], new("inf")), "inf", "%s: %s", label, ours[bad])
		}
	}
	return len(theirs.Rows)
}

func inputs(db *duckdbtest.DB, e *expr.Expr, row int) (values []string) {
	all := db.Try(fmt.Sprint("select * from t where rowid = ", row))
	for _, use := range e.Uses() {
		values = append(values, all.Names[use.Column]+"="+*cmp.Or(all.Rows[0][use.Column], new("NULL")))
	}
	return values
}

// sameValue allows floats the last bits, in which math libraries differ.
func sameValue(t *column.Type, a, b string) bool {
	x, xErr := strconv.ParseFloat(strings.Replace(a, "-nan", "nan", 1), 64)
	y, yErr := strconv.ParseFloat(strings.Replace(b, "-nan", "nan", 1), 64)
	if t.Kind != column.Float || xErr != nil || yErr != nil {
		return a == b
	}
	return column.CompareFloats(x, y) == 0 || math.Abs(x/y-1) < 1e-14
}

// checkInPieces expects the same answers when one evaluator is given batches of
// changing sizes, and when a condition selects its rows.
func checkInPieces(t *testing.T, tb *table, e *expr.Expr, whole []string) {
	ev, random := e.NewEvaluator(), rand.New(rand.NewPCG(1, 2))
	var selection column.BatchSelection
	for _, size := range []int{5, 0, 70, 1, 9} {
		rows, want := make([]uint32, size), make([]string, size)
		for i := range rows {
			rows[i] = random.Uint32N(uint32(tb.batch.Len))
			want[i] = whole[rows[i]]
		}
		batch := selection.Of(&tb.batch, rows)
		require.Equal(t, want, tb.spell(ev.Eval(batch)), e)
		if e.Type.Kind == column.Bool {
			selected, _ := ev.Select(batch)
			for i, value := range want {
				require.Equal(t, value == "true", slices.Contains(selected, uint32(i)), "%s: %s", e, value)
			}
		}
	}
}

func TestAggregatesHaveDuckDBsTypes(t *testing.T) {
	db, tb := duckdbtest.Open(t), newTable(t, "UTC")
	db.Query("create table t as " + generator{rand.New(rand.NewPCG(1, 1)), map[string][]string{}}.fill(t, tb, 1))
	for _, text := range []string{
		"count(*)", "count(distinct p)", "approx_count_distinct(s)", "sum(f)", "sum(d)", "avg(i)", "avg(w)", "stddev(d)", "median(i)", "median(e)",
		"median(dt)", "quantile_cont(ts, 0.9)", "min(s)", "max(l)", "arg_min(d, ts)", "arg_max(p, i)", "first(m order by i)", "last(b)", "list(distinct e)",
		"string_agg(i, '-' order by f desc)", "sum(d) filter (where b) * 2", "coalesce(sum(e), 0) / count(*)",
	} {
		e, err := tb.Group(nil).Compile(text)
		require.NoError(t, err, text)
		want, err := expr.ParseType(db.Query("select typeof(" + text + ") from t")[0][0])
		require.NoError(t, err, text)
		assert.Equal(t, want.String(), e.Type.String(), text)
	}
}

package expr_test

import (
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
)

var usual = []string{
	"k > 2", "k > 2 and s = 'aa'", "d between 0 and 50 or f < 1", "date(ts) = ${day}", "s in ('a', 'aa', 'l')", "s like '%l%d'", "k * 3 + n", "d * (1 - 0.05)", "d * k",
	"d / 3 + k", "case when k > 2 then d else 0 end", "coalesce(s, u)", "lower(s)", "substr(s, 2, 3)", "split_part(s, ',', 2)", "date_trunc('hour', ts)", "month(ts)",
	"ts + interval 1 day", "k::string::int", "try(n // k)", "strftime(ts, '%Y-%m')", "js ->> '$.n'", "js.n", "list_contains(l, 1)",
}

// stepOf returns a function that runs an expression on a full batch in random order.
func stepOf(t testing.TB, text string) func() {
	g, tb := generator{rand.New(rand.NewPCG(3, 3)), map[string][]string{}}, newTable(t, "Europe/Berlin")
	g.fill(t, tb, 32)
	rows := make([]uint32, column.BatchRows)
	for i := range rows {
		rows[i] = g.Uint32N(32)
	}
	batch := new(column.BatchSelection).Of(&tb.batch, rows)
	e, err := tb.Compile(text)
	require.NoError(t, err)
	ev := e.NewEvaluator()
	if e.Type.Kind == column.Bool {
		return func() { ev.Select(batch) }
	}
	return func() { ev.Eval(batch) }
}

func TestNothingIsAllocatedOnceWarm(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector adds allocations of its own")
	}
	for _, text := range usual {
		assert.Zero(t, testing.AllocsPerRun(3, stepOf(t, text)), text)
	}
}

func BenchmarkUsual(b *testing.B) {
	for _, text := range usual {
		b.Run(text, func(b *testing.B) {
			for step := stepOf(b, text); b.Loop(); {
				step()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*column.BatchRows), "ns/row")
		})
	}
}

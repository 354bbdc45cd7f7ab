package expr_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

func TestATeamGivesWhatEachWouldAlone(t *testing.T) {
	const distinct = 12
	g, tb := generator{rand.New(rand.NewPCG(*seed, 13)), map[string][]string{}}, newTable(t, "Europe/Berlin")
	g.fill(t, tb, distinct)
	forms := []string{
		"%[1]s", "try(%[1]s)", "case when %[2]s then %[1]s end", "coalesce(try(%[1]s), %[1]s)", "(%[1]s) is null or (%[2]s)",
		"case when (%[1]s) is null then null when %[2]s then %[1]s end", "[%[1]s, %[1]s]",
	}
	for range 3 * *count {
		part, condition := g.expression(g.oneOf([]string{"int", "text", "bool", "list"}), 1+g.IntN(3)), g.expression("bool", 1+g.IntN(2))
		team := expr.NewTeam(nil)
		var texts []string
		var members, loners []*expr.Evaluator
		for range 4 {
			text := fmt.Sprintf(g.oneOf(forms), part, condition)
			if e, err := tb.Compile(text); err == nil {
				texts, members, loners = append(texts, text), append(members, team.Add(e)), append(loners, expr.Unshared(e).NewEvaluator())
			}
		}
		for range 4 {
			rows := make([]uint32, g.IntN(6))
			for i := range rows {
				rows[i] = g.Uint32N(distinct)
			}
			b := new(column.BatchSelection).Of(&tb.batch, rows)
			team.NextBatch()
			for i, member := range members {
				require.Equal(t, tb.spell(loners[i].Eval(b)), tb.spell(member.Eval(b)), texts[:i+1])
			}
		}
	}
}

func TestATeamComputesACallOnce(t *testing.T) {
	tb, team := newTable(t, "UTC").add(t, "s", "string", "'A'", "'b'"), expr.NewTeam(nil)
	var results []*column.Vector
	for _, text := range []string{"lower(s)", "lower(s)", "upper(s)"} {
		e, err := tb.Compile(text)
		require.NoError(t, err)
		values, _ := team.Add(e).Eval(&tb.batch)
		results = append(results, values)
	}
	require.Same(t, results[0], results[1])
	require.NotSame(t, results[0], results[2])
}

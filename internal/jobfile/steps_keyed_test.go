package jobfile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestPivotsGiveDuckDBsAnswers(t *testing.T) {
	o, files := newKeyedFiles(t)
	for seed := range 20 * *moreSeeds {
		random := rand.New(rand.NewPCG(seed, 14))
		key := pick(random, "few", "few % 3", "rising", "name")
		var entries, calls []string
		for i := range 12 {
			condition := fmt.Sprintf(pick(random, "name = 'n%d'", "month(day) = %d", "few = %d", "scattered %% 9 != %d"), i)
			call := pick(random, "sum(scattered) filter (where %s)", "count(*) filter (where %s)", "max(price) filter (where %s)",
				"min(name) filter (where %s)", "sum(case when %s then id else 0 end)", "count(if(%s, id, null))")
			calls = append(calls, fmt.Sprintf(call, condition))
			entries = append(entries, fmt.Sprintf("c%d: %q", i, calls[i]))
		}
		job := fmt.Sprintf("from: %s\nsteps: [{group: [{k: %q}], aggregate: {%s}}, {sort: k}]\nto: {path: '-', format: csv, header: false}",
			pick(random, files...), key, strings.Join(entries, ", "))
		want := o.lines(fmt.Sprintf("select %s as k, (%s)::varchar from facts group by k order by k", key, strings.Join(calls, ")::varchar, (")))
		if got, err := tryJob(t, rdd.Config{Cores: 2}, false, job); err != nil || got != want {
			t.Fatalf("seed %d: %v\n%s\ngot %.200q\nwant %.200q", seed, err, job, got, want)
		}
	}
}

package jobfile

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestLimitsOnRanksGiveDuckDBsAnswers(t *testing.T) {
	o, files := newKeyedFiles(t)
	for seed := range 40 * *moreSeeds {
		random := rand.New(rand.NewPCG(seed, 10))
		per, order := pick(random, "", "few", "name", "rising", "few, day"), pick(random, "scattered", "far desc", "price desc, name", "name nulls first")
		call, ties := pick(random, "row_number()", "rank()"), ""
		if call == "row_number()" {
			ties = ", id"
		}
		where := pick(random, "n = 1", "n <= 3", "n < 30 and few > 5", "n between 2 and 4", "n in (1, 40)", "n > 19990", "n < 0", "n < 2.5", "3 >= n or id = 7")
		job := fmt.Sprintf("from: %s\nsteps: [{window: {per: [%s], order: [%s], set: {n: %s}}}, {where: %q}, {select: [id, n]}, {sort: id}]\nto: {path: '-', format: csv, header: false}",
			files[0], per, order, call, where)
		want := o.lines(fmt.Sprintf("select id, %s over (partition by %s order by %s%s) as n from facts qualify %s order by id", call, cmp.Or(per, "null"), order, ties, where))
		if got, err := tryJob(t, rdd.Config{Cores: 2}, false, job); err != nil || got != want {
			t.Fatalf("seed %d: %v\n%s\ngot %.100q\nwant %.100q", seed, err, job, got, want)
		}
	}
}

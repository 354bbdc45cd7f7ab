package jobfile

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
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

func TestWindowTotalsGiveDuckDBsAnswers(t *testing.T) {
	o, files := newKeyedFiles(t)
	o.Query(fmt.Sprintf("copy facts to '%s/facts.csv'", o.dir))
	inputs := []string{files[0], "{path: facts.csv, columns: {id: int, few: int, scattered: int, rising: int, name: string}}"}
	for seed := range 30 * *moreSeeds {
		random := rand.New(rand.NewPCG(seed, 11))
		per, before := pick(random, "", "few", "name", "id", "rising", "few, day"), pick(random, "true", "few > 10", "name is not null")
		call, after := pick(random, "sum(scattered)", "count(*)", "max(name)", "count(distinct few)"), pick(random, "true", "few < 20", "id % 3 = 0")
		job := fmt.Sprintf("from: %s\nsteps: [{where: %q}, {window: {per: [%s], set: {n: %q}}}, {where: %q}, {select: [id, n]}, {sort: id}]\nto: {path: '-', format: csv, header: false}",
			pick(random, inputs...), before, per, call, after)
		job = strings.Replace(job, `{where: "true"}, `, "", 2)
		want := o.lines(fmt.Sprintf("select id, n from (select *, %s over (partition by %s) as n from facts where %s) where %s order by id", call, cmp.Or(per, "null"), before, after))
		if got, err := tryJob(t, rdd.Config{Cores: 2, SplitSize: 100 << 10}, false, job); err != nil || got != want {
			t.Fatalf("seed %d: %v\n%s\ngot %.100q\nwant %.100q", seed, err, job, got, want)
		}
	}
}

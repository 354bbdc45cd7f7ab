package jobfile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestHeadsOfJoinsGiveDuckDBsAnswers(t *testing.T) {
	o, files := newKeyedFiles(t)
	defer func(size int64) { smallSide = size }(smallSide)
	for seed := range 60 * *moreSeeds {
		random := rand.New(rand.NewPCG(seed, 12))
		smallSide = pick[int64](random, 0, 64<<20)
		a, b := o.randomKeys(random, "a"), o.randomKeys(random, "b")
		kind, where := pick(random, "left", "left", "left", "inner"), pick(random, "id >= 0", "id >= 0", "few > 10", "a_id is null", "b_id > 50")
		order, n := pick(random, "scattered", "few desc", "price desc, name", "name nulls first", "length(name), far", "a_id desc"), pick(random, 1, 7, 3000)
		steps := []string{fmt.Sprintf("{join: a, by: [%s], kind: left}", a), fmt.Sprintf("{join: b, by: [%s], kind: %s}", b, kind), "{where: " + where + "}", "{sort: [" + order + "]}"}
		if random.IntN(2) == 0 {
			steps[2], steps[3] = steps[3], steps[2]
		}
		job := fmt.Sprintf("inputs: {a: a.parquet, b: b.parquet}\nfrom: %s\nsteps: [%s, {limit: %d}, {select: [id, a_id, b_id]}]\nto: {path: '-', format: csv, header: false}",
			files[0], strings.Join(steps, ", "), n)
		want := o.lines(fmt.Sprintf("select id, a_id, b_id from facts left join a using (%s) %s join b using (%s) where %s order by %s, id limit %d", a, kind, b, where, order, n))
		if got, err := tryJob(t, rdd.Config{Cores: 2, SplitSize: 100 << 10}, false, job); err != nil || got != want {
			t.Fatalf("seed %d: %v\n%s\ngot %.100q\nwant %.100q", seed, err, job, got, want)
		}
	}
}

func TestOnlyAHeadIsLookedUpButEveryKeyOfTheLookupIsChecked(t *testing.T) {
	o, files := newKeyedFiles(t)
	o.Query(fmt.Sprintf("copy (select unnest([-1, -1]) as id, 'x' as tag) to '%s/tags.parquet'", o.dir))
	job := fmt.Sprintf("inputs: {tags: tags.parquet}\nfrom: %s\nsteps: [{lookup: tags, by: id}, {sort: few}, {limit: 3}]\nto: {path: '-', format: csv}", files[0])
	if plan, err := tryJob(t, rdd.Config{}, true, job); err != nil || strings.Count(plan, "top shuffle") != 2 {
		t.Errorf("%v\n%s", err, plan)
	}
	if _, err := tryJob(t, rdd.Config{}, false, job); err == nil || !strings.Contains(err.Error(), "more than one row with id = -1") {
		t.Errorf("got %v", err)
	}
}

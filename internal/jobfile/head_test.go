package jobfile

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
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

func TestHeadsOfFilesGiveDuckDBsAnswers(t *testing.T) {
	o, files := newKeyedFiles(t)
	for _, first := range []string{"id", "rising", "day", "name", "price", "scattered"} {
		for _, direction := range []string{"", "desc", "desc nulls first"} {
			for i, n := range []int{1, 2048, 2049, 17_500, 30_000} {
				where := []string{"true", "true", "few > 30"}[i%3]
				job := fmt.Sprintf("from: %s\nsteps: [{where: %q}, {sort: [%s %s]}, {limit: %d}, {select: [id]}]\nto: {path: '-', format: csv, header: false}", files[0], where, first, direction, n)
				want := o.lines(fmt.Sprintf("select id from facts where %s order by %s %s, id limit %d", where, first, direction, n))
				if got, err := tryJob(t, rdd.Config{Cores: 2, SplitSize: 100 << 10}, false, strings.Replace(job, `{where: "true"}, `, "", 1)); err != nil || got != want {
					t.Fatalf("%v\n%s\ngot %.100q\nwant %.100q", err, job, got, want)
				}
			}
		}
	}
}

func TestAHeadSparesRowGroupsUnlessRowsMayBeDropped(t *testing.T) {
	o, files := newKeyedFiles(t)
	o.damage(t, files[0], "row_group_id = 4 and path_in_schema = 'far'")
	job := "from: " + files[0] + "\nsteps: [{sort: %s}, {limit: 2}, {aggregate: {n: count(far), last: max(id)}}]\nto: {path: '-', format: csv, header: false}"
	for order, want := range map[string]string{"id desc": "2,19999\n", "day": "2,1\n"} {
		if got := mustRun(t, fmt.Sprintf(job, order)); got != want {
			t.Errorf("by %s: got %q", order, got)
		}
		if _, err := tryJob(t, rdd.Config{}, false, "bad_rows: {max: 1}\n"+fmt.Sprintf(job, order)); err == nil {
			t.Errorf("by %s: rows were spared though others might be bad", order)
		}
	}
}

func TestRowsThatAreBeatenAreSkippedInAnyOrderOfValues(t *testing.T) {
	o, _ := newKeyedFiles(t)
	file := filepath.Join(t.TempDir(), "mixed.parquet")
	o.lines(fmt.Sprintf(`copy (select id, h %% 7 as few, (h %% 50)::smallint as ties, h::ubigint as large, (h %% 9973 / 100)::decimal(7, 2) as price,
		case when h %% 5000 = 0 then h %% 1000 end as rare, timestamp '2026-01-01' + to_seconds(h %% 99991) as seen,
		case h %% 9001 when 0 then 'nan'::float when 1 then -0.0 when 2 then null else (h %% 30011 / 7)::float end as weight
		from (select range as id, hash(range) as h from range(60000))) to '%s' (row_group_size 16384)`, file))
	for i, first := range []string{"id", "ties", "large", "price", "rare", "seen", "weight"} {
		for j, direction := range []string{"", "desc"} {
			for k, n := range []int{1, 20, 1024} {
				where := []string{"few >= 0", "few = 3"}[(i+j+k)%2]
				job := fmt.Sprintf("from: %s\nsteps: [{where: %s}, {sort: [%s %s, id desc]}, {limit: %d}, {select: [id, few]}]\nto: {path: '-', format: csv, header: false}", file, where, first, direction, n)
				want := o.lines(fmt.Sprintf("select id, few from '%s' where %s order by %s %s, id desc limit %d", file, where, first, direction, n))
				if got, err := tryJob(t, rdd.Config{Cores: 1 + k, SplitSize: 200 << 10}, false, job); err != nil || got != want {
					t.Fatalf("%v\n%s\ngot %.100q\nwant %.100q", err, job, got, want)
				}
			}
		}
	}
}

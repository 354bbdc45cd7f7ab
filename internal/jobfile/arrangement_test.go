package jobfile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestStepsAfterSessionsGiveDuckDBsAnswers(t *testing.T) {
	o, _ := newKeyedFiles(t)
	o.Query(fmt.Sprintf(`set timezone = 'UTC'; create table events as select id, few, name, price,
		timestamptz '2026-01-01' + to_minutes(scattered // 4) as ts from facts; copy events to '%s/events.parquet';
		create table visits as select * exclude (starts), if(ts is null, null, sum(starts) over (partition by few order by ts, id)) as visit
		from (select *, coalesce(ts - lag(ts) over (partition by few order by ts, id) > interval 15 minute, true)::int as starts from events)`, o.dir))
	for seed := range 40 * *moreSeeds {
		random := rand.New(rand.NewPCG(seed, 15))
		steps, sql := []string{"{sessionize: {per: few, time: ts, gap: 15m, as: visit}}"}, "(select *, id as n from visits)"
		steps = append(steps, "{set: {n: id}}")
		for range random.IntN(3) {
			per, order := pick(random, "few", "few", "few, visit", "visit, few", "visit"), pick(random, "ts", "ts", "ts", "ts desc", "price")
			call, ties := pick(random, "lag(n)", "lead(n, 700)", "max(n)", "row_number()", "rank()", "count(distinct name)"), ", id"
			if call == "rank()" {
				ties = ""
			}
			where := pick(random, "id >= 0", "id % 3 > 0", "n <= 3")
			steps = append(steps, fmt.Sprintf("{window: {per: [%s], order: [%s], set: {n: %q}}}, {where: %q}", per, order, call, where))
			sql = fmt.Sprintf("(from (select * replace (%s over (partition by %s order by %s%s) as n) from %s) where %s)", call, per, order, ties, sql, where)
		}
		keys := pick(random, "few", "few, visit", "visit, few", "visit", "few, name")
		job := fmt.Sprintf("from: events.parquet\nsteps: [%s, {group: [%s], aggregate: {a: sum(n * id), b: count(*)}}, {sort: [%[2]s]}]\nto: {path: '-', format: csv, header: false}",
			strings.Join(steps, ", "), keys)
		want := o.lines(fmt.Sprintf("select %s, sum(n * id), count(*) from %s group by all order by %[1]s", keys, sql))
		if got, err := tryJob(t, rdd.Config{Cores: 2}, false, job); err != nil || got != want {
			t.Fatalf("seed %d: %v\n%s\ngot %.100q\nwant %.100q", seed, err, job, got, want)
		}
	}
}

func TestRowsThatAreArrangedAreNotShuffledAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "events.csv", "who,ts,n\na,2026-01-01 10:00,1\n")
	const sessions = "from: {path: events.csv, columns: {ts: timestamp, n: int}}\nto: {path: out, format: csv}\nsteps: [{sessionize: {per: who, time: ts, gap: 1h, as: visit}}, %s]"
	for steps, shuffles := range map[string]int{
		"{group: [visit, who]}": 1,
		"{where: n > visit}, {select: [n, {user: who}]}, {group: user}":     1,
		"{window: {per: [who, visit], order: ts, set: {p: lag(n)}}}":        1,
		"{window: {per: who, order: ts, set: {p: sum(n)}}}, {group: [who]}": 1,
		"{window: {per: who, order: ts desc, set: {p: sum(n)}}}":            2,
		"{set: {who: lower(who)}}, {group: who}":                            2,
		"{group: visit}":                                                    2,
	} {
		if plan, err := tryJob(t, rdd.Config{}, true, fmt.Sprintf(sessions, steps)); err != nil || strings.Count(plan, "shuffle from") != shuffles {
			t.Errorf("%s: %v\n%s", steps, err, plan)
		}
	}
}

func TestASecondWindowBreaksTiesByTheInputAlsoAfterASort(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "events.csv", "id,who,ts\n1,a,2026-01-01\n2,a,2026-01-01\n3,a,2026-01-01\n")
	const job = `from: {path: events.csv, columns: {id: int, ts: timestamp}}
steps: [{sort: id desc}, %s, {window: {per: who, order: ts, set: {n: row_number()}}}, {where: n = 1}, {select: id}]
to: {path: '-', format: csv, header: false}`
	for _, first := range []string{"{sessionize: {per: who, time: ts, gap: 1h, as: visit}}", "{window: {per: who, order: ts, set: {p: lag(id)}}}"} {
		if got := mustRun(t, fmt.Sprintf(job, first)); got != "1\n" {
			t.Errorf("after %s: got %q", first, got)
		}
	}
}

package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
)

// An exampleJob is one of examples/jobs, and SQL that gives the same lines.
type exampleJob struct {
	name         string
	days         []string
	output, line string // a line is made of each row of the output
	query        string // ROOT stands for the data's folder
}

var exampleJobs = []exampleJob{
	{"rollup", []string{"2026-03-01"}, "daily", "concat(dt, ' ', country, ' ', users, ' ', revenue)", `
		select concat('2026-03-01 ', country, ' ', count(distinct user_id), ' ', sum(amount) filter (kind = 'buy'))
		from read_ndjson('ROOT/events/*/*.gz', ignore_errors = true, hive_partitioning = false,
			columns = {ts: timestamptz, user_id: bigint, kind: text, amount: 'decimal(12,2)'})
		left join 'ROOT/users.parquet' using (user_id)
		where ts >= '2026-03-01 00:00+01' and ts < '2026-03-02 00:00+01' group by country`},
	{"upsert", []string{"2026-02-28", "2026-03-01"}, "customers", "concat(customer_id, plan, op, updated_at)", `
		select concat(customer_id, plan, op, updated_at) from 'ROOT/changes/*/*.parquet' where dt <= '2026-03-01'
		qualify row_number() over (partition by customer_id order by updated_at desc) = 1`},
	{"visits", []string{"2026-03-01"}, "visits", "concat(client, ' ', visit, ' ', started, ' ', seconds, landing)", `
		with hits as (
			select column0 client, strptime(column3, '[%d/%b/%Y:%H:%M:%S') ts, split_part(column5, ' ', 2) url
			from read_csv('ROOT/logs/*.log', delim = ' ', header = false, all_varchar = true)),
		pauses as (select *, coalesce(ts - lag(ts) over (partition by client order by ts) > interval 30 minute, true) fresh from hits),
		visits as (select *, sum(fresh::int) over (partition by client order by ts) visit from pauses)
		select concat(client, ' ', visit, ' ', strftime(min(ts), '%Y-%m-%dT%H:%M:%S+00:00'), ' ', date_diff('second', min(ts), max(ts)), arg_min(url, ts))
		from visits group by client, visit having min(ts)::date = '2026-03-01'`},
}

func (job exampleJob) expected(db *duckdbtest.DB, root string) string {
	var lines strings.Builder
	for _, row := range db.Query(strings.ReplaceAll(job.query, "ROOT", root)) {
		lines.WriteString(row[0] + "\n")
	}
	return inByteOrder(lines.String())
}

// linesOf returns the value of an expression for each row of an input.
func linesOf(t *testing.T, env []string, path, expression string) string {
	t.Helper()
	job := fmt.Sprintf("from: %q\nsteps: [select: [text: %q]]\nto: {path: '-', format: text}", path, expression)
	return rddbatch(t, env, "run", scratchFile(t, job))
}

func TestExampleJobsTwiceOnEveryStore(t *testing.T) {
	cluster, server, db := testbed.HDFS(t), testbed.S3(t), duckdbtest.Open(t)
	env, local, generator := append(cluster.Env(), server.Env()...), t.TempDir(), filepath.Join(t.TempDir(), "generate")
	run := func(t *testing.T, program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env = append(cmd.Environ(), env...)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	run(t, "go", "build", "-o", generator, "../examples/jobs")
	run(t, generator, local)
	var want []string
	for _, job := range exampleJobs {
		want = append(want, job.expected(db, local))
	}
	for store, root := range map[string]string{"local": t.TempDir(), "hdfs": cluster.URL(cluster.Dir(t)), "s3": "s3://" + server.Bucket(t)} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			run(t, generator, root)
			for i, job := range exampleJobs {
				var results [2]string
				for round := range results {
					for _, day := range job.days {
						rddbatch(t, env, "run", "../examples/jobs/"+job.name+".yaml", "-p", "root="+root, "-p", "day="+day)
					}
					results[round] = linesOf(t, env, root+"/"+job.output, job.line)
				}
				if results[0] != results[1] || inByteOrder(results[0]) != want[i] {
					t.Errorf("%s gave\n%.400s\nand then\n%.400s\nwant\n%.400s", job.name, inByteOrder(results[0]), inByteOrder(results[1]), want[i])
				}
			}
		})
	}
}

func TestCompactOnHDFSAndS3(t *testing.T) {
	cluster, server := testbed.HDFS(t), testbed.S3(t)
	env, text := append(cluster.Env(), server.Env()...), scratchFile(t, prose(7, 300_000))
	for _, root := range []string{cluster.URL(cluster.Dir(t)), "s3://" + server.Bucket(t)} {
		for _, format := range []string{"csv", "parquet"} {
			dir := root + "/" + format
			job := fmt.Sprintf("from: %q\nsteps: [set: {odd: length(line) %% 2}]\nto: {path: %q, format: %s, partition_by: odd, file_size: 1B}", text, dir, format)
			rddbatch(t, env, "run", scratchFile(t, job))
			before := linesOf(t, env, dir, "odd || line")
			if result := tryRddbatch(t, env, "compact", dir, "--header"); !strings.Contains(result.stderr, " files to 2 ") {
				t.Error(result)
			}
			if linesOf(t, env, dir, "odd || line") != before {
				t.Error("the rows have changed in", dir)
			}
		}
	}
}

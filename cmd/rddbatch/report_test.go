package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/rddbatch/rddbatch/internal/report"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/rdd"
)

func textOf(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	return string(data)
}

func readReport(t *testing.T) (r report.Report) {
	t.Helper()
	check(t, json.Unmarshal([]byte(textOf(t, "run.json")), &r))
	return r
}

// reported runs a command line with a report, whose exit code must be the command's.
func reported(t *testing.T, args ...string) report.Report {
	t.Helper()
	os.Remove("run.json")
	code, _, stderr := invoke(t, append(args, "--report", "run.json")...)
	r := readReport(t)
	if r.ExitCode != code || (r.Status == report.Succeeded) != (code == 0) {
		t.Errorf("%q: exit code %d, but %+v; %s", args, code, r.Ending, stderr)
	}
	return r
}

func TestReportOfAJob(t *testing.T) {
	t.Chdir(t.TempDir())
	text := strings.Repeat("a b a\n", 500) + "c\n"
	writeFile(t, "in/1", text)
	writeFile(t, "in/2", text)
	for _, workers := range []string{"0", "2"} {
		r := reported(t, "wordcount", "in", "out", "--mode", "replace", "--split-size", "1KB", "--workers", workers)
		maps, reduces := r.Stages[0], r.Stages[1]
		if got := fmt.Sprint(r.Inputs, maps.HeavyKeys, reduces.Parents, r.Outputs[0].State); got != "[{in 2 6004}] [{a 2000} {b 1000} {c 2}] [1]published" {
			t.Error(got)
		}
		want := meter.Traffic{Read: 6004, ShuffleRead: maps.Bytes.ShuffleWritten, ShuffleWritten: reduces.Bytes.ShuffleRead, Written: int64(len(joinedParts(t, "out")))}
		if r.Bytes != want || want.ShuffleRead == 0 || r.PeakMemory < 1<<20 || (r.WorkerPeakMemory > 0) != (workers != "0") {
			t.Errorf("%s workers: %+v", workers, r)
		}
	}
	if r := reported(t, "wordcount", "in", "out", "--mode", "skip_if_done"); r.Outputs[0].State != meter.AlreadyDone {
		t.Errorf("%+v", r.Outputs)
	}
}

func TestEveryFailureIsReported(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in", "a\n")
	t.Setenv("RDDBATCH_METRICS_FILE", "job.prom")
	if _, stderr := succeed(t, "wordcount", "in", "out", "--quiet"); stderr != "" {
		t.Errorf("--quiet printed %q", stderr)
	}
	success := regexp.MustCompile(`(?m)^rddbatch_last_success.* [1-9].*$`).FindString(textOf(t, "job.prom"))
	for line, code := range map[string]int{
		"wordcount in out": 3, "wordcount absent new": 5, "run absent.yaml": 2, "sort -k x in new": 2,
		"jar streaming.jar -input in": 1, "jar examples.jar terasort absent new": 5,
	} {
		r, metrics := reported(t, strings.Fields(line)...), textOf(t, "job.prom")
		if r.ExitCode != code || r.Error == "" || success == "" || !strings.Contains(metrics, success) || !strings.Contains(metrics, fmt.Sprintf(`exit_code{name="job"} %d`, code)) {
			t.Errorf("%s: %+v\n%s", line, r.Ending, metrics)
		}
	}
	before := textOf(t, "job.prom")
	succeed(t, "splits", "in")
	succeed(t, "streaming", "-help")
	if textOf(t, "job.prom") != before {
		t.Error("a command that ran no job changed the metrics")
	}
}

func TestUnusableReportPathStopsTheJob(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in", "a\n")
	for _, flag := range []string{"--report=run.txt", "--report=absent/run.json", "--report=s3://b/run.json", "--metrics-file=.", "--metrics-file=in/job.prom"} {
		code, _, stderr := invoke(t, "wordcount", "in", "out", flag)
		if entries, _ := os.ReadDir("."); code != 2 || len(entries) != 1 {
			t.Errorf("%s: exit code %d, files %v: %s", flag, code, entries, stderr)
		}
	}
}

func TestSignalIsReported(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in", "a\n")
	dir, _ := os.Getwd()
	ctx, cancel := context.WithCancelCause(t.Context())
	go func() {
		for _, err := os.Stat(dir + "/started"); err != nil && ctx.Err() == nil; _, err = os.Stat(dir + "/started") {
			time.Sleep(10 * time.Millisecond)
		}
		cancel(interruption{syscall.SIGTERM})
	}()
	mapper := fmt.Sprintf("sh -c 'touch %s/started; sleep 60'", dir)
	code := execute(ctx, newRootCommand(), []string{"streaming", "-input", "in", "-output", "out", "-mapper", mapper, "--report", "run.json"}, io.Discard, io.Discard)
	if r := readReport(t); code != 143 || r.ExitCode != 143 || r.Status != report.Interrupted || r.Stages[0].Status != report.Stopped || r.Outputs[0].State != meter.Unpublished {
		t.Errorf("exit code %d: %+v", code, r)
	}
}

func TestSignalIsReportedBeforeTheJobHasCleanedUp(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithCancelCause(t.Context())
	var engine engineOptions
	var meanwhile report.Report
	command := &cobra.Command{Use: "rddbatch", RunE: func(command *cobra.Command, _ []string) error {
		return engine.run(command, func(context.Context, *rdd.Session) (string, error) {
			cancel(interruption{syscall.SIGINT})
			for _, err := os.Stat("run.json"); err != nil; _, err = os.Stat("run.json") {
				time.Sleep(time.Millisecond)
			}
			meanwhile = readReport(t)
			return "It was published all the same", nil
		})
	}}
	engine.addTo(command)
	execute(ctx, command, []string{"--report", "run.json"}, io.Discard, io.Discard)
	if last := readReport(t); meanwhile.ExitCode != 130 || last.Status != report.Succeeded {
		t.Errorf("%+v, and then %+v", meanwhile.Ending, last.Ending)
	}
}

func TestBackfillHasOneReport(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in/2026-03-01.csv", "k,n\n<b>,1\n<b>,2\nx,oops\n")
	writeFile(t, "in/2026-03-03.csv", "k,n\nx,oops\nx,oops\n")
	writeFile(t, "job.yaml", `
params: {day: date}
from: {path: "in/${day}.csv", columns: {k: string, n: int}}
bad_rows: {max: 1}
steps: [{group: [k], aggregate: {total: sum(n)}}]
to: {path: "out/${day}", format: csv}`)
	r := reported(t, "run", "job.yaml", "-p", "day=2026-03-01..2026-03-03")
	var days []string
	for _, day := range r.Days {
		days = append(days, fmt.Sprintf("%s %s %d %d", day.Day, day.Status, day.ExitCode, day.BadRows))
	}
	if got := fmt.Sprint(days, r.BadRows, r.Counters, r.Stages[0].HeavyKeys); got != "[2026-03-01 succeeded 0 1 2026-03-02 failed 5 0 2026-03-03 failed 6 2] 3 map[] [{<b> 2}]" {
		t.Error(got)
	}
}

func TestScriptCannotLeakSecretsIntoReports(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hush-from-environment")
	writeFile(t, "in", "a\n")
	writeFile(t, "site.xml", "<configuration><property><name>fs.s3a.access.key</name><value>hush-from-file</value></property></configuration>")
	writeFile(t, "leak.sh", `all="$AWS_SECRET_ACCESS_KEY hush-from-property hush-from-file $DB_PASSWORD"
[ "$1" = fail ] && echo "$all" >&2 && exit 1
echo "reporter:counter:group,$all,1" >&2; echo "$all"; echo "$all"`)
	for _, reducer := range []string{"cat", "sh leak.sh fail"} {
		for _, file := range []string{"run.json", "run.html"} {
			_, _, stderr := invoke(t, "streaming", "-conf", "site.xml", "-D", "fs.s3a.secret.key=hush-from-property", "-D", "mapreduce.reduce.maxattempts=1",
				"-cmdenv", "DB_PASSWORD=hush-from-option", "-files", "leak.sh", "-input", "in", "-output", "out", "--mode", "replace",
				"-mapper", "sh leak.sh", "-reducer", reducer, "--report", file, "--metrics-file", "job.prom")
			if all := textOf(t, file) + textOf(t, "job.prom"); strings.Contains(all+stderr, "hush") || !strings.Contains(all, strings.Repeat("[secret] ", 3)+"[secret]") {
				t.Errorf("%s\n%s", all, stderr)
			}
		}
	}
}

func TestNamesCannotSteerTheTerminal(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in", "a\n")
	for range 2 { // a summary, and then an error
		if _, _, stderr := invoke(t, "wordcount", "in", "out\x1b[2J"); !strings.Contains(stderr, `out\x1b[2J`) || strings.Contains(stderr, "\x1b") {
			t.Errorf("%q", stderr)
		}
	}
}

func TestSummaryCountsOneRow(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in.csv", "k\na\n")
	writeFile(t, "job.yaml", "{from: in.csv, to: out}")
	if _, stderr := succeed(t, "run", "job.yaml"); !strings.HasPrefix(stderr, "Read 1 row and wrote out (") {
		t.Error(stderr)
	}
}

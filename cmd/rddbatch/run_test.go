package main

import (
	"path/filepath"
	"strings"
	"testing"
)

const dailyJob = `
params: {day: date}
from: {path: "in/${day}.csv", columns: {n: int}}
checks: sum(n) > 0
to: out/${day}
`

func writeDailyJob(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "job.yaml", dailyJob)
	writeFile(t, "in/2026-03-01.csv", "n\n1\n")
	writeFile(t, "in/2026-03-03.csv", "n\nx\n")
	writeFile(t, "in/2026-03-04.csv", "n\n-1\n")
	writeFile(t, "in/2026-03-05.csv", "n\n5\n")
}

func TestAJobFilesExitCodeSaysWhatHappened(t *testing.T) {
	writeDailyJob(t)
	writeFile(t, "wrong.yaml", strings.Replace(dailyJob, "sum(n)", "summ(n)", 1))
	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{"job.yaml -p day=2026-03-01 --dry-run", 0, "sound"},
		{"job.yaml -p day=2026-03-01", 0, "wrote out/2026-03-01"},
		{"job.yaml -p day=2026-03-01", 3, "out/2026-03-01"},
		{"job.yaml -p day=2026-03-01 --mode skip_if_done", 0, "Nothing to do"},
		{"job.yaml -p day=2026-03-02", 5, "in/2026-03-02.csv"},
		{"job.yaml -p day=2026-03-03", 6, "2026-03-03.csv, line 2"},
		{"job.yaml -p day=2026-03-04", 6, "sum(n) is -1"},
		{"job.yaml", 2, "-p day=DATE"},
		{"job.yaml -p day=2026-02-30", 2, "job.yaml:2"},
		{"job.yaml -p day=today -p dai=1", 2, `did you mean "day"`},
		{"none.yaml", 2, "none.yaml"},
		{"wrong.yaml -p day=2026-03-01", 2, "wrong.yaml:4"}, // though the output exists
		{"wrong.yaml -p day=2026-03-02", 2, "wrong.yaml:4"}, // though the input is missing
	} {
		if code, _, stderr := invoke(t, strings.Fields("run "+c.args)...); code != c.code || !strings.Contains(stderr, c.says) {
			t.Errorf("%s: exit code %d: %s", c.args, code, stderr)
		}
	}
	if made, _ := filepath.Glob("out/*"); len(made) != 1 {
		t.Error("left", made)
	}
}

func TestABackfillGoesOnPastDaysThatFail(t *testing.T) {
	writeDailyJob(t)
	code, _, stderr := invoke(t, "run", "job.yaml", "-p", "day=2026-03-01..2026-03-05")
	if code != 5 || !strings.HasSuffix(stderr, "3 of 5 days failed: 2026-03-02, 2026-03-03, 2026-03-04\n") {
		t.Errorf("exit code %d: %s", code, stderr)
	}
	if got := joinedParts(t, "out/2026-03-01") + joinedParts(t, "out/2026-03-05"); got != "n\n1\nn\n5\n" {
		t.Error(got)
	}
}

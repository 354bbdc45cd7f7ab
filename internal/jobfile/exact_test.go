package jobfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

// configs are ways to run a job that must not change what it does.
var configs = map[string]rdd.Config{
	"whole files": {},
	"tiny splits": {SplitSize: 700},
	"workers":     {SplitSize: 5000, Workers: 2, Cores: 1},
}

func inEachConfig(t *testing.T, test func(*testing.T, rdd.Config)) {
	for name, config := range configs {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			test(t, config)
		})
	}
}

// savedLines returns the line of each bad row that a job has saved in rejects.
func savedLines(t *testing.T) (lines []int) {
	t.Helper()
	saved, err := os.ReadFile("rejects/part-00000.jsonl")
	check(t, err)
	for text := range strings.Lines(string(saved)) {
		var row struct {
			File, Reason, Text string
			Line               int
		}
		check(t, json.Unmarshal([]byte(text), &row))
		if !strings.HasSuffix(row.File, "/in.csv") || row.Reason == "" || row.Text == "" {
			t.Fatal("saved", text)
		}
		lines = append(lines, row.Line)
	}
	return lines
}

func TestRowsInsideAQuotedFieldAreNoRows(t *testing.T) {
	// A split that starts in the long field sees no quote, and so guesses wrong.
	const inside = 40_000
	field := strings.Repeat("7,7,fake\n", inside/2) + strings.Repeat("x,7,bad\n", inside/2)
	file := "id,n,note\n1,10,a\n2,20,\"" + field + "\"\n3,x,c\n4,40,d\n"
	inEachConfig(t, func(t *testing.T, config rdd.Config) {
		config.SplitSize *= 20
		writeFile(t, "in.csv", file)
		const from = "from: {path: in.csv, columns: {id: int, n: int}}\n"
		printed, err := tryJob(t, config, false, from+"bad_rows: {max: 1, save: rejects}\nchecks: count(*) = 3\nsteps: [{set: {note: length(note)}}]\nto: '-'")
		if want := fmt.Sprintf("id,n,note\n1,10,1\n2,20,%d\n4,40,1\n", len(field)); err != nil || printed != want {
			t.Errorf("printed %.200q: %v", printed, err)
		}
		if lines := savedLines(t); !slices.Equal(lines, []int{inside + 4}) {
			t.Errorf("saved %d lines", len(lines))
		}
		if _, err = tryJob(t, config, false, from+"to: out"); !errors.Is(err, ErrBadRows) || !strings.Contains(err.Error(), fmt.Sprint("in.csv, line ", inside+4)) {
			t.Errorf("with no budget: %v", err)
		}
		if printed, err = tryJob(t, config, false, "from: in.csv\nsteps: [{select: id}, {limit: 3}]\nto: '-'"); printed != "id\n1\n2\n3\n" {
			t.Errorf("with a limit, printed %q: %v", printed, err)
		}
	})
}

func TestEachBadRowCountsOnce(t *testing.T) {
	const rows = 1000
	var file strings.Builder
	var want []int
	for id := range rows {
		n := map[int]string{3: "x", 5: "0"}[id%50] // cannot be read, and cannot be computed
		if n != "" {
			want = append(want, id+2)
		} else {
			n = "1"
		}
		fmt.Fprintf(&file, "%d,%s,\"[1,2,3]\"\n", id, n)
	}
	// The sort samples its input and parts the copies of a row, which fail in both outputs.
	const job = `
from: {path: in.csv, columns: {id: int, n: int, l: list<int>}}
bad_rows: {max: %s, save: rejects}
steps: [{explode: l}, {sort: [l, id]}]
outputs:
  - {path: a, steps: [{set: {x: 1 // n, y: 2 // n}}], checks: count(*) = 2880, sort_by: id}
  - {path: b, steps: [{where: 3 // n > 0}]}
`
	inEachConfig(t, func(t *testing.T, config rdd.Config) {
		writeFile(t, "in.csv", "id,n,l\n"+file.String())
		for _, budget := range []string{"39", "3.9%", "40", "4%"} {
			_, err := tryJob(t, config, false, fmt.Sprintf(job, budget))
			_, unpublished := os.Stat("a")
			if tooFew := budget[0] == '3'; errors.Is(err, ErrBadRows) != tooFew || (err != nil) != tooFew || (unpublished != nil) != tooFew {
				t.Errorf("with a budget of %s: %v, %v", budget, err, unpublished)
			} else if tooFew && !strings.HasPrefix(err.Error(), "too many bad rows: 40") {
				t.Error(err)
			}
			if got := savedLines(t); !slices.Equal(got, want) {
				t.Errorf("with a budget of %s, saved %v", budget, got)
			}
			check(t, errors.Join(os.RemoveAll("a"), os.RemoveAll("b"), os.RemoveAll("rejects")))
		}
	})
}

func TestManyBadRowsAreSavedInOrder(t *testing.T) {
	const rows = 5 * rowsPerNote
	t.Chdir(t.TempDir())
	var file strings.Builder
	for id := range rows {
		fmt.Fprintln(&file, id)
	}
	writeFile(t, "in.csv", "id\n"+file.String())
	mustRun(t, `
from: {path: in.csv, columns: {id: int}}
bad_rows: {max: 100%, save: rejects}
steps: [{set: {a: 1 // (id % 3)}}, {sort: id * 7919 % 1009}, {set: {b: id // 0}}]
to: out`)
	if lines := savedLines(t); len(lines) != rows || !slices.IsSorted(lines) || len(slices.Compact(lines)) != rows {
		t.Errorf("saved %d lines", len(lines))
	}
}

func TestBadRowsAreSavedWhenATaskMeetsItsLimit(t *testing.T) {
	defer func(usual int64) { mostBadRows = usual }(mostBadRows)
	mostBadRows = 3
	inEachConfig(t, func(t *testing.T, config rdd.Config) {
		if config.Workers > 0 {
			t.Skip("workers have the usual limit")
		}
		writeFile(t, "in.csv", "n\n"+strings.Repeat("x\n", 1000))
		for _, to := range []string{"out", `"-"`} {
			_, err := tryJob(t, config, false, "from: {path: in.csv, columns: {n: int}}\nbad_rows: {max: 100%, save: rejects}\nto: "+to)
			if _, unpublished := os.Stat("out"); !errors.Is(err, ErrBadRows) || !strings.HasSuffix(err.Error(), "are in rejects") || unpublished == nil {
				t.Fatal(err, unpublished)
			}
			if lines := savedLines(t); len(lines) < int(mostBadRows) || !slices.IsSorted(lines) {
				t.Errorf("saved %v", lines)
			}
			check(t, os.RemoveAll("rejects"))
		}
	})
}

func TestATasksErrorIsShortAndKeepsItsKind(t *testing.T) {
	inEachConfig(t, func(t *testing.T, config rdd.Config) {
		writeFile(t, "in.csv", "n\n0\n")
		_, err := tryJob(t, config, false, "from: {path: in.csv, columns: {n: int}}\nsteps: [{set: {x: 1 // n}}]\nto: out")
		if !errors.Is(err, ErrBadRows) || !strings.HasPrefix(err.Error(), "too many bad rows: /") {
			t.Error(err)
		}
		_, err = tryJob(t, config, false, "from: {path: in.csv, columns: {n: int}}\nbad_rows: {max: 9}\nsteps: [{group: n}, {set: {x: 1 // n}}]\nto: out")
		if errors.Is(err, ErrBadRows) || err == nil || !strings.HasPrefix(err.Error(), "1 // n: ") {
			t.Error(err)
		}
	})
}

func TestNoValuePutsAFolderOutsideTheOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	var rows strings.Builder
	for i, value := range []string{"..", ".", "../../x", "/etc", `..\x`, "a/../../../b", "%2F..", "\x00", "a\nb", " ", "*", "k=v", "_x", "é"} {
		check(t, json.NewEncoder(&rows).Encode(map[string]any{"i": i, "v": value}))
	}
	writeFile(t, "in.jsonl", rows.String())
	mustRun(t, "from: in.jsonl\nto: {path: deep/down/out, partition_by: v}")
	check(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		inside, _ := filepath.Match("deep/down/out/v=*/part-*", path)
		if err == nil && !entry.IsDir() && !inside && path != "in.jsonl" && path != "deep/down/out/_SUCCESS" {
			t.Errorf("wrote %q", path)
		}
		return err
	}))
	if got := mustRun(t, "from: {path: deep/down/out, columns: {i: int}}\nsteps: [{sort: i}]\nto: '-'"); got != rows.String() {
		t.Errorf("read back:\n%s", got)
	}
}

func TestARepeatedAppendAddsNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	const job = "params: {day: string}\nfrom: in\nsteps: [{where: \"dt = ${day}\"}]\nto: {path: out, mode: append}"
	writeFile(t, "in/dt=1/a.csv", "n\na\n")
	mustRun(t, job, "day=1")
	writeFile(t, "in/dt=2/a.csv", "n\nb\n") // which the first day does not read
	mustRun(t, "# the same job\n"+job, "day=1")
	mustRun(t, job, "day=2")
	mustRun(t, job, "day=2")
	if got := mustRun(t, "from: out\nsteps: [{sort: \"n || ''\"}]\nto: '-'"); got != "n,dt\na,1\nb,2\n" {
		t.Error(got)
	}
}

func TestARetriedTaskCountsOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in.csv", "n\n1\nx\n2\n")
	writeFile(t, "fail-once", "cat; [ -e failed ] || { touch failed; exit 1; }")
	mustRun(t, `
from: {path: in.csv, columns: {n: int}}
bad_rows: {max: 1, save: rejects}
steps: [{pipe: sh fail-once, columns: {n: int}}]
checks: [count(*) = 2, sum(n) = 3]
to: out`)
	if _, err := os.Stat("failed"); err != nil || !slices.Equal(savedLines(t), []int{3}) {
		t.Error(err, savedLines(t))
	}
}

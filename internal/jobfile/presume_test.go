package jobfile

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

// rowsWith returns some rows, with the odd one where no sample is taken.
func rowsWith(odd string) string {
	var rows strings.Builder
	for id := range 9000 {
		if id == 3000 {
			rows.WriteString(odd + "\n")
		}
		fmt.Fprintf(&rows, `{"id":%d,"kind":"k%d"}`+"\n", id, id%3)
	}
	return rows.String()
}

func TestPresumedKeysGiveWhatASurveyDoes(t *testing.T) {
	defer func(usual int64) { leastPresumed = usual }(leastPresumed)
	const from = "from: {path: in.jsonl, columns: {id: int}}\n"
	jobs := []string{
		from + "steps: [where: id % 1000 = 1]\nto: '-'",
		from + "steps: [limit: 2]\nto: '-'",
		from + "steps: [sort: id desc, limit: 2]\nto: '-'",
		from + "steps: [where: id % 1000 = 1, sort: id desc]\nbad_rows: {max: 1}\nto: out",
		from + "steps: [{join: {path: other.jsonl, columns: {id: int}}, by: id}]\nto: '-'",
		"steps: [union: [other.jsonl, in.jsonl], group: [late], sort: late::string]\nto: '-'",
	}
	rows := []string{`{"id":-1}`, `{"id":-1,"late":"x"}`, `{"id":-1,"KIND":"x"}`, `{"id":"bad","late":"x"}`, `{"id":-1,"late":"cut`}
	for name, config := range map[string]rdd.Config{"splits": {SplitSize: 30_000}, "workers": {Workers: 2, Cores: 1}} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeFile(t, "other.jsonl", `{"id":7,"late":"y"}`)
			for _, odd := range rows {
				writeFile(t, "in.jsonl", rowsWith(odd))
				for _, job := range jobs {
					var results [2]string
					for i, least := range []int64{math.MaxInt64, 100} {
						leastPresumed = least
						printed, err := tryJob(t, config, false, job)
						results[i] = fmt.Sprint(printed, contentsOf(t, "out/part*"), err)
						check(t, os.RemoveAll("out"))
					}
					if results[0] != results[1] {
						t.Errorf("%s\nwith %s gives\n%s\nbut after a survey\n%s", job, odd, results[1], results[0])
					}
				}
			}
		})
	}
}

func TestOnlyAnUnseenKeyCostsASurvey(t *testing.T) {
	defer func(usual int64) { leastPresumed = usual }(leastPresumed)
	leastPresumed = 100
	t.Chdir(t.TempDir())
	for odd, want := range map[string]string{`{"id":-1}`: "[id kind] false", `{"late":1}`: "[] true"} {
		writeFile(t, "in.jsonl", rowsWith(odd))
		s, err := rdd.NewSession(rdd.Config{SplitSize: 30_000})
		check(t, err)
		script, r := Script{Name: "job.yaml", Text: "from: in.jsonl\nto: '-'"}, &run{whole: t.Context(), cleanUp: func() {}}
		r.planner = newPlan(t.Context(), s, script.load(), newBlueprint(s, script), &lister{ctx: t.Context(), session: s, presumes: true})
		_, _, err = r.computeExactly(t.Context())
		r.cleanUp()
		check(t, s.Close())
		if listed := r.scans[0].listing; err != nil || fmt.Sprint(listed.Presumed, listed.Files[0].Surveyed) != want {
			t.Errorf("with %s, presumed: %v, surveyed: %v, error: %v", odd, listed.Presumed, listed.Files[0].Surveyed, err)
		}
	}
}

func TestAppendSeesAChangeToAFileThatALateKeyRulesIn(t *testing.T) {
	defer func(usual int64) { leastPresumed = usual }(leastPresumed)
	leastPresumed = 100
	for key, test := range map[string]string{"dt": "dt = 'today'", "_file": "_file like '%today%'"} {
		t.Run(key, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeFile(t, "in/dt=today/a.jsonl", rowsWith(`{"id":0,"`+key+`":"today"}`))
			for _, id := range []string{"-1", "-2"} {
				writeFile(t, "in/z.jsonl", `{"id":`+id+`,"`+key+`":"today"}`)
				mustRun(t, "from: {path: in, columns: {id: int}}\nsteps: [where: \""+test+"\", where: id < 0]\nto: {path: out, mode: append}")
				if all := contentsOf(t, "out/part*"); !strings.Contains(all, `"id":`+id) {
					t.Errorf("the output lacks %s:\n%s", id, all)
				}
			}
		})
	}
}

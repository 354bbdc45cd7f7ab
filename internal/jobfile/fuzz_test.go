package jobfile

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/rdd"
)

// scriptedJobs returns the job files that the scripts run.
func scriptedJobs() (jobs []string) {
	scripts, _ := filepath.Glob("testdata/*.txt")
	for _, name := range scripts {
		text, _ := os.ReadFile(name)
		for _, section := range regexp.MustCompile(`(?m)^-- `).Split(string(text), -1) {
			if heading, job, _ := strings.Cut(section, "\n"); strings.HasPrefix(heading, "run") {
				jobs = append(jobs, strings.ReplaceAll(job, "{day: date}", "{day: {type: date, default: 2026-03-01}}"))
			}
		}
	}
	return jobs
}

func FuzzJobFile(f *testing.F) {
	for _, job := range append(scriptedJobs(), "a: &a [*a, *a]", "--- \n--- \n--- x") {
		f.Add(job)
	}
	f.Fuzz(planAnything(f))
}

func TestAnOddValueInAnyPlaceGetsALine(t *testing.T) {
	plan, value := planAnything(t), regexp.MustCompile(`"[^"]*"|\[[^][]*]|\{[^{}]*}|[\w.]+`)
	for _, job := range scriptedJobs() {
		for _, at := range value.FindAllStringIndex(job, -1) {
			for _, odd := range []string{"", `""`, "[]", "{}", "[[]]", "{id: }", "null", "_file", "[id, id]", `"\0file"`} {
				plan(t, job[:at[0]]+odd+job[at[1]:])
			}
		}
	}
}

// planAnything returns a test that loads and plans a job. Its inputs are made up,
// so no path is opened.
func planAnything(tb testing.TB) func(*testing.T, string) {
	s, err := rdd.NewSession(rdd.Config{Cores: 1})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { s.Close() })
	return func(t *testing.T, text string) {
		defer func() {
			if value := recover(); value != nil {
				t.Errorf("%s\npanics: %v\n%s", text, value, debug.Stack())
			}
		}()
		runs, _, err := Script{Name: "job.yaml", Text: text}.Runs()
		if err == nil {
			err = document.Catch(func() {
				_, err := buildGraph(s, blueprint{Source: runs[0], Cores: 1, Listings: madeUpListings(runs[0].load())})
				document.Abandon(err)
			})
		}
		if mistake, ok := errors.AsType[*Error](err); err != nil && (!ok || mistake.Line < 1 || mistake.Error() == "") {
			t.Errorf("%s\ngives an error without a line: %v", text, err)
		}
	}
}

func madeUpListings(j *job) map[int]*listing {
	listings := map[int]*listing{}
	for _, in := range j.inputs {
		file := listedFile{Folders: []folder{{"dt", "2026-03-01"}}, Surveyed: true}
		listed := new(listing)
		if in.feed == nil {
			file.Path, file.Size = in.paths[0].Text, 100
			listed.Files = []listedFile{file}
			listed.Format = in.kindOf(listed.Files).Name
		} else {
			listed.Format, listed.Feed = "csv", &feedListing{Parts: []feedPart{{}}, Topic: new(topicListing)}
			listed.Files = []listedFile{{Surveyed: true}}
		}
		for name := range strings.FieldsSeq("id user amount ts tags country kind n line") {
			listed.Columns = append(listed.Columns, column.Field{Name: name, Type: undeclaredText})
		}
		if listed.Format == registry.Text.Name {
			listed.Columns = column.Schema{{Name: "line", Type: column.Of(column.String)}}
		}
		listings[in.number] = listed
	}
	return listings
}

package jobfile

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/rdd"
)

// FuzzJobFile loads and plans jobs. Their inputs are made up, so no path is opened.
func FuzzJobFile(f *testing.F) {
	scripts, _ := filepath.Glob("testdata/*.txt")
	for _, name := range scripts {
		text, _ := os.ReadFile(name)
		for _, section := range regexp.MustCompile(`(?m)^-- `).Split(string(text), -1) {
			if heading, job, _ := strings.Cut(section, "\n"); strings.HasPrefix(heading, "run") {
				f.Add(strings.ReplaceAll(job, "{day: date}", "{day: {type: date, default: 2026-03-01}}"))
			}
		}
	}
	f.Add("a: &a [*a, *a]")
	f.Add("--- \n--- \n--- x")
	s, err := rdd.NewSession(rdd.Config{Cores: 1})
	if err != nil {
		f.Fatal(err)
	}
	defer s.Close()
	f.Fuzz(func(t *testing.T, text string) {
		runs, _, err := Script{Name: "job.yaml", Text: text}.Runs()
		if err == nil {
			err = document.Catch(func() {
				_, err := buildGraph(s, blueprint{Source: runs[0], Listings: madeUpListings(runs[0].load())})
				document.Abandon(err)
			})
		}
		if mistake, ok := errors.AsType[*Error](err); err != nil && (!ok || mistake.Line < 1 || mistake.Error() == "") {
			t.Errorf("an error without a line: %v", err)
		}
	})
}

func madeUpListings(j *job) map[int]*listing {
	listings := map[int]*listing{}
	for _, in := range j.inputs {
		file := listedFile{Folders: []folder{{"dt", "2026-03-01"}}, Surveyed: true}
		file.Path, file.Size = in.paths[0].Text, 100
		listed := &listing{Files: []listedFile{file}}
		listed.Format = in.kindOf(listed.Files).Name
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

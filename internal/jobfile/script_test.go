package jobfile

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestMain(m *testing.M) {
	rdd.Init()
	m.Run()
}

// The files in testdata are scripts. Each section starts with a line:
//
//	-- file NAME         the section is written there
//	-- run [NAME=VALUE]  the section is a job file, and is run
//	-- dry-run           likewise
//	-- prints            the job succeeded and printed the section
//	-- fails             its error has each line of the section
//	-- holds GLOB        the files' names and contents are the section
func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, name := range scripts {
		text, err := os.ReadFile(name)
		check(t, err)
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Chdir(t.TempDir())
			playScript(t, string(text))
		})
	}
}

func playScript(t *testing.T, text string) {
	var job, printed string
	var failure error
	for _, section := range regexp.MustCompile(`(?m)^-- `).Split(text, -1)[1:] {
		heading, body, _ := strings.Cut(section, "\n")
		words := strings.Fields(heading)
		if body = strings.TrimRight(body, "\n"); body != "" {
			body += "\n"
		}
		switch words[0] {
		case "file":
			writeFile(t, words[1], body)
		case "run", "dry-run":
			job = body
			printed, failure = tryJob(t, rdd.Config{}, words[0] == "dry-run", job, words[1:]...)
		case "prints":
			if failure != nil || printed != body {
				t.Errorf("%s\nprinted:\n%s\nwant:\n%s\nerror: %v", job, printed, body, failure)
			}
		case "fails":
			for line := range strings.Lines(body) {
				if failure == nil || !strings.Contains(failure.Error()+"\n", strings.TrimSuffix(line, "\n")) {
					t.Errorf("%s\nfailed with:\n%v\nwant:\n%s", job, failure, body)
					break
				}
			}
		case "holds":
			if got := contentsOf(t, words[1]); got != body {
				t.Errorf("%s\nleft:\n%s\nwant:\n%s\nerror: %v", job, got, body, failure)
			}
		default:
			t.Fatal("unknown section", heading)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, name, contents string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(t, os.WriteFile(name, []byte(contents), 0o644))
}

// contentsOf lists the files that match, without the working directory's name.
func contentsOf(t *testing.T, glob string) string {
	names, err := filepath.Glob(glob)
	check(t, err)
	var all strings.Builder
	for _, name := range names {
		contents, err := os.ReadFile(name)
		check(t, err)
		all.WriteString(name + ":\n" + string(contents))
	}
	dir, err := os.Getwd()
	check(t, err)
	return strings.ReplaceAll(all.String(), dir+"/", "")
}

// tryJob runs a job in a session of its own, and returns what it printed.
func tryJob(t *testing.T, config rdd.Config, dry bool, text string, params ...string) (string, error) {
	script := Script{Name: "job.yaml", Text: text, Params: map[string]string{}}
	for _, param := range params {
		name, value, _ := strings.Cut(param, "=")
		script.Params[name] = value
	}
	runs, _, err := script.Runs()
	if err != nil {
		return "", err
	}
	s, err := rdd.NewSession(config)
	check(t, err)
	defer s.Close()
	var printed strings.Builder
	streams := Streams{In: strings.NewReader("from,stdin\n1,2\n"), Out: &printed}
	if dry {
		err = DryRun(t.Context(), s, runs[0], streams)
	} else {
		_, err = Run(t.Context(), s, runs[0], streams)
	}
	return printed.String(), err
}

func mustRun(t *testing.T, text string, params ...string) string {
	t.Helper()
	printed, err := tryJob(t, rdd.Config{}, false, text, params...)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return printed
}

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/integration/testbed"
)

// outOfReach matches a command that changes the machine, needs a program that the
// tests lack, or would run the tests again.
var outOfReach = regexp.MustCompile(`(?m)^(\w+=\S+ )*(sudo|go|git|scripts/test|docker|kubectl|python)\b.*$`)

// A block is fenced code, and the file name in backquotes that introduces it, if any.
type block struct{ file, language, text string }

func (b block) hasCommands() bool {
	return b.language == "crontab" || b.language == "console" || b.language == "sh" && strings.TrimSpace(outOfReach.ReplaceAllString(b.text, "")) != ""
}

func blocksOf(page string) (blocks []block) {
	for _, found := range regexp.MustCompile("(?s)(?:`([\\w.]+\\.\\w+)`:\n\n)?```(\\w*)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, block{found[1], found[2], found[3]})
	}
	return blocks
}

// Each page is followed from top to bottom, in one shell. A block that is introduced
// by a file's name is saved under it, one of sh or crontab is run, and one of
// console must also print what it shows.
func TestTheCommandsInTheDocs(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	noError(t, err)
	for _, page := range append(pages, "../README.md", "../CONTRIBUTING.md") {
		blocks := blocksOf(textOf(t, page))
		if slices.ContainsFunc(blocks, block.hasCommands) {
			t.Run(filepath.Base(page), func(t *testing.T) { newReader(t, fmt.Sprint(blocks)).follow(blocks) })
		} else if page == "../README.md" {
			t.Error("no commands were found in the README")
		}
	}
}

func TestTheCommandsOfTheScheduleSamples(t *testing.T) {
	for _, name := range []string{"crontab", "rollup.service", "cronjob.yaml"} {
		t.Run(name, func(t *testing.T) {
			sample := textOf(t, "../examples/schedule/"+name)
			r := newReader(t, sample)
			generate := exec.CommandContext(t.Context(), "go", "run", "../examples/jobs", r.here("s3://lake"))
			generate.Env = append(os.Environ(), testbed.S3(t).Env()...)
			if output, err := generate.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			r.write("rollup.yaml", textOf(t, "../examples/jobs/rollup.yaml"))
			args := regexp.MustCompile(`\brun,? /etc/[^\n\]]*`).FindString(sample)
			r.succeed(r.here("rddbatch " + strings.NewReplacer(",", "", `"`, "", "yesterday", "2026-03-01").Replace(args)))
			r.succeed(r.here("rddbatch fs -test -e s3://lake/daily/dt=2026-03-01/_SUCCESS"))
		})
	}
}

// A reader sits at a desk, and has the servers that a text names.
type reader struct {
	*desk
	places []string // pairs of what the text says and what it is here
}

func newReader(t *testing.T, text string) *reader {
	r := &reader{desk: newDesk(t)}
	r.write("README.md", textOf(t, "../README.md"))
	r.places = []string{"go run ./cmd/rddbatch", "rddbatch", "/usr/local/bin", r.bin}
	for _, folder := range []string{"/tmp/", "/srv/etl", "/etc/rddbatch/", "/var/lib/rddbatch/"} {
		r.places = append(r.places, folder, r.dir+"/")
	}
	if strings.Contains(text, "s3://") {
		r.useS3(testbed.S3(t))
	}
	switch {
	case strings.Contains(text, "etl.keytab"):
		cluster := testbed.SecureHDFS(t)
		r.places = append(r.places, "/etc/security/etl.keytab", cluster.Keytab)
		r.useHDFS(cluster.Env(), cluster.Dir(t))
	case strings.Contains(text, "--runner yarn"):
		cluster := testbed.YARN(t)
		r.useHDFS(cluster.Env(), cluster.Dir(t))
	case strings.Contains(text, "rddbatch wordcount hdfs://"):
		cluster := testbed.HDFS(t)
		r.useHDFS(cluster.Env(), cluster.Dir(t))
	}
	return r
}

func (r *reader) useS3(server *testbed.MinIO) {
	r.env = append(r.env, server.Env()...)
	r.places = append(r.places, "s3://lake", "s3://"+server.Bucket(r.t), "http://localhost:9000", r.setting("AWS_ENDPOINT_URL"),
		"YOUR_KEY", r.setting("AWS_ACCESS_KEY_ID"), "YOUR_SECRET", r.setting("AWS_SECRET_ACCESS_KEY"))
	r.succeed(r.here("rddbatch fs -put logs s3://lake/text"))
}

func (r *reader) useHDFS(env []string, dir string) {
	r.env = append(r.env, env...)
	r.places = append(r.places, "hdfs:///", "hdfs://"+dir+"/", "/etc/hadoop/conf", r.setting("HADOOP_CONF_DIR"))
	r.succeed(r.here("rddbatch fs -chmod 777 hdfs:///; rddbatch fs -put logs hdfs:///text"))
}

func (r *reader) setting(name string) string { return r.succeed("printf %s $" + name) }

// here puts this test's servers and folders in place of those that a text names.
func (r *reader) here(text string) string { return strings.NewReplacer(r.places...).Replace(text) }

func (r *reader) follow(blocks []block) {
	var script, shown []string
	for _, b := range blocks {
		switch text := r.here(b.text); {
		case b.file != "":
			r.write(b.file, text)
		case b.language == "sh":
			script = append(script, outOfReach.ReplaceAllString(text, ""))
		case b.language == "crontab":
			script = append(script, asCronWould(text))
		case b.language == "console":
			typed, printed, _ := strings.Cut(strings.TrimPrefix(text, "$ "), "\n")
			script, shown = append(script, typed), append(shown, printed)
		}
	}
	output := r.succeed(strings.Join(script, "\n"))
	r.t.Log(output)
	for _, printed := range shown {
		if !strings.Contains(output, printed) {
			r.t.Errorf("the page shows\n%s", printed)
		}
	}
}

// asCronWould returns a script that runs a crontab's commands with only its variables.
func asCronWould(crontab string) (script string) {
	env := "env -i HOME=$HOME PATH=/usr/bin:/bin AWS_EC2_METADATA_DISABLED=true"
	for line := range strings.Lines(crontab) {
		if words := strings.Fields(line); len(words) == 1 {
			env += " " + words[0]
		} else if len(words) > 5 && words[0] != "#" {
			script += fmt.Sprintf("%s sh <<'END'\n%s\nEND\n", env, strings.Join(words[5:], " "))
		}
	}
	return script
}

func textOf(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	noError(t, err)
	return string(data)
}

package integration

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
)

// A clientHost is a folder from which Python programs find our links on the PATH
// in place of Hadoop, and a folder on HDFS for them.
type clientHost struct {
	t         *testing.T
	dir, root string
	env       []string
}

func newClientHost(t *testing.T, module string) clientHost {
	t.Helper()
	if err := exec.Command(duckdbtest.Python(), "-c", "import "+module).Run(); err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("CI needs %s in %s: %v", module, duckdbtest.Python(), err)
	} else if err != nil {
		t.Skipf("no %s in %s", module, duckdbtest.Python())
	}
	cluster := testbed.HDFS(t)
	h := clientHost{t: t, dir: t.TempDir(), root: cluster.Dir(t)}
	program, err := buildCommand()
	noError(t, err)
	noError(t, os.Mkdir(h.dir+"/bin", 0o755))
	for _, name := range []string{"hadoop", "yarn", "mapred"} {
		noError(t, os.Symlink(program, h.dir+"/bin/"+name))
	}
	testdata, err := filepath.Abs("testdata")
	noError(t, err)
	h.env = append(cluster.Env(), "PATH="+h.dir+"/bin:"+os.Getenv("PATH"), "HADOOP_HOME="+h.dir, "HOME="+h.dir,
		"PYTHONPATH="+testdata, "PYTHONDONTWRITEBYTECODE=1", "TMPDIR="+h.dir)
	return h
}

func (h clientHost) write(name, text string) {
	noError(h.t, os.WriteFile(filepath.Join(h.dir, name), []byte(text), 0o644))
}

func (h clientHost) python(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.t.Context(), duckdbtest.Python(), args...)
	cmd.Dir, cmd.Env = h.dir, append(os.Environ(), h.env...)
	return cmd
}

// expect runs Python, which must end with the code and log the phrases.
func (h clientHost) expect(code int, args []string, phrases ...string) (stdout string) {
	h.t.Helper()
	var log strings.Builder
	cmd := h.python(args...)
	cmd.Stderr = &log
	output, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		h.t.Fatalf("%q: %v\n%s", args, cmd.ProcessState, &log)
	}
	for _, phrase := range phrases {
		if !strings.Contains(log.String(), phrase) {
			h.t.Errorf("%q: no %q in\n%s", args, phrase, &log)
		}
	}
	return string(output)
}

func TestMrjobRunsThroughTheLink(t *testing.T) {
	h := newClientHost(t, "mrjob.job")
	h.write("hadoop-streaming.jar", "")
	text := strings.Repeat("The quick fox met the lazy dog\nand the dog met a fox, a quick fox\n", 50)
	h.write("text", text)
	rddbatch(t, h.env, "fs", "-put", h.dir+"/text", h.root)
	input := "hdfs://" + h.root + "/text"
	onHadoop := []string{"-r", "hadoop", "--python-bin", duckdbtest.Python(), "--hadoop-tmp-dir", "hdfs://" + h.root + "/tmp"}

	for _, example := range []string{"mr_most_used_word", "mr_next_word_stats", "mr_wc"} {
		job := strings.Fields("-m mrjob.examples." + example)
		want := h.expect(0, append(job, "text"))
		got := h.expect(0, append(append(job, input), onHadoop...), "Running job: job_", "Counters: ", "Map input records=100")
		// Hadoop adds a tab to a line that has none.
		if got = strings.ReplaceAll(got, "\t\n", "\n"); inByteOrder(got) != inByteOrder(want) || want == "" {
			t.Errorf("%s:\n got %q\nwant %q", example, got, want)
		}
	}
	found := h.expect(0, append([]string{"-m", "mrjob.examples.mr_grep", "-e", "lazy", input}, onHadoop...))
	if want := strings.Repeat("The quick fox met the lazy dog\t\n", 50); found != want {
		t.Errorf("mr_grep: got %q", found)
	}
	sizes := h.expect(0, append([]string{"-m", "mrjob_raw", input, "text"}, onHadoop...), "files fetched=2")
	if want := strings.Repeat(fmt.Sprintf("\"text\"\t%d\n", len(text)), 2); sizes != want {
		t.Errorf("got %q, want %q", sizes, want)
	}
	if left := rddbatch(t, h.env, "fs", "-ls", h.root+"/tmp"); left != "" {
		t.Errorf("mrjob could not clean up:\n%s", left)
	}
	failing := append([]string{"-m", "mrjob.examples.mr_boom", input, "-D", "mapreduce.map.maxattempts=1"}, onHadoop...)
	h.expect(1, failing, "Probable cause of failure", "Exception: BOOM")
}

func luigiHost(t *testing.T) (h clientHost, run func(task ...string) []string) {
	t.Helper()
	h = newClientHost(t, "luigi.contrib.hadoop")
	h.write("luigi.cfg", fmt.Sprintf("[hdfs]\ntmp_dir=%s/tmp\n[hadoop]\nstreaming-jar=hadoop-streaming.jar\npython-executable=%s\n"+
		"[retcode]\ntask_failed=1\n", h.root, duckdbtest.Python()))
	return h, func(task ...string) []string {
		return append([]string{"-m", "luigi", "--local-scheduler", "--module", "luigi_flow"}, append(task, "--root", h.root)...)
	}
}

func TestLuigiRunsThroughTheLink(t *testing.T) {
	h, luigi := luigiHost(t)
	// Luigi stops reading a job's log when the job exits, so it may miss the counters there.
	h.env = append(h.env, "RDDBATCH_REPORT="+h.dir+"/run.json")
	h.expect(0, luigi("Fetch"), "3 ran successfully")
	report, err := os.ReadFile(h.dir + "/run.json")
	noError(t, err)
	if !regexp.MustCompile(`"flow,words": 6\b`).Match(report) {
		t.Errorf("the job did not count 6 words:\n%s", report)
	}
	counts, err := os.ReadFile(h.dir + "/counts")
	noError(t, err)
	if want := "be\t2\nnot\t1\nor\t1\nto\t2\n"; string(counts) != want {
		t.Errorf("got %q, want %q", counts, want)
	}
	h.expect(0, luigi("Count"), "Did not run any tasks")
}

func TestLuigiKillsItsJob(t *testing.T) {
	h, luigi := luigiHost(t)
	cmd := h.python(luigi("Count", "--pause", "600")...)
	output, err := cmd.StdoutPipe()
	noError(t, err)
	cmd.Stderr = cmd.Stdout
	noError(t, cmd.Start())
	var log strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(output, &log)); lines.Scan(); {
		if strings.Contains(lines.Text(), " map 0%") {
			noError(t, cmd.Process.Signal(syscall.SIGTERM))
		}
	}
	if err := cmd.Wait(); !strings.Contains(log.String(), "Killed application application_") {
		t.Fatalf("%v\n%s", err, &log)
	}
	if left := rddbatch(t, h.env, "fs", "-find", h.root, "-name", "*counts*"); left != "" {
		t.Errorf("the killed job left\n%s", left)
	}
}

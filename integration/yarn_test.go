package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/report"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/source/hdfs"
)

// A yarnSite is a cluster, and a folder on it for one test.
type yarnSite struct {
	*testbed.YARNCluster
	t         *testing.T
	store     *hdfs.Store
	dir, user string
	env       []string
}

func newYARNSite(t *testing.T, cluster *testbed.YARNCluster) *yarnSite {
	store := cluster.Store(t, map[string]string{"dfs.blocksize": "128k", "fs.permissions.umask-mode": "000"})
	s := &yarnSite{cluster, t, store, cluster.Dir(t) + "/open", conf.UserName(), cluster.Env()}
	noError(t, store.MkdirAll(t.Context(), s.dir))
	return s
}

func (s *yarnSite) url(name string) string { return s.URL(s.dir + "/" + name) }

func (s *yarnSite) put(name, text string) (url string) {
	storeFile(s.t, s.store, s.dir+"/"+name, []byte(text))
	return s.url(name)
}

// parts returns an output's files, joined.
func (s *yarnSite) parts(name string) string {
	s.t.Helper()
	files, err := s.store.List(s.t.Context(), s.dir+"/"+name)
	noError(s.t, err)
	var joined strings.Builder
	for _, file := range files {
		if strings.HasPrefix(path.Base(file.Path), "part-") {
			r, err := s.store.Open(s.t.Context(), file, 0, file.Size)
			noError(s.t, err)
			_, err = io.Copy(&joined, r)
			noError(s.t, errors.Join(err, r.Close()))
		}
	}
	return joined.String()
}

// run runs rddbatch, and returns what it says.
func (s *yarnSite) run(code int, args ...string) string {
	s.t.Helper()
	result := tryRddbatch(s.t, s.env, args...)
	if result.code != code {
		s.t.Fatalf("%q: exit code %d, want %d\n%s", args, result.code, code, result.stderr)
	}
	return result.stderr
}

func (s *yarnSite) expectSameParts(here, there string) {
	s.t.Helper()
	if want := s.parts(here); want == "" || s.parts(there) != want {
		s.t.Errorf("%s and %s differ, or are empty", here, there)
	}
}

func (s *yarnSite) latest() testbed.Application {
	all := s.Applications(s.t)
	return append([]testbed.Application{{}}, all...)[len(all)]
}

// expectNothingLeft waits until no application runs, and returns the last.
func (s *yarnSite) expectNothingLeft() testbed.Application {
	s.t.Helper()
	eventually(s.t, "every application has ended", func() bool {
		time.Sleep(20 * time.Millisecond)
		return !slices.ContainsFunc(s.Applications(s.t), func(a testbed.Application) bool { return a.FinalStatus == "UNDEFINED" })
	})
	left, err := s.store.List(s.t.Context(), "/user/"+s.user+"/.rddbatch")
	if !errors.Is(err, fs.ErrNotExist) {
		noError(s.t, err)
	}
	for _, file := range left {
		if path.Base(file.Path) != "binaries" {
			s.t.Errorf("%s is left behind", file.Path)
		}
	}
	return s.latest()
}

// placesWell fails unless one of a few runs of a job finds its tasks well placed. When a worker
// stalls, the scheduler rightly gives its tasks to others; placing that is broken fails each time.
func placesWell(t *testing.T, run func() (misplaced error)) {
	t.Helper()
	for range 5 {
		err := run()
		if err == nil {
			return
		}
		t.Log(err)
	}
	t.Error("no run had its tasks where their input is")
}

func TestYARNRunsABuiltInJobNextToItsData(t *testing.T) {
	s := newYARNSite(t, testbed.YARN(t))
	text := prose(1, 3<<20)
	in := s.put("in", text)
	awaitReplicas(t, s.store, s.dir+"/in", 2)
	s.run(0, "wordcount", in, s.url("here"))
	var summary string
	placesWell(t, func() error {
		reportFile := t.TempDir() + "/report.json"
		summary = s.run(0, "wordcount", in, s.url("there"), "--mode", "replace", "--runner", "yarn", "--queue", "etl", "--split-size", "128KB", "--report", reportFile)
		s.expectSameParts("here", "there")
		if inByteOrder(s.parts("there")) != countedWords(text) {
			t.Error("the counts are wrong")
		}
		var r report.Report
		written, err := os.ReadFile(reportFile)
		noError(t, errors.Join(err, json.Unmarshal(written, &r)))
		maps := r.Stages[0]
		if maps.Bytes.Read < int64(len(text)) {
			t.Errorf("the report is %s", written)
		}
		// The summary counts the attempts that won, and a slow task's copy may run anywhere.
		percent := -1
		_, _ = fmt.Sscanf(regexp.MustCompile(`\d+% of \d+ map tasks node-local`).FindString(summary), "%d", &percent)
		if t.Log(summary); 10*maps.Locality["node_local"] < 9*int64(maps.Tasks) || percent < max(90-100*int(maps.Speculative)/maps.Tasks, 0) {
			return fmt.Errorf("too few tasks are node-local: %v", maps.Locality)
		}
		return nil
	})
	if app := s.expectNothingLeft(); !strings.Contains(summary, app.ID) || app.Name != "rddbatch wordcount" || app.FinalStatus != "SUCCEEDED" || !strings.HasSuffix(app.Queue, "etl") {
		t.Errorf("YARN shows %+v", app)
	}
}

func TestYARNRunsAJobFileOnS3(t *testing.T) {
	s, server := newYARNSite(t, testbed.YARN(t)), testbed.S3(t)
	bucket, rows := server.Bucket(t), "key,n\n"
	for i := range 5000 {
		rows += fmt.Sprintf("k%d,%d\n", i%97, i)
	}
	job := scratchFile(t, `
params: {out: path}
from: `+s.put("in.csv", rows)+`
steps:
  - group: [key]
    aggregate: {total: sum(cast(n as int))}
to: {path: "${out}", format: jsonl}
`)
	s.env = append(s.env, server.Env()...)
	s.run(0, "run", job, "-p", "out="+s.url("here"))
	s.env = append(s.env, "RDDBATCH_RUNNER=yarn")
	// These workers do not fit beside the master.
	s.run(0, "run", job, "-p", "out=s3://"+bucket+"/there", "--memory", "2900MB", "--shuffle-dir", "s3://"+bucket+"/shuffle", "--split-size", "10KB")
	if want := s.parts("here"); strings.Count(want, "\n") != 97 || partsOnS3(t, server, bucket, "there") != want {
		t.Error("the results differ")
	}
	for object := range server.Client.ListObjectsIter(t.Context(), bucket, minio.ListObjectsOptions{Prefix: "shuffle", Recursive: true}) {
		t.Errorf("%s is left behind", object.Key)
	}
	s.expectNothingLeft()
}

func TestYARNRunsStreamingUnderTheHadoopLink(t *testing.T) {
	s, dir := newYARNSite(t, testbed.YARN(t)), t.TempDir()
	program, err := buildCommand()
	noError(t, errors.Join(err, os.Symlink(program, dir+"/hadoop"), os.Mkdir(dir+"/lib", 0o700),
		os.WriteFile(dir+"/lib/from", []byte("a-f"), 0o600),
		os.WriteFile(dir+"/map #1.sh", []byte("#!/bin/sh\necho reporter:counter:Own,Maps,1 >&2\ntr \"$(cat lib/from)\" A-F\n"), 0o600)))
	in := s.put("in", prose(2, 512<<10))
	for _, framework := range []string{"local", "yarn"} {
		hadoop := exec.CommandContext(t.Context(), dir+"/hadoop", "jar", "streaming.jar", "-D", "mapreduce.framework.name="+framework,
			"-D", "mapreduce.job.queuename=etl", "-D", "mapreduce.job.name=$(upper) case", "-files", dir+"/map%20%231.sh#map.sh,"+dir+"/lib",
			"-input", in, "-output", s.url(framework), "-mapper", "map.sh", "-reducer", "uniq", "-numReduceTasks", "3")
		if log, err := hadoop.CombinedOutput(); err != nil || !strings.Contains(string(log), "Maps=4") {
			t.Fatalf("%s: %v\n%s", framework, err, log)
		}
	}
	s.expectSameParts("local", "yarn")
	if app := s.expectNothingLeft(); app.Name != "$(upper) case" || app.FinalStatus != "SUCCEEDED" || !strings.HasSuffix(app.Queue, "etl") {
		t.Errorf("YARN shows %+v", app)
	}
}

func TestYARNRunsPageRank(t *testing.T) {
	s, program := newYARNSite(t, testbed.YARN(t)), filepath.Join(t.TempDir(), "pagerank")
	var links strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&links, "%d\t%d\n", i%3001, i*i%2003)
	}
	in := s.put("links", links.String())
	run := func(args ...string) string {
		output, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput()
		if err != nil {
			t.Fatalf("%q: %v\n%s", args, err, output)
		}
		return string(output)
	}
	run("go", "build", "-o", program, "../examples/pagerank")
	run(program, in, s.url("here"))
	placesWell(t, func() error {
		noError(t, s.store.RemoveAll(t.Context(), s.dir+"/checkpoints"))
		output := run(program, "-runner", "yarn", "-workers", "2", "-checkpoints", s.url("checkpoints"), in, s.url("there"))
		s.expectSameParts("here", "there")
		// Nine of its ten rounds can, with 8 tasks each. Between two workers, half would by chance.
		cached := 0
		if _, err := fmt.Sscanf(output, "%d tasks found their links in a cache", &cached); err != nil || cached < 9*8*3/4 {
			return fmt.Errorf("it says %q", output)
		}
		t.Log(cached, "tasks read the cache")
		return nil
	})
}

// tracedNumbers leaves a file in a folder each time that it computes a partition.
var tracedNumbers = rdd.Define("traced numbers", func(s *rdd.Session, dir string) (*rdd.Dataset[int], error) {
	return rdd.Cache(rdd.MapErr(rdd.Parallelize(s, []int{1, 2, 3, 4}), func(n int) (int, error) {
		_, err := os.MkdirTemp(dir, "")
		return n, err
	})), nil
})

func TestYARNKeepsWorkersWithACacheAndGivesBackTheRest(t *testing.T) {
	s, traces := newYARNSite(t, testbed.YARN(t)), t.TempDir()
	session, err := rdd.NewSession(rdd.Config{Runner: rdd.YARN, Workers: 2, Cores: 1, Hadoop: map[string]string{"rddbatch.yarn.idle.seconds": "1"}})
	noError(t, err)
	defer session.Close()
	numbers, err := tracedNumbers(session, traces)
	noError(t, err)
	ctx := scheduler.WithControl(t.Context(), scheduler.Control{NoSpeculation: true}) // a slow task's copy would leave traces too
	computed := func() int {                                                          // in one more count
		t.Helper()
		before, _ := os.ReadDir(traces)
		if n, err := rdd.Count(ctx, numbers); err != nil || n != 4 {
			t.Fatalf("%d numbers: %v", n, err)
		}
		after, _ := os.ReadDir(traces)
		return len(after) - len(before)
	}
	if n := computed(); n != 4 {
		t.Fatalf("%d numbers were computed at first", n)
	}
	placesWell(t, func() error {
		time.Sleep(3 * time.Second)
		if n := computed(); n > 0 {
			return fmt.Errorf("%d cached numbers were computed again", n)
		}
		return nil
	})
	rdd.Unpersist(numbers)
	eventually(t, "only the master is left", func() bool {
		time.Sleep(50 * time.Millisecond)
		return s.latest().RunningContainers == 1
	})
	if n := computed(); n != 4 {
		t.Errorf("%d numbers were computed once the cache was gone", n)
	}
	noError(t, session.Close())
	s.expectNothingLeft()
}

func TestYARNBadInputFailsWithItsCause(t *testing.T) {
	cluster := testbed.YARN(t)
	program, err := buildCommand()
	noError(t, err)
	foreign, err := os.ReadFile(program)
	noError(t, err)
	foreign[18]++ // the processor that an ELF file is for
	local := scratchFile(t, "text\n")
	for _, test := range []struct {
		name string
		args []string
		want string
	}{
		{"no ResourceManager", []string{"-D", "yarn.resourcemanager.address="}, "no ResourceManager"},
		{"unknown queue", []string{"--queue", "nope"}, "unknown queue: nope"},
		{"large container", []string{"--memory", "8GB"}, "the cluster's largest has 4096 MB"},
		{"large tasks", []string{"-D", "mapreduce.map.memory.mb=9000"}, "the cluster's largest has 4096 MB"},
		{"another system", []string{"-D", "rddbatch.yarn.binary=" + local}, "another platform"},
		{"another processor", []string{"-D", "rddbatch.yarn.binary=" + scratchFile(t, string(foreign))}, "another platform"},
		{"hidden launcher", []string{"-D", "rddbatch.yarn.launcher.host=" + cluster.NodeManagers[0].Host}, "cannot reach the launcher"},
		{"local input", []string{"-input", "file://" + local}, local + " is a local path"},
		{"local output", []string{"-output", "file://" + local + ".out", "-mapper", "sleep 1000"}, local + ".out is a local path"},
		{"failing script", []string{"-D", "mapreduce.map.maxattempts=1", "-mapper", "ls no-such-name"}, "No such file"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newYARNSite(t, cluster)
			before := s.latest()
			args := append([]string{"streaming", "--runner", "yarn", "-files", local, "-input", s.put("in", "x\n")}, test.args...)
			if !slices.Contains(args, "-output") {
				args = append(args, "-output", s.url("out"))
			}
			said := s.run(1, args...)
			if !strings.Contains(said, test.want) {
				t.Errorf("it does not say %q:\n%s", test.want, said)
			}
			if app := s.expectNothingLeft(); app.ID != before.ID && app.FinalStatus != "FAILED" {
				t.Errorf("YARN shows %+v", app)
			}
		})
	}
}

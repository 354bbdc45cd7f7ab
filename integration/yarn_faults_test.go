package integration

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/integration/testbed"
)

// A gatedJob is a Streaming job on YARN whose last maps wait until it is opened.
type gatedJob struct {
	*yarnSite
	*background
	gate, text string
	args       []string
}

// gatedMapper notes its worker's process when it begins to wait. That is the parent
// of its supervisor.
const gatedMapper = `#!/bin/sh
if [ "$mapreduce_task_partition" -ge 6 ]; then
	touch "$1/worker $(awk '/^PPid/ { print $2 }' /proc/$PPID/status)"
	while [ -d "$1" ] && [ ! -e "$1/open" ]; do sleep 0.1; done
fi
cat
`

// newGatedJob returns a job that sorts 12 blocks with a mapper script.
func newGatedJob(s *yarnSite, mapper string, args ...string) *gatedJob {
	j := &gatedJob{yarnSite: s, gate: s.t.TempDir(), text: prose(3, 1500<<10)}
	j.args = append([]string{
		"streaming", "--runner", "yarn", "--cores", "2", "--workers", "3", "-D", "mapreduce.map.memory.mb=128",
		"-files", scratchFile(s.t, mapper) + "#map", "-mapper", "map " + j.gate, "-input", s.put("in", j.text), "-output", s.url("out"),
	}, args...)
	return j
}

// start returns once as many workers wait as there are nodes, with their processes.
func (j *gatedJob) start() (workers []int) {
	j.background = inBackground(j.t, j.env, j.args...)
	return j.awaitWorkers(len(j.NodeManagers))
}

// awaitWorkers returns the processes of the workers that have come to the gate, once
// there are so many.
func (j *gatedJob) awaitWorkers(count int) (workers []int) {
	var notes []string
	eventually(j.t, "maps wait", func() bool {
		if j.hasEnded() {
			j.t.Fatal(&j.stderr)
		}
		time.Sleep(20 * time.Millisecond)
		notes, _ = filepath.Glob(j.gate + "/worker *")
		return len(notes) >= count
	})
	workers = make([]int, len(notes))
	for i, note := range notes {
		_, err := fmt.Sscanf(filepath.Base(note), "worker %d", &workers[i])
		noError(j.t, err)
	}
	return workers
}

func (j *gatedJob) open() { noError(j.t, os.WriteFile(j.gate+"/open", nil, 0o600)) }

func (j *gatedJob) finish() {
	j.t.Helper()
	j.open()
	j.expect(j.t, 0, "completed successfully")
	j.expectEachRowOnce()
}

func (j *gatedJob) expectEachRowOnce() {
	j.t.Helper()
	if strings.ReplaceAll(j.parts("out"), "\t", "") != inByteOrder(j.text) {
		j.t.Error("the result is wrong")
	}
	if app := j.expectNothingLeft(); app.FinalStatus != "SUCCEEDED" {
		j.t.Errorf("YARN shows %+v", app)
	}
}

func TestYARNJobSurvivesAWorkerANodeManagerAndADataNode(t *testing.T) {
	j := newGatedJob(newYARNSite(t, testbed.YARN(t)), gatedMapper)
	workers := j.start()
	j.NodeManagers[0].Kill(t)
	j.DataNodes[0].Kill(t)
	for _, process := range workers {
		noError(t, syscall.Kill(process, syscall.SIGKILL))
	}
	j.finish()
	if strings.Contains(j.stderr.String(), "Launched map tasks=12\n") {
		t.Errorf("no task was lost:\n%s", &j.stderr)
	}
}

func TestYARNJobSurvivesItsMaster(t *testing.T) {
	j := newGatedJob(newYARNSite(t, testbed.YARN(t)), gatedMapper)
	workers := j.start()
	noError(t, syscall.Kill(j.MasterProcess(t, j.latest().ID), syscall.SIGKILL))
	j.awaitWorkers(len(workers) + 1) // which only a new master can start
	j.finish()
}

func TestYARNApplicationEndsWithItsLauncher(t *testing.T) {
	j := newGatedJob(newYARNSite(t, testbed.YARN(t)), gatedMapper, "--mode", "append")
	workers := j.start()
	if app := j.latest(); app.State != "RUNNING" {
		t.Errorf("YARN shows %+v", app)
	}
	killed := time.Now()
	noError(t, j.Process.Kill())
	if app := j.expectNothingLeft(); app.FinalStatus != "FAILED" {
		t.Errorf("YARN shows %+v", app)
	}
	t.Log("the application ended after", time.Since(killed))
	for _, process := range workers {
		eventually(t, "the workers have ended", func() bool { return syscall.Kill(process, 0) != nil })
	}
	// The rerun sweeps what a master that died too would have left, and spares what may be about to start.
	root := "/user/" + j.user + "/.rddbatch/"
	storeFile(t, j.store, root+j.latest().ID+"/shuffle/file", nil)
	noError(t, j.store.MkdirAll(t.Context(), root+"application_1_0001"))
	j.open()
	j.run(0, j.args...)
	_, err := j.store.List(t.Context(), root+"application_1_0001")
	noError(t, errors.Join(err, j.store.RemoveAll(t.Context(), root+"application_1_0001")))
	j.expectEachRowOnce()
}

func TestYARNLauncherGivesStrangersNothing(t *testing.T) {
	address := testbed.FreeAddress()
	_, port, _ := net.SplitHostPort(address)
	j := newGatedJob(newYARNSite(t, testbed.YARN(t)), gatedMapper, "-D", "rddbatch.yarn.launcher.ports="+port)
	j.start()
	for _, encrypted := range []bool{false, true} {
		conn, err := net.Dial("tcp", address)
		noError(t, err)
		if encrypted {
			conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true})
		}
		_, _ = conn.Write(make([]byte, 8)) // the master's greeting
		if answer, _ := io.ReadAll(conn); len(answer) > 0 {
			t.Errorf("a stranger is told %q", answer)
		}
		conn.Close()
	}
	j.finish()
}

func TestYARNJobUnderKerberosSurvivesBothFailovers(t *testing.T) {
	storage, cluster := testbed.SecureHDFS(t), testbed.SecureYARN(t)
	s := newYARNSite(t, cluster)
	noError(t, s.store.MkdirAll(t.Context(), "/user"))
	s.user, s.env = testbed.User, append(s.env, "KRB5CCNAME="+storage.Kinit(t))
	// The containers inherit the NodeManager's user, but none of its tickets.
	j := newGatedJob(s, strings.Replace(gatedMapper, "cat", `[ -z "$KRB5CCNAME" ] && cat`, 1))
	workers := j.start()
	storage.FailOver(t)
	cluster.FailOver(t)
	for _, process := range workers {
		noError(t, syscall.Kill(process, syscall.SIGKILL))
	}
	j.finish()
	if app := j.latest(); app.User != testbed.User {
		t.Errorf("YARN shows %+v", app)
	}
}

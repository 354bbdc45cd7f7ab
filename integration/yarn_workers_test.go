package integration

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/secret"
	"github.com/rddbatch/rddbatch/rdd"
)

// passwordOnWorker is what a task knows of a password, and where else that is.
var passwordOnWorker = rdd.Define("password", func(s *rdd.Session, variable string) (*rdd.Dataset[string], error) {
	secret.Getenv(variable)
	return rdd.MapErr(rdd.Parallelize(s, []int{1}), func(int) (string, error) {
		password := secret.Getenv(variable)
		places := []string{password}
		for name, file := range map[string]string{
			"credentials": os.Getenv("HADOOP_TOKEN_FILE_LOCATION"), "script": "launch_container.sh",
			"environment": "/proc/self/environ", "command": "/proc/self/cmdline",
		} {
			if contents, err := os.ReadFile(file); err != nil {
				return "", err
			} else if bytes.Contains(contents, []byte(password)) {
				places = append(places, name)
			}
		}
		return strings.Join(places, " in ") + os.Getenv(variable), nil
	}), nil
})

func TestYARNWorkersGetPasswordsOutsideTheirEnvironment(t *testing.T) {
	s := newYARNSite(t, testbed.YARN(t))
	testbed.Setenv(t, "EARLY_LOGIN=known-at-submission", "LATE_LOGIN=read-afterwards")
	session, err := rdd.NewSession(rdd.Config{Runner: rdd.YARN, Workers: 1, Cores: 1})
	noError(t, err)
	defer session.Close()
	for _, test := range [][2]string{{"EARLY_LOGIN", "known-at-submission in credentials"}, {"LATE_LOGIN", "read-afterwards"}} {
		seen, err := passwordOnWorker(session, test[0])
		noError(t, err)
		// Reduce also shows that the driver can read what a worker leaves on HDFS.
		if got, err := rdd.Reduce(t.Context(), seen, func(a, b string) string { return a + b }); err != nil || got != test[1] {
			t.Errorf("%s: a worker has %q, want %q: %v", test[0], got, test[1], err)
		}
	}
	noError(t, session.Close())
	s.expectNothingLeft()
}

// oneWorkerOnEachNode has a worker of two cores take 3 GB of a node's 4.
var oneWorkerOnEachNode = []string{"-D", "mapreduce.map.memory.mb=1100"}

func TestYARNAvoidsANodeWhoseTasksFailWhileTheOthersAreBusy(t *testing.T) {
	s := newYARNSite(t, testbed.YARN(t))
	broken := s.NodeManagers[0].Host
	j := newGatedJob(s, fmt.Sprintf(`#!/bin/sh
[ "$NM_HOST" != %s ] || exit 1
while [ -d "$1" ] && [ ! -e "$1/open" ]; do sleep 0.1; done
cat
`, broken), oneWorkerOnEachNode...)
	before := j.latest()
	j.background = inBackground(t, j.env, j.args...)
	eventually(t, "the ResourceManager has heard", func() bool {
		if time.Sleep(50 * time.Millisecond); j.hasEnded() {
			t.Fatal(&j.stderr)
		}
		app := j.latest()
		return app.ID != before.ID && slices.Equal(j.AvoidedHosts(t, app.ID), []string{broken})
	})
	j.finish()
}

func TestYARNJobSurvivesPreemption(t *testing.T) {
	j := newGatedJob(newYARNSite(t, testbed.YARN(t)), gatedMapper, oneWorkerOnEachNode...)
	j.start()
	other := []string{"streaming", "--runner", "yarn", "--cores", "2", "--queue", "etl", "-input", j.put("few", "x\n"), "-output", j.url("other")}
	j.run(0, append(other, oneWorkerOnEachNode...)...)
	j.finish()
	if all := j.Applications(t); all[len(all)-2].NumNonAMContainerPreempted == 0 {
		t.Errorf("nothing was preempted: %+v", all[len(all)-2])
	}
}

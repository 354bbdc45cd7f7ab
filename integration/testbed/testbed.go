// Package testbed gives tests real servers: HDFS, YARN, MinIO, Kafka, PostgreSQL,
// MariaDB, and a Kerberos KDC with a secure, highly available HDFS and YARN.
//
// Each starts when a test first asks for it, once per test binary, on free ports
// of the loopback interface. All stop when the binary ends, even if it is killed.
// RDDBATCH_TEST_SERVERS says where they come from:
//
//	(unset)    containers if a Docker engine answers, or else processes
//	processes  plain processes, installed into the user's cache folder
//	env        the running servers that HADOOP_CONF_DIR and AWS_* name, with
//	           hadoop on the PATH; and processes for what those cannot offer
//
// A test skips if its server cannot be installed, or fails when CI is true.
package testbed

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// patient waits for what a server does in the background.
var patient = retry.Policy{First: pollInterval / 10, Longest: pollInterval, Patience: startTimeout}

func serverMode() string { return os.Getenv("RDDBATCH_TEST_SERVERS") }

// errUnavailable marks a server that could not be installed. One that is
// installed and does not start always fails the test.
var errUnavailable = errors.New("cannot be installed")

func require[T any](t testing.TB, get func() (T, error)) T {
	t.Helper()
	value, err := get()
	if errors.Is(err, errUnavailable) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(t, err)
	return value
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Setenv applies NAME=VALUE settings, such as those of an Env method, to this
// process until the test ends.
func Setenv(t testing.TB, env ...string) {
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

func uniqueName() string { return "test-" + strings.ToLower(rand.Text()[:12]) }

var usedPorts sync.Map

// FreeAddress returns an address that nothing listens on. Its port lies below
// those that the kernel gives to clients, which could take it while a server is
// starting or being restarted.
func FreeAddress() string {
	for port := 20000 + os.Getpid()%500*20; ; port++ {
		if _, used := usedPorts.LoadOrStore(port, true); used {
			continue
		}
		address := fmt.Sprint("127.0.0.1:", port)
		listener, err := net.Listen("tcp", address)
		if err == nil {
			listener.Close()
		}
		if err == nil || port >= 32000 { // the server will say what is wrong
			return address
		}
	}
}

// inParallel runs steps at once, and joins their errors.
func inParallel(steps ...func() error) error {
	errs := make([]error, len(steps))
	var group sync.WaitGroup
	for i, step := range steps {
		group.Go(func() { errs[i] = step() })
	}
	group.Wait()
	return errors.Join(errs...)
}

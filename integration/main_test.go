// Package integration tests rddbatch against real servers, which package testbed
// provides. With -short it runs nothing.
package integration

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/rdd"
)

func TestMain(m *testing.M) {
	rdd.Init()
	flag.Parse()
	if !testing.Short() {
		m.Run()
	}
}

var buildCommand = sync.OnceValues(func() (string, error) {
	dir, err := testbed.TempDir()
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, "rddbatch")
	if output, err := exec.Command("go", "build", "-o", program, "../cmd/rddbatch").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building rddbatch: %w\n%s", err, output)
	}
	return program, nil
})

// command returns an rddbatch command, with env added to its environment.
func command(t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	program, err := buildCommand()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

// An outcome is what a finished command left behind.
type outcome struct {
	stdout, stderr string
	code           int
}

// tryRddbatch runs rddbatch to its end, whatever its exit code.
func tryRddbatch(t *testing.T, env []string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := command(t, env, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// rddbatch runs rddbatch, which must succeed, and returns its standard output.
func rddbatch(t *testing.T, env []string, args ...string) string {
	t.Helper()
	result := tryRddbatch(t, env, args...)
	if result.code != 0 {
		t.Fatalf("rddbatch %s: exit code %d\n%s", strings.Join(args, " "), result.code, result.stderr)
	}
	return result.stdout
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if !comesTrue(holds) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

// comesTrue is [eventually] for goroutines that may not end the test.
func comesTrue(holds func() bool) bool {
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

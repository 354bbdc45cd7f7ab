package running

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolate returns the socket of a job in a registry of the test's own.
func isolate(t *testing.T, id string) string {
	t.Helper()
	var err error
	root, err = os.MkdirTemp("/tmp", "") //nolint:usetesting // its names are too long for a socket
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(root) })
	socket, err := socketOf(id)
	check(t, err)
	return socket
}

func start(t *testing.T, id string) (context.Context, func()) {
	t.Helper()
	ctx, cancel := context.WithCancelCause(t.Context())
	end, err := Register(id, cancel)
	check(t, err)
	return ctx, end
}

func TestKillStopsOnlyItsJobAndWaits(t *testing.T) {
	isolate(t, "1_1")
	victim, end := start(t, "1_1")
	other, endOther := start(t, "1_2")
	defer endOther()
	var cleanedUp atomic.Bool
	context.AfterFunc(victim, func() {
		cleanedUp.Store(true)
		end()
	})
	check(t, Kill(t.Context(), "1_1"))
	if !errors.Is(context.Cause(victim), ErrKilled) || !cleanedUp.Load() || other.Err() != nil {
		t.Errorf("victim: %v, cleaned up: %v, other: %v", context.Cause(victim), cleanedUp.Load(), other.Err())
	}
	for _, id := range []string{"1_1", "9_9", "", "../1_2"} {
		if err := Kill(t.Context(), id); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q: %v", id, err)
		}
	}
}

func TestOnlyDeadJobsAreSwept(t *testing.T) {
	dead := isolate(t, "1_1")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: dead})
	check(t, err)
	listener.SetUnlinkOnClose(false)
	listener.Close()
	if err := Kill(t.Context(), "1_1"); !errors.Is(err, ErrUnknown) {
		t.Errorf("killing a dead job: %v", err)
	}
	job, end := start(t, "1_2")
	defer end()
	dir, old := filepath.Dir(dead), time.Now().Add(-time.Hour)
	check(t, errors.Join(os.Chtimes(dead, old, old), os.Chtimes(dir+"/1_2", old, old)))
	sweep(dir)
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "1_2" || job.Err() != nil {
		t.Errorf("left: %v, the living job: %v", left, job.Err())
	}
}

func TestFolderOpenToOthersIsRefused(t *testing.T) {
	check(t, os.Chmod(filepath.Dir(isolate(t, "1_1")), 0o777))
	if _, err := Register("1_1", nil); err == nil {
		t.Error("registered")
	}
}

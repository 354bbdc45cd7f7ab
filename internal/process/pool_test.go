package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A machine that stalls must not cost these tests their supervisors.
func init() { killTime = time.Minute }

// supervisorOf runs a script, and returns the id of its supervisor and its output.
func supervisorOf(t *testing.T, pool *Pool, script string, env ...string) (pid int, output string) {
	t.Helper()
	c := shell("echo $PPID; " + script)
	c.Pool, c.Dir, c.Env = pool, t.TempDir(), env
	output, err := filter(t.Context(), c, nil)
	first, output, _ := strings.Cut(output, "\n")
	if pid, _ = strconv.Atoi(first); err != nil || pid == 0 {
		t.Fatalf("%s: got %q, and %v", script, first, err)
	}
	return pid, output
}

func TestCommandsShareASupervisorAndNothingElse(t *testing.T) {
	var pool Pool
	defer pool.Close()
	long := strings.Repeat("\xff", 100_000) // more than a pipe holds
	first, left := supervisorOf(t, &pool, `: >file; sleep 300 >/dev/null 2>&1 & echo $! $A ${#B}`, "A=1", "A=2", "B="+long, "LC_ALL=C")
	var child int
	if _, err := fmt.Sscanf(left, "%d 2 100000", &child); err != nil {
		t.Fatalf("got %q: %v", left, err)
	}
	if runtime.GOOS == "linux" && syscall.Kill(child, 0) == nil {
		t.Error("the first command's child is still there")
	}
	const listOpen = `for fd in 3 4 5 6 7 8 9; do (: >&$fd) 2>/dev/null && echo $fd; done; :`
	inherited, err := exec.Command("sh", "-c", listOpen).Output() // from whatever started the test
	if err != nil {
		t.Fatal(err)
	}
	second, seen := supervisorOf(t, &pool, `echo "[$A]" *; `+listOpen, "C=3")
	if second != first || seen != "[] *\n"+strings.TrimPrefix(string(inherited), "3\n") {
		t.Errorf("supervisor %d after %d; its command saw %q", second, first, seen)
	}
	if pool.Close(); syscall.Kill(first, 0) == nil {
		t.Error("the supervisor has outlived its pool")
	}
}

func TestALostSupervisorIsReplaced(t *testing.T) {
	var pool Pool
	defer pool.Close()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		c := shell(fmt.Sprintf("kill -%d $PPID; exec sleep 300", signal))
		c.Pool = &pool
		if _, err := filter(t.Context(), c, nil); err == nil {
			t.Errorf("a command outlived the %v of its supervisor", signal)
		}
		before, _ := supervisorOf(t, &pool, "")
		idle := pool.idle[0].Process
		if err := idle.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if _, err := idle.Wait(); err != nil {
			t.Fatal(err)
		}
		if after, _ := supervisorOf(t, &pool, ""); after == before {
			t.Errorf("an idle supervisor has outlived its %v", signal)
		}
	}
}

func TestAStalledSupervisorStillEndsTheChildren(t *testing.T) {
	defer func(was time.Duration) { killTime = was }(killTime)
	killTime = 10 * time.Millisecond
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var supervisor int
	c := shell("exec 9>held; sleep 300 & kill -STOP $PPID; echo $PPID >&2; wait")
	c.Dir, c.Stderr = t.TempDir(), func(line []byte) bool {
		supervisor, _ = strconv.Atoi(string(line))
		cancel()
		return true
	}
	held := filepath.Join(c.Dir, "held")
	if err := syscall.Mkfifo(held, 0o600); err != nil {
		t.Fatal(err)
	}
	gone := whenDone(func() { _, _ = os.ReadFile(held) })
	if _, err := filter(ctx, c, nil); !errors.Is(err, context.Canceled) || supervisor == 0 {
		t.Fatalf("got %v, and supervisor %d", err, supervisor)
	}
	_ = syscall.Kill(supervisor, syscall.SIGCONT) // it may have been done before it stopped
	select {
	case <-gone:
	case <-time.After(2 * time.Minute):
		t.Error("the child is still there")
	}
}

package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/secret"
)

func shell(script string) Command { return Command{Args: []string{"sh", "-c", script}} }

func filter(ctx context.Context, c Command, input []byte) (string, error) {
	var output bytes.Buffer
	err := c.Run(ctx,
		func(w io.Writer) error { _, err := w.Write(input); return err },
		func(r io.Reader) error { _, err := output.ReadFrom(r); return err })
	return output.String(), err
}

var large = bytes.Repeat([]byte("0123456789abcde\n"), 1<<19)

func TestInputAndOutputFlowAtOnce(t *testing.T) {
	if got, err := filter(t.Context(), Command{Args: []string{"cat"}}, large); err != nil || got != string(large) {
		t.Errorf("got %d bytes, and %v", len(got), err)
	}
}

func TestArgumentsPassThroughNoShell(t *testing.T) {
	script := filepath.Join(t.TempDir(), "no-first-line")
	if err := os.WriteFile(script, []byte(`printf '[%s]' "$@"`), 0o700); err != nil {
		t.Fatal(err)
	}
	got, err := filter(t.Context(), Command{Args: []string{script, "$HOME", "a b", "; echo x", "*", ""}}, nil)
	if want := "[$HOME][a b][; echo x][*][]"; err != nil || got != want {
		t.Errorf("got %q, and %v", got, err)
	}
}

func TestACommandInheritsNoPasswordOfTheJob(t *testing.T) {
	for _, name := range []string{"READ_HERE", "FROM_THE_DRIVER", "OTHER"} {
		t.Setenv(name, "seen")
	}
	secret.Getenv("READ_HERE")
	secret.Adopt([]secret.Variable{{Name: "FROM_THE_DRIVER", Value: "seen"}})
	if got, err := filter(t.Context(), shell(`echo "$READ_HERE,$FROM_THE_DRIVER,$OTHER"`), nil); err != nil || got != ",,seen\n" {
		t.Errorf("got %q, and %v", got, err)
	}
}

func TestFailuresSayHowAndShowTheEndOfStderr(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"echo one >&2; printf 'tw\\033o' >&2; exit 3": "exited with status 3; its stderr ended with:\n    one\n    tw?o",
		"kill -SEGV $$":                         "was killed by signal 11 (segmentation fault)",
		"kill -KILL 0":                          "was killed by signal 9 (killed)",
		"seq -s '\r' 300000 >&2; exit 1":        "\n    299999\n    300000",
		"seq 300000 >&2; exit 1":                "with:\n    299993\n",
		"head -c 9000000 /dev/zero >&2; exit 2": "with:\n    " + strings.Repeat("?", tailLineBytes),
	} {
		_, err := filter(t.Context(), shell(script), large)
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 1000 {
			t.Errorf("%s: got %v", script, err)
		}
	}
	if _, err := filter(t.Context(), Command{Args: []string{"no-such-program"}}, nil); err == nil || !strings.Contains(err.Error(), "not found") {
		t.Errorf("got %v", err)
	}
}

func TestUnreadInputIsOnlyAWarning(t *testing.T) {
	c, warned := shell("head -n 1"), ""
	c.Warn = func(message string) { warned = message }
	if got, err := filter(t.Context(), c, large); err != nil || got != string(large[:16]) || !strings.Contains(warned, "before it had read") {
		t.Errorf("got %q, %v, and the warning %q", got, err, warned)
	}
}

func TestAFailedFeedDoesNotLookLikeTheEnd(t *testing.T) {
	c, fault := shell("cat; touch finished"), errors.New("the disk is gone")
	c.Dir = t.TempDir()
	err := c.Run(t.Context(), func(io.Writer) error { return fault }, func(r io.Reader) error { _, err := io.Copy(io.Discard, r); return err })
	if _, missing := os.Stat(filepath.Join(c.Dir, "finished")); !errors.Is(err, fault) || missing == nil {
		t.Errorf("got %v, and %v", err, missing)
	}
}

// withChildren starts two processes, of which one leaves the group where we can
// follow it, and prints their ids.
func withChildren(rest string) Command {
	escape := ""
	if runtime.GOOS == "linux" {
		escape = "setsid"
	}
	return shell(fmt.Sprintf("sleep 300 & a=$!; (%s sleep 300 & echo $a $! >&2); %s", escape, rest))
}

func TestNothingIsLeftBehind(t *testing.T) {
	for name, c := range map[string]struct {
		rest    string
		timeout time.Duration
		cancel  bool
		want    string
	}{
		"it exits":        {rest: "cat >/dev/null", want: "<nil>"},
		"it hangs":        {rest: "trap '' TERM; sleep 300", timeout: 200 * time.Millisecond, want: "timed out"},
		"it is cancelled": {rest: "yes >&2", cancel: true, want: "context canceled"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var ids []string
			command := withChildren(c.rest)
			command.Timeout = c.timeout
			command.Stderr = func(line []byte) bool {
				if ids == nil {
					ids = strings.Fields(string(line))
				} else if c.cancel {
					cancel()
				}
				return true
			}
			_, err := filter(ctx, command, large)
			for ids == nil && command.Timeout > 0 && command.Timeout < time.Minute { // a slow machine had yet to start them
				command.Timeout *= 2
				_, err = filter(ctx, command, large)
			}
			if !strings.Contains(fmt.Sprint(err), c.want) || len(ids) != 2 {
				t.Fatalf("got %v, and the ids %q", err, ids)
			}
			for _, id := range ids {
				if pid, _ := strconv.Atoi(id); runtime.GOOS == "linux" && syscall.Kill(pid, 0) == nil {
					t.Errorf("process %d is still there", pid)
				}
			}
		})
	}
}

func TestASlowReaderLosesNoOutput(t *testing.T) {
	t.Parallel()
	var got []byte
	c := shell("seq 1000")
	c.Warn = func(message string) { t.Error(message) }
	err := c.Run(t.Context(), func(io.Writer) error { return nil }, func(r io.Reader) (err error) {
		time.Sleep(lingerTime + 300*time.Millisecond)
		got, err = io.ReadAll(r)
		return err
	})
	if err != nil || bytes.Count(got, []byte("\n")) != 1000 {
		t.Errorf("got %d bytes, and %v", len(got), err)
	}
}

func TestAChildAtWorkIsNotCutShortInSilence(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows what the children do")
	}
	_, err := filter(t.Context(), shell("(while :; do :; done; echo result) &"), nil)
	if err == nil || !strings.Contains(err.Error(), "still at work") {
		t.Errorf("got %v", err)
	}
}

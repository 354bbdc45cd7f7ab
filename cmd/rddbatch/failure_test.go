package main

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestFailuresSayWhatAndWhereAndLeaveNoOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(3, 3))
	noise := make([]byte, 40<<20)
	for i := range noise {
		noise[i] = "\nabcdefghijklmnopqrstuvwxyz01234"[random.Uint32()%32]
	}
	writeFile(t, "large", string(noise))
	writeFile(t, "in", "a\n")
	writeFile(t, "taken/notes.txt", "mine")
	writeFile(t, "cut.gz", string(noise[:100_000]))
	check(t, os.Truncate("cut.gz", 30_000))
	check(t, os.WriteFile("corrupt.zst", noise[:1000], 0o644))
	writeFile(t, "endless", "a\n")
	check(t, os.Truncate("endless", 200<<20))

	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"wordcount in missing out", 5, "missing"},
		{"wordcount in*.txt out", 5, "in*.txt"},
		{"wordcount cut.gz out", 1, "cut.gz"},
		{"sort corrupt.zst out", 1, "corrupt.zst"},
		{"sort endless out", 1, "limit of 128 MiB"},
		{"sort large out --memory 16MB --temp-dir nowhere", 1, "cannot spill to nowhere"},
		{"sort in taken", 3, "taken"},
		{"sort in taken --mode replace", 3, "notes.txt"},
		{"sort ftp://host/in out", 1, "ftp"},
		{"sort in", 2, "too few arguments; write rddbatch sort IN... OUT"},
		{"peek in large", 2, "too many arguments; write rddbatch peek PATH, and put a glob in quotes"},
		{"sort in out --cores all", 2, `--cores cannot be "all": it takes a whole number`},
		{"job.yaml -p day=today", 2, "Did you mean 'rddbatch run job.yaml'?"},
		{"sort missing new/parents/out", 5, "missing"},
		{"sort cut.gz new/dt=1/out", 1, "cut.gz"},
		{"sort in out --mode overwrite", 2, "overwrite"},
		{"sort in out --compression rar", 2, "rar"},
		{"sort in out --memory lots", 2, "lots"},
		{"sort in out --memory 1MB", 2, "16 MB"},
		{"sort in out -k 2,2h", 2, "not supported"},
		{"sort in out -k 0", 2, "count from 1"},
		{"sort in out -t ::", 2, "single byte"},
		{"wordcont in out", 2, "wordcount"},
	} {
		code, _, stderr := invoke(t, strings.Fields(c.line)...)
		if code != c.code || !strings.Contains(stderr, c.says) || strings.Contains(stderr, ".go:") || strings.Count(stderr, "\n") > 10 {
			t.Errorf("%s: exit code %d: %s", c.line, code, stderr)
		}
		if entries, _ := os.ReadDir("."); len(entries) != 6 {
			t.Fatalf("%s left %v", c.line, entries)
		}
	}
}

func TestAFlagBeatsTheEnvironment(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in", "a\n")
	t.Setenv("RDDBATCH_MEMORY", "plenty")
	t.Setenv("RDDBATCH_QUIET", "true")
	if code, _, stderr := invoke(t, "sort", "in", "out"); code != 2 || !strings.Contains(stderr, "RDDBATCH_MEMORY") {
		t.Errorf("exit code %d: %s", code, stderr)
	}
	if _, stderr := succeed(t, "sort", "in", "out", "--memory", "1GB"); stderr != "" {
		t.Errorf("it was not quiet: %s", stderr)
	}
}

func TestASignalSetsTheExitCode(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in", "a\n")
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(interruption{signal})
		if code := execute(ctx, newRootCommand(), []string{"sort", "in", "out"}, io.Discard, io.Discard); code != want {
			t.Errorf("%v: exit code %d", signal, code)
		}
	}
}

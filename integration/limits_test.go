//go:build linux

package integration

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/maphash"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// inShell runs a script in dir, in which $0 is rddbatch.
func inShell(t *testing.T, dir string, wrapper []string, script string) (output string, code int) {
	t.Helper()
	args := slices.Concat(wrapper, []string{"sh", "-c", script, command(t, nil).Path})
	shell := exec.CommandContext(t.Context(), args[0], args[1:]...)
	shell.Dir = dir
	printed, _ := shell.CombinedOutput()
	return string(printed), shell.ProcessState.ExitCode()
}

func needNamespaces(t *testing.T) {
	t.Helper()
	if output, err := exec.Command("unshare", "-rm", "true").CombinedOutput(); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("no user namespaces here: %s", output)
	}
}

func TestADeniedPathIsNamedAndLeavesNothing(t *testing.T) {
	needNamespaces(t)
	dir := filepath.Dir(scratchFile(t, "a\n"))
	// In a user namespace of its own, even root has only the owner's rights.
	output, _ := inShell(t, dir, []string{"unshare", "-U"}, `chmod 0 text; "$0" sort text out; echo "exit $?, left:" $(ls -A)`)
	if !strings.Contains(output, "text: permission denied") || !strings.HasSuffix(output, "exit 1, left: text\n") {
		t.Error(output)
	}
}

// lineSum is a digest of lines that does not depend on their order.
type lineSum struct {
	lines, sum uint64
}

var lineSeed = maphash.MakeSeed()

func (s *lineSum) add(line []byte, times uint64) {
	s.lines += times
	s.sum += times * maphash.Bytes(lineSeed, line)
}

// writeGigabyte fills a file with the lines that next appends.
func writeGigabyte(t *testing.T, name string, next func(dst []byte) []byte) (lines, words lineSum) {
	t.Helper()
	file, err := os.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	w := bufio.NewWriterSize(file, 1<<20)
	var line []byte
	for size := 0; size < 1<<30; size += len(line) {
		line = next(line[:0])
		lines.add(line, 1)
		for word := range bytes.SplitSeq(line, []byte(" ")) {
			words.add(word, 1)
		}
		line = append(line, '\n')
		_, _ = w.Write(line) // Flush reports any error
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return lines, words
}

func eachOutputLine(t *testing.T, dir string, visit func(line []byte)) {
	t.Helper()
	names, _ := filepath.Glob(dir + "/part-*")
	var parts []io.Reader
	for _, name := range names {
		part, err := os.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		defer part.Close()
		parts = append(parts, part)
	}
	for lines := bufio.NewScanner(bufio.NewReaderSize(io.MultiReader(parts...), 1<<20)); lines.Scan(); {
		visit(lines.Bytes())
	}
}

// peakMemory runs a script that ends in exec, and returns its peak resident set.
// GNU time measures it, since a child of this process would start from our peak.
func peakMemory(t *testing.T, dir, script string) int {
	t.Helper()
	output, code := inShell(t, dir, []string{"time", "-f", "%M"}, script)
	kilobytes, err := strconv.Atoi(strings.TrimSpace(output))
	if code != 0 || err != nil {
		t.Fatalf("%s: exit code %d: %s", script, code, output)
	}
	t.Logf("%s: %d MB", script, kilobytes>>10)
	return kilobytes << 10
}

func TestAGigabyteFitsASmallBudgetAndFewOpenFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	inputs := map[string]func([]byte) []byte{
		"one line": func(dst []byte) []byte { return append(dst, "the-same-line-again-and-again-and-again"...) },
		"many words": func(dst []byte) []byte {
			for range 8 {
				dst = append(strconv.AppendUint(dst, random.Uint64N(1<<random.IntN(40))*0x9e3779b9, 32), ' ')
			}
			return dst[:len(dst)-1]
		},
	}
	for name, next := range inputs {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			lines, words := writeGigabyte(t, dir+"/in", next)
			for _, job := range []string{"sort in sorted --cores 64", "wordcount in counts"} {
				if peak := peakMemory(t, dir, `ulimit -n 32; exec "$0" `+job+" --quiet --memory 64MB --temp-dir ."); peak > 144<<20 {
					t.Errorf("%s peaked at %d MB", job, peak>>20)
				}
			}
			var sorted, counted lineSum
			var previous []byte
			eachOutputLine(t, dir+"/sorted", func(line []byte) {
				if bytes.Compare(previous, line) > 0 {
					t.Fatalf("%q comes after %q", line, previous)
				}
				previous = append(previous[:0], line...)
				sorted.add(line, 1)
			})
			eachOutputLine(t, dir+"/counts", func(line []byte) {
				word, count, _ := bytes.Cut(line, []byte("\t"))
				times, _ := strconv.ParseUint(string(count), 10, 64)
				counted.add(word, times)
			})
			if sorted != lines || counted != words {
				t.Errorf("sorted %v of %v, and counted %v of %v", sorted, lines, counted, words)
			}
		})
	}
}

func TestASignalStopsAJobAndLeavesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		in := scratchFile(t, prose(6, 8<<20))
		dir := filepath.Dir(in)
		// Naming the input many times, and packing it slowly, makes a long job.
		args := append(strings.Fields("sort "+strings.Repeat(in+" ", 40)), dir+"/out", "--compression", "bzip2", "--memory", "32MB", "--temp-dir", dir)
		var stderr bytes.Buffer
		job := command(t, nil, args...)
		job.Stderr = &stderr
		if err := job.Start(); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the job has begun", func() bool {
			entries, _ := os.ReadDir(dir)
			return len(entries) > 1
		})
		time.Sleep(time.Duration(signal) * 100 * time.Millisecond)
		_ = job.Process.Signal(signal)
		_ = job.Wait()
		left, _ := os.ReadDir(dir)
		if job.ProcessState.ExitCode() != 128+int(signal) || len(left) != 1 || stderr.String() != fmt.Sprintf("rddbatch: stopped by a signal: %v\n", signal) {
			t.Errorf("%v: %v, left %v: %s", signal, job.ProcessState, left, &stderr)
		}
	}
}

func TestAMountPointIsRefusedBeforeTheWork(t *testing.T) {
	needNamespaces(t)
	dir := filepath.Dir(scratchFile(t, "a\n"))
	script := `mkdir volume out && mount --bind volume out && "$0" sort text out --mode replace; "$0" sort text out/result -q && cat volume/result/part*`
	if output, _ := inShell(t, dir, []string{"unshare", "-rm"}, script); !strings.HasSuffix(output, "/out/result\na\n") {
		t.Error(output)
	}
}

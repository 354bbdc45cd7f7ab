//go:build linux

package integration

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

// asLibraryJob, in the environment, makes the test below a program that counts words.
const asLibraryJob = "RDDBATCH_TEST_COUNT_WORDS"

func countWithTheLibrary(t *testing.T, paths []string) {
	s, err := rdd.NewSession(rdd.Config{Cores: 64, Memory: 256 << 20, TempDir: "."})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	words := rdd.FlatMap(rdd.TextFile(s, paths...), strings.FieldsSeq)
	ones := rdd.MapToPair(words, func(word string) (string, int) { return word, 1 })
	if err := rdd.SaveText(t.Context(), rdd.ReduceByKey(ones, func(a, b int) int { return a + b }), "out"); err != nil {
		t.Fatal(err)
	}
}

func TestSixtyFourCoresHoldTheBudget(t *testing.T) {
	if paths := os.Getenv(asLibraryJob); paths != "" {
		countWithTheLibrary(t, strings.Fields(paths))
		return
	}
	// The input is one file many times, and twice the budget.
	const limit, copies, wordsInALine = (256*5/4 + 64) << 20, 16, 4
	random, lines := rand.New(rand.NewPCG(6, 4)), 0
	var text []byte
	for ; len(text) < 32<<20; lines++ {
		for range wordsInALine {
			text = append(strconv.AppendUint(text, random.Uint64(), 10), ' ')
		}
		text[len(text)-1] = '\n'
	}
	in := strings.Join(slices.Repeat([]string{scratchFile(t, string(text))}, copies), " ")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	count := fmt.Append(nil, "\t", copies)
	const flags = " out --quiet --cores 64 --memory 256MB --temp-dir ."
	for _, job := range []struct {
		name, script string
		lines        int
	}{
		{"sort", `"$0" sort ` + in + flags, copies * lines},
		{"wordcount", `"$0" wordcount ` + in + flags, wordsInALine * lines},
		// Only the command limits the Go heap, which swells if the collector's threads far outnumber the real cores.
		{"library", fmt.Sprintf("env GOMAXPROCS=2 %s=%q %q -test.run '^%s$' >log", asLibraryJob, in, self, t.Name()), wordsInALine * lines},
	} {
		t.Run(job.name, func(t *testing.T) {
			dir, got := t.TempDir(), 0
			peak := peakMemory(t, dir, "export GOMAXPROCS=64; exec "+job.script)
			eachOutputLine(t, dir+"/out", func(line []byte) {
				if job.name == "sort" || bytes.HasSuffix(line, count) {
					got++
				}
			})
			if peak > limit || got != job.lines {
				t.Errorf("it peaked at %d MB, and gave %d of %d lines", peak>>20, got, job.lines)
			}
		})
	}
}

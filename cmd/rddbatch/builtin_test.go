package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var suffixes = []string{"", "", "", ".gz", ".zst", ".snappy", ".lz4", ".deflate", ".bz2"}

// writeInput spreads lines over files of any compression and line ending.
func writeInput(t *testing.T, random *rand.Rand, dir string, lines []string) {
	for i := 0; len(lines) > 0; i++ {
		n, suffix := min(len(lines), 1+random.IntN(len(lines)+100)), suffixes[random.IntN(len(suffixes))]
		if suffix == ".bz2" {
			n = min(n, 2000) // it is slow to write
		}
		ending := []string{"\n", "\r\n", "\r"}[random.IntN(3)]
		writeFile(t, fmt.Sprintf("%s/%03d%s", dir, i, suffix), strings.Join(lines[:n], ending)+ending)
		lines = lines[n:]
	}
}

func TestSettingsNeverChangeTheBytes(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 1))
	zipf := rand.NewZipf(random, 1.01, 1, 1<<24)
	lines, counts := make([]string, 250_000), map[string]int{}
	for i := range lines {
		for range random.IntN(16) {
			n := zipf.Uint64()
			word := fmt.Sprintf("%s%x", strings.Repeat("é\v\x00\xff", int(n%5)), n)
			counts[word]++
			lines[i] += word + []string{" ", "\t", "\f", "  "}[random.IntN(4)]
		}
	}
	var countLines []string
	for word, n := range counts {
		countLines = append(countLines, fmt.Sprintf("%s\t%d", word, n))
	}
	slices.Sort(countLines)
	firstWord := func(line string) string { return line[:strings.IndexAny(line+" ", " \t")] }
	want := map[string]string{
		"sort": strings.Join(slices.Sorted(slices.Values(lines)), "\n") + "\n",
		"sort -k 1,1": strings.Join(slices.SortedStableFunc(slices.Values(lines), func(a, b string) int {
			return strings.Compare(firstWord(a), firstWord(b))
		}), "\n") + "\n",
	}

	for round := range 6 {
		in := fmt.Sprint("in", round)
		writeInput(t, random, in, lines)
		for _, job := range []string{"wordcount", "sort", "sort -k 1,1"} {
			args := append(strings.Fields(job), in, "out", "--mode", "replace",
				"--split-size", fmt.Sprint(20_000<<random.IntN(12)),
				"--memory", []string{"16MB", "32MB", "1GB"}[round%3],
				"--cores", fmt.Sprint(1+random.IntN(5)),
				"--compression", []string{"none", "gzip", "zstd", "snappy", "lz4"}[random.IntN(5)])
			succeed(t, args...)
			got := joinedParts(t, "out")
			if want[job] == "" && slices.Equal(slices.Sorted(slices.Values(strings.Split(strings.TrimSuffix(got, "\n"), "\n"))), countLines) {
				want[job] = got
			}
			if got != want[job] || got == "" {
				t.Fatalf("%q gave other bytes", args)
			}
		}
	}
}

func TestSortKeysAreThoseOfPOSIXSort(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(2, 2))
	pieces := []string{" ", "  ", "\t", ",", ",", "a", "B", "b", "_", "-", ".", "0", "00", "7", "12", "-3", "0.50", "-0", strings.Repeat("9", 130)}
	var input strings.Builder
	for range 400 {
		for range random.IntN(9) {
			input.WriteString(pieces[random.IntN(len(pieces))])
		}
		input.WriteByte('\n')
	}
	writeFile(t, "in", input.String())
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 150 {
		args := strings.Fields(pick("", "-t,") + pick("", "", " -n", " -r", " -b", " -f", " -nr"))
		for range random.IntN(3) {
			key := fmt.Sprint(1+random.IntN(3), pick("", "", ".1", ".3"), pick("", "", "b", "n", "f", "r"))
			args = append(args, "-k", key+pick("", fmt.Sprint(",", 1+random.IntN(3), pick("", "", ".0", ".2"), pick("", "", "b", "r"))))
		}
		oracle := exec.Command("sort", append(args, "-s", "in")...)
		oracle.Env = append(os.Environ(), "LC_ALL=C")
		want, err := oracle.Output()
		check(t, err)
		succeed(t, append([]string{"sort", "in", "out", "--mode", "replace"}, args...)...)
		if joinedParts(t, "out") != string(want) {
			t.Fatalf("%q sorts otherwise", args)
		}
	}
}

func TestAHugeLineIsOneRecord(t *testing.T) {
	t.Chdir(t.TempDir())
	huge := strings.Repeat("x", 65<<20)
	writeFile(t, "in", "z\n"+huge+"\na\n")
	succeed(t, "sort", "in", "sorted", "--memory", "64MB")
	if joinedParts(t, "sorted") != "a\n"+huge+"\nz\n" {
		t.Error("sort lost the line")
	}
	succeed(t, "wordcount", "in", "counts", "--memory", "64MB")
	if got := joinedParts(t, "counts"); !strings.Contains(got, huge+"\t1\n") || len(got) != len(huge)+11 {
		t.Error("wordcount lost the word")
	}
}

func TestModes(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "one", "b\na\n")
	writeFile(t, "two", "c\n")
	writeFile(t, "empty", "")
	for _, step := range []struct{ in, mode, says, want string }{
		{"one", "skip_if_done", "Wrote out", "ab"},
		{"two", "skip_if_done", "Nothing to do", "ab"},
		{"two", "append", "Wrote out", "abc"},
		{"two", "append", "Nothing to do", "abc"},
		{"out", "replace", "Wrote out", "abc"},
		{"empty", "replace", "Wrote out", ""},
	} {
		_, stderr := succeed(t, "sort", step.in, "out", "--mode", step.mode)
		got := strings.Join(slices.Sorted(strings.FieldsSeq(joinedParts(t, "out"))), "")
		if got != step.want || !strings.Contains(stderr, step.says) {
			t.Fatalf("%+v: got %q, and %q", step, got, stderr)
		}
	}
}

func TestSplitsCoverTheInput(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in/a", strings.Repeat("x", 3000))
	writeFile(t, "in/_hidden", "x")
	stdout, stderr := succeed(t, "splits", "in", "--split-size", "1000", "--quiet")
	lines := strings.Split(stdout, "\n")
	if len(lines) != 5 || !strings.HasPrefix(lines[3], "2\t2000\t1000\t-\t-\t") || stderr != "" {
		t.Errorf("got %q and %q", stdout, stderr)
	}
}

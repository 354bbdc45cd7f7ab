package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func digestOf(t *testing.T, ordered bool, parts ...string) digest {
	t.Helper()
	dir := t.TempDir()
	for i, text := range parts {
		if err := os.WriteFile(fmt.Sprint(dir, "/part-", i), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	d, err := digestOutput(dir, workload{ordered: ordered})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestOutputsMustAgree(t *testing.T) {
	for _, test := range []struct {
		parts          []string
		ordered, agree bool
	}{
		{[]string{"a\n", "", "b\nc\n"}, true, true},
		{[]string{"b\na\nc\n"}, true, false},
		{[]string{"c\n", "b\na\n"}, false, true},
		{[]string{"a\nb\nb\n"}, false, false},
		{nil, false, false},
	} {
		err := verify([]*result{
			{digests: []digest{digestOf(t, test.ordered, "a\nb\nc\n")}},
			{digests: []digest{digestOf(t, test.ordered, test.parts...)}},
		})
		if (err == nil) != test.agree {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestSpeedIsRelativeToTheFastestPeer(t *testing.T) {
	took := func(p program, times ...time.Duration) *result {
		return &result{workload: "w", program: p, times: times, wholeTimes: []time.Duration{times[0] + time.Second}, cpuTimes: times, digests: []digest{{}}}
	}
	var table strings.Builder
	(&bench{}).report(&table, []*result{
		took(command(), 9*time.Second, time.Second, 2*time.Second),
		took(python(duckdb, ""), 8*time.Second),
		took(python(polars, ""), 4*time.Second, 6*time.Second),
	})
	if want := "| `w` | 2.00 s | polars, 5.00 s | 2.50x | 0.50x |"; !strings.Contains(table.String(), want) {
		t.Errorf("want %q in\n%s", want, &table)
	}
}

func TestNumbersAreRoundedAlike(t *testing.T) {
	same, other := roundNumbers([]byte("A\t25.5000000001\t7.00")), roundNumbers([]byte("A\t25.51\t7"))
	if want := "A\t25.5\t7"; string(same) != want || string(other) == want {
		t.Errorf("got %q and %q, want only the first to be %q", same, other, want)
	}
}

func TestGeneratedFilesDoNotDependOnTheCores(t *testing.T) {
	var files [2]strings.Builder
	for i := range files {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1 + 2*i))
		if err := (&bench{size: 3 << 20, skewed: true}).writeRecords(t.Context(), &files[i], event, 0, 3<<20); err != nil {
			t.Fatal(err)
		}
	}
	if got := files[0].String(); got != files[1].String() || len(got) < 3<<20 || len(got) > 3<<20+200 {
		t.Errorf("got %d and %d bytes, want the same 3 MB", len(got), files[1].Len())
	}
}

package rdd_test

import (
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func pipeInput(t *testing.T, lines int) (*rdd.Dataset[string], []string) {
	s, err := rdd.NewSession(rdd.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	records := make([]string, lines)
	for i := range records {
		records[i] = "a" + strconv.Itoa(i)
	}
	return rdd.Parallelize(s, records, rdd.Partitions(3)), records
}

func TestPipesChainAndKeepTheOrder(t *testing.T) {
	d, want := pipeInput(t, 500_000)
	got, err := rdd.Collect(t.Context(), rdd.Pipe(rdd.Pipe(d, "tr", "a", "$"), "tr", "$", "a"))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d records, and %v", len(got), err)
	}
}

func TestPipeRunsOnceForEachPartition(t *testing.T) {
	d, _ := pipeInput(t, 2)
	got, err := rdd.Collect(t.Context(), rdd.Pipe(d, "awk", "END { print NR }"))
	if err != nil || !slices.Equal(got, []string{"0", "1", "1"}) {
		t.Errorf("got %q, and %v", got, err)
	}
}

func TestEitherSideOfAPipeMayStopEarly(t *testing.T) {
	d, _ := pipeInput(t, 3)
	if got, err := rdd.Take(t.Context(), rdd.Pipe(d, "yes"), 2); err != nil || !slices.Equal(got, []string{"y", "y"}) {
		t.Errorf("got %q, and %v", got, err)
	}
	endless := rdd.FlatMap(d, func(record string) iter.Seq[string] {
		return func(yield func(string) bool) {
			for yield(record) { // until it is told to stop
			}
		}
	})
	if got, err := rdd.Collect(t.Context(), rdd.Pipe(endless, "head", "-n", "1")); err != nil || !slices.Equal(got, []string{"a0", "a1", "a2"}) {
		t.Errorf("got %q, and %v", got, err)
	}
}

func TestPipeReportsFailures(t *testing.T) {
	d, _ := pipeInput(t, 10)
	_, err := rdd.Collect(t.Context(), rdd.Pipe(d, "sh", "-c", "echo bad $((6*7)) >&2; exit 3"))
	for _, want := range []string{"Pipe at pipe_test.go", "status 3", "bad 42"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v lacks %q", err, want)
		}
	}
	fault := errors.New("upstream")
	failing := rdd.MapErr(d, func(string) (string, error) { return "", rdd.Permanent(fault) })
	if _, err := rdd.Collect(t.Context(), rdd.Pipe(failing, "cat")); !errors.Is(err, fault) {
		t.Errorf("got %v", err)
	}
}

package rdd_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/rdd"
)

// onThisLine returns its argument, and the caller's place as errors give it.
func onThisLine[T any](d *rdd.Dataset[T]) (count func(*testing.T) error, place string) {
	_, _, line, _ := runtime.Caller(1)
	// Operators on both sides must not take the blame.
	after := rdd.Map(rdd.Filter(rdd.Map(d, func(T) int { return 0 }), func(int) bool { return true }), func(n int) int { return n })
	return func(t *testing.T) error { return countError(t, rdd.Distinct(after)) }, fmt.Sprint("errors_test.go:", line, ": partition ")
}

var errBadLine = errors.New("a bad line")

func explode(line string) string {
	if strings.Contains(line, "bad") {
		panic(rdd.Permanent(errBadLine))
	}
	return line
}

func TestFailuresNameTheOperatorAndThePlace(t *testing.T) {
	s := sessionFor(t, rdd.Config{SplitSize: 10})
	dir := folderOf(t, map[string]string{"a": "good\ngood\n", "b": "good\nbad\n"})
	lines := rdd.Map(rdd.TextFile(s, dir), strings.ToLower)
	pairs := rdd.KeyBy(lines, func(string) int { return 0 })
	late := func(line string) iter.Seq[string] {
		return func(yield func(string) bool) { _ = yield(line) && yield(explode(line)) }
	}
	failing := func(_ *rdd.Task, lines iter.Seq[string], yield func(string) bool) error {
		for line := range lines {
			if yield(line); line == "bad" {
				return rdd.Permanent(errBadLine)
			}
		}
		return nil
	}
	check := func(op string, inFile bool) func(func(*testing.T) error, string) {
		return func(count func(*testing.T) error, place string) {
			t.Helper()
			err := count(t)
			if wantErrorWith(t, err, "failed: "+op+" at "+place); inFile {
				wantErrorWith(t, err, "partition 1, reading ", dir+"/b")
			}
			if !errors.Is(err, errBadLine) {
				t.Errorf("%s: the cause is lost: %v", op, err)
			}
		}
	}
	explodeAll := func(_ int, lines iter.Seq[string]) string { return explode(strings.Join(slices.Collect(lines), "")) }
	check("Map", true)(onThisLine(rdd.Map(lines, explode)))
	check("Filter", true)(onThisLine(rdd.Filter(lines, func(line string) bool { return explode(line) != "" })))
	check("FlatMap", true)(onThisLine(rdd.FlatMap(lines, late)))
	check("KeyBy", true)(onThisLine(rdd.KeyBy(lines, explode)))
	check("MapValues", true)(onThisLine(rdd.MapValues(pairs, explode)))
	check("MapToPair", true)(onThisLine(rdd.MapToPair(lines, func(line string) (string, int) { return explode(line), 1 })))
	check("MapErr", true)(onThisLine(rdd.MapErr(lines, func(line string) (string, error) { return explode(line), nil })))
	check("MapPartitions", true)(onThisLine(rdd.MapPartitions(lines, failing)))
	check("SortBy", true)(onThisLine(rdd.SortBy(lines, explode)))
	check("ReduceByKey", true)(onThisLine(rdd.ReduceByKey(pairs, func(a, b string) string { return explode(a + b) })))
	check("GroupByKey", true)(onThisLine(rdd.GroupByKey(pairs, rdd.OrderValuesBy(explode))))
	check("MapGroups", false)(onThisLine(rdd.MapGroups(pairs, explodeAll)))
	check("CombineByKey", false)(onThisLine(rdd.CombineByKey(pairs, strings.ToLower, func(a, b string) string { return a + b }, func(a, b string) string { return explode(a + b) })))
}

func TestAFailedReadDoesNotLookLikeTheEnd(t *testing.T) {
	failing := rdd.MapErr(generate(sessionFor(t, rdd.Config{}), 10, 1), func(int) (int, error) { return 0, errBadLine })
	var ended, deferred atomic.Int64
	err := rdd.ForEachPartition(t.Context(), failing, func(_ *rdd.Task, records iter.Seq[int]) error {
		defer deferred.Add(1)
		_ = slices.Collect(records)
		ended.Add(1)
		return nil
	})
	wantErrorWith(t, err, "MapErr at errors_test.go")
	wantEqual(t, "attempts, and loops that ended", []int64{deferred.Load(), ended.Load()}, []int64{4, 0})
}

func TestAPermanentErrorIsNotRetried(t *testing.T) {
	numbers, seen := watched(generate(sessionFor(t, rdd.Config{}), 10, 1))
	err := countError(t, rdd.MapErr(numbers, func(int) (int, error) { return 0, rdd.Permanent(errBadLine) }))
	if !errors.Is(err, errBadLine) || seen.Load() != 1 {
		t.Errorf("got %v after %d attempts", err, seen.Load())
	}
}

func TestMistakesAreRefusedBeforeAnyDataMoves(t *testing.T) {
	type withChannel struct{ Done chan int }
	s := sessionFor(t, rdd.Config{})
	numbers, seen := watched(generate(s, 10, 2))
	pairs := rdd.ReduceByKey(byRemainder(numbers, 3), plus)
	channels := rdd.MapValues(pairs, func(int) withChannel { return withChannel{} })
	_, collectingGroups := rdd.Collect(t.Context(), rdd.ZipWithIndex(rdd.GroupByKey(pairs)))
	for want, err := range map[string]error{
		"Done":                    countError(t, rdd.GroupByKey(channels)),
		"Join at":                 countError(t, rdd.Join(pairs, channels)),
		"Persist at":              countError(t, rdd.Cache(rdd.Values(channels))),
		"Distinct at":             countError(t, rdd.Distinct(rdd.Map(numbers, func(n int) any { return n }))),
		"map[int]int":             countError(t, rdd.SortBy(numbers, func(int) map[int]int { return nil })),
		"0 partitions":            countError(t, rdd.Repartition(numbers, 0)),
		"-1 partitions":           countError(t, rdd.Coalesce(numbers, -1)),
		"probability 1.5":         countError(t, rdd.Sample(numbers, 1.5, 0)),
		"partitioner is nil":      countError(t, rdd.PartitionBy(pairs, nil)),
		"keys are of type int":    countError(t, rdd.PartitionBy(pairs, byLastByte)),
		"can be Descending":       countError(t, rdd.ReduceByKey(pairs, plus, rdd.Descending())),
		"take the values' type":   countError(t, rdd.GroupByKey(pairs, rdd.OrderValuesBy(explode))),
		"different sessions":      countError(t, rdd.Union(numbers, generate(sessionFor(t, rdd.Config{}), 1, 1))),
		"no path":                 countError(t, rdd.TextFile(s)),
		"lasts only for the call": collectingGroups,
		"a group has no text":     rdd.SaveText(t.Context(), rdd.GroupByKey(pairs), t.TempDir()+"/out"),
	} {
		wantErrorWith(t, err, want, " at errors_test.go:")
	}
	wantEqual(t, "records computed", seen.Load(), 0)
}

func TestMistakesThatShowOnlyInATask(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	pairs := byRemainder(generate(s, 10, 1), 5)
	wantErrorWith(t, countError(t, rdd.PartitionBy(pairs, rdd.CustomPartitioner(4, func(key int) int { return key }))), "key 4 in partition 4")

	for kept := range 4 { // the first group of a batch is lent in another way than the next
		var earlier iter.Seq[int]
		calls := 0
		wantErrorWith(t, countError(t, rdd.MapGroups(pairs, func(_ int, group iter.Seq[int]) []int {
			if calls++; calls <= kept+1 {
				earlier = group
			}
			return slices.Collect(earlier)
		}, rdd.Partitions(1))), "MapGroups at", "read after the call")
	}

	if err := countError(t, rdd.TextFile(s, t.TempDir()+"/absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing input gave %v", err)
	}
}

// eventually waits for a condition that garbage or goroutines may delay.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}

// Each pipeline would go on for ever, and is cancelled at a different step.
func TestCancellingLeaksNothing(t *testing.T) {
	endless := func(n int) iter.Seq[int] {
		return func(yield func(int) bool) {
			for yield(n) {
				n++
			}
		}
	}
	type numbers = *rdd.Dataset[int]
	for name, test := range map[string]struct{ before, after func(numbers) numbers }{
		"writing a shuffle": {func(d numbers) numbers { return rdd.FlatMap(d, endless) }, func(d numbers) numbers { return rdd.Distinct(d) }},
		"filling a cache":   {func(d numbers) numbers { return rdd.FlatMap(d, endless) }, func(d numbers) numbers { return rdd.Persist(d, rdd.DiskOnly) }},
		"joining a hot key": {func(d numbers) numbers { return rdd.Keys(rdd.Join(byRemainder(d, 1), byRemainder(d, 1))) }, func(d numbers) numbers { return d }},
	} {
		t.Run(name, func(t *testing.T) {
			goroutines, dir := runtime.NumGoroutine(), t.TempDir()
			s := sessionFor(t, rdd.Config{Memory: 32 * megabyte, TempDir: dir})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			counted, seen := watched(test.before(generate(s, 1_000_000, 2)))
			_, err := rdd.Count(ctx, test.after(rdd.Filter(counted, func(int) bool {
				if seen.Load() > 4_000_000 {
					cancel()
				}
				return true
			})))
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v", err)
			}
			wantEqual(t, "closing", s.Close(), nil)
			used, _ := rdd.MemoryOf(s)
			files, _ := os.ReadDir(dir)
			wantEqual(t, "bytes, files and open files", []int{int(used), len(files), len(openFilesIn(t, dir))}, []int{0, 0, 0})
			eventually(t, "the goroutines ended", func() bool { return runtime.NumGoroutine() <= goroutines })
		})
	}
}

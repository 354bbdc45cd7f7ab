package rdd_test

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

const scatteredNumbers = 2000

// tallied counts the records of d under a name.
func tallied[T any](d *rdd.Dataset[T], name string) *rdd.Dataset[T] {
	return rdd.MapPartitions(d, func(t *rdd.Task, records iter.Seq[T], yield func(T) bool) error {
		records(func(record T) bool {
			t.Count(name, 1)
			return yield(record)
		})
		return nil
	})
}

// corrupting shuffles cached numbers by random keys. The task that is the nth to
// start reading them first spills a map output, and overwrites the file.
func corrupting(t *testing.T, nth int64) *rdd.Dataset[intPair] {
	dir, started := t.TempDir(), new(atomic.Int64)
	numbers := rdd.Cache(tallied(generate(sessionFor(t, rdd.Config{Cores: 1, TempDir: dir}), scatteredNumbers, 3), "cached"))
	keyed := tallied(rdd.KeyBy(numbers, func(int) int { return rand.Int() }), "mapped")
	t.Cleanup(func() {
		counters := numbers.Session().Counters()
		wantEqual(t, "counters", []int64{counters["cached"], counters["mapped"]}, []int64{scatteredNumbers, scatteredNumbers})
	})
	mapped, seen := watched(keyed)
	t.Cleanup(func() { wantEqual(t, "an output was made again", seen.Load() > scatteredNumbers, true) })
	return inTasks(rdd.PartitionBy(mapped, rdd.HashPartitioner(4)), func(task *rdd.Task) (err error) {
		if started.Add(1) == nth {
			rdd.MapOutputsOf(task)[1].Spill()
			path := openFilesIn(t, dir)[0]
			err = os.WriteFile(path, make([]byte, must(os.Stat(path)).Size()), 0)
		}
		return rdd.Permanent(err)
	})
}

func wantEachOnce(t *testing.T, numbers []int) {
	t.Helper()
	if slices.Sort(numbers); !slices.Equal(numbers, upTo(scatteredNumbers)) {
		t.Errorf("got %d records, of which %d differ; want %d", len(numbers), len(slices.Compact(numbers)), scatteredNumbers)
	}
}

func savedNumbers(t *testing.T, dirs ...string) []int {
	return collected(t, rdd.MapErr(rdd.TextFile(sessionFor(t, rdd.Config{}), dirs...), strconv.Atoi))
}

func TestRandomKeysAndACorruptSpill(t *testing.T) {
	t.Run("Collect", func(t *testing.T) {
		d := tallied(rdd.Values(corrupting(t, 3)), "read")
		wantEachOnce(t, collected(t, d))
		wantEqual(t, "counter", d.Session().Counters()["read"], scatteredNumbers)
	})
	t.Run("Cache", func(t *testing.T) {
		d := rdd.Cache(tallied(rdd.Values(corrupting(t, 3)), "read"))
		wantEachOnce(t, collected(t, d))
		wantEachOnce(t, collected(t, d))
		wantEqual(t, "counter", d.Session().Counters()["read"], scatteredNumbers)
	})
	t.Run("ForEachPartition", func(t *testing.T) {
		var last [4][]int
		must(0, rdd.ForEachPartition(t.Context(), rdd.Values(corrupting(t, 3)), func(t *rdd.Task, records iter.Seq[int]) error {
			last[t.Partition()] = slices.Collect(records)
			return nil
		}))
		wantEachOnce(t, slices.Concat(last[:]...))
	})
	t.Run("SaveText", func(t *testing.T) {
		out := filepath.Join(t.TempDir(), "out")
		must(0, rdd.SaveText(t.Context(), rdd.Values(corrupting(t, 3)), out))
		wantEachOnce(t, savedNumbers(t, out))
	})
	// The first output is complete when the last task of the second meets the fault.
	t.Run("Save", func(t *testing.T) {
		d, dir := corrupting(t, 8), t.TempDir()
		half := func(parity int) rdd.Output {
			numbers := rdd.Values(rdd.Filter(d, func(p intPair) bool { return p.Key%2 == parity }))
			return rdd.AsText(numbers).To(fmt.Sprint(dir, "/", parity))
		}
		must(0, rdd.Save(t.Context(), half(0), half(1)))
		wantEachOnce(t, savedNumbers(t, dir+"/0", dir+"/1"))
	})
}

func TestZipWithIndexRefusesAnInputThatChanges(t *testing.T) {
	var calls atomic.Int64
	d := rdd.Filter(generate(sessionFor(t, rdd.Config{}), 100, 2), func(int) bool { return calls.Add(1) > 1 })
	wantErrorWith(t, countError(t, rdd.ZipWithIndex(d)), "ZipWithIndex at recovery_test.go", "changed in size")
}

func TestAnActionInsideAFunctionFails(t *testing.T) {
	numbers := generate(sessionFor(t, rdd.Config{Cores: 1}), 10, 1)
	nested := rdd.MapErr(numbers, func(int) (int64, error) { return rdd.Count(t.Context(), numbers) })
	for range 100 {
		nested = rdd.Filter(nested, func(int64) bool { return true })
	}
	wantErrorWith(t, countError(t, nested), "MapErr at recovery_test.go", "cannot run inside a task")
}

// straggling has a task whose first attempt never ends by itself.
var straggling = rdd.Define("straggling", func(s *rdd.Session, n int) (*rdd.Dataset[int], error) {
	return rdd.Distinct(inTasks(tallied(generate(s, n, 8), "records"), func(t *rdd.Task) error {
		if t.Partition() == 7 && t.Attempt() == 0 {
			<-t.Done()
		}
		return t.Err()
	})), nil
})

func TestAStragglingWorkerIsOvertaken(t *testing.T) {
	s := withWorkers(t)
	wantCount(t, must(straggling(s, 1000)), 1000)
	wantEqual(t, "counters", s.Counters(), map[string]int64{"records": 1000})
}

func TestWorkersNeedInitFirst(t *testing.T) {
	t.Setenv("TEST_EXIT_BEFORE_INIT", "1")
	wantErrorWith(t, countError(t, must(remainders(withWorkers(t), 1))), "exit status 2", "rdd.Init comes first")

	defer rdd.ForgetInit()()
	_, err := rdd.NewSession(rdd.Config{Workers: 1})
	wantErrorWith(t, err, "rdd.Init first in main")
}

type lookup struct {
	table *rdd.Broadcast[*kilobyte]
	freed string // the folder that a worker makes once its table is garbage
}

var watchTable sync.Once

var lookedUp = rdd.Define("looked up", func(s *rdd.Session, l lookup) (*rdd.Dataset[int], error) {
	return inTasks(generate(s, 1, 1), func(*rdd.Task) error {
		if runtime.GC(); l.table == nil {
			return nil
		}
		watchTable.Do(func() { runtime.AddCleanup(l.table.Value(), func(path string) { first(path) }, l.freed) })
		return nil
	}), nil
})

func TestAWorkerFreesABroadcastThatNothingCanReach(t *testing.T) {
	s := sessionFor(t, rdd.Config{Workers: 1, Memory: 32 * megabyte})
	l := lookup{rdd.NewBroadcast(s, new(kilobyte)), filepath.Join(t.TempDir(), "freed")}
	freed := func() bool {
		wantCount(t, must(lookedUp(s, l)), 1)
		_, err := os.Stat(l.freed)
		return !errors.Is(err, os.ErrNotExist)
	}
	for range 3 {
		runtime.GC()
		wantEqual(t, "freed while in use", freed(), false)
	}
	l.table = nil
	eventually(t, "the worker freed it", freed)
}

package rdd_test

import (
	"errors"
	"iter"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

type kilobyte [128]uint64

// noise is the same for the same seed, and does not compress.
func noise(seed int) (k kilobyte) {
	random := rand.NewPCG(uint64(seed), 0)
	for i := range k {
		k[i] = random.Uint64()
	}
	return k
}

func checksum(t *testing.T, d *rdd.Dataset[kilobyte]) uint64 {
	t.Helper()
	sum, err := rdd.Reduce(t.Context(), rdd.Map(d, func(k kilobyte) uint64 { return k[0] + k[127] }), func(a, b uint64) uint64 { return a + b })
	if err != nil {
		t.Fatal(err)
	}
	return sum
}

func TestCachesKeepToTheirLevels(t *testing.T) {
	for _, test := range []struct {
		level              rdd.StorageLevel
		records            int
		recomputes, spills bool
	}{
		{rdd.MemoryOnly, 1000, false, false},
		{rdd.MemoryOnly, 60_000, true, false},
		{rdd.MemoryAndDisk, 1000, false, false},
		{rdd.MemoryAndDisk, 60_000, false, true},
		{rdd.DiskOnly, 1000, false, true},
	} {
		s := sessionFor(t, rdd.Config{Memory: 32 * megabyte})
		d, seen := watched(rdd.Map(generate(s, test.records, 12), noise))
		rdd.Persist(d, test.level)
		wantEqual(t, "the second pass", checksum(t, d), checksum(t, d))
		if seen.Load() > int64(test.records) != test.recomputes || rdd.SpilledBy(s) > 0 != test.spills {
			t.Errorf("%+v: computed %d records, and spilled %d bytes", test, seen.Load(), rdd.SpilledBy(s))
		}
		seen.Store(0)
		rdd.Unpersist(d)
		eventually(t, "Unpersist freed it", func() bool { now, _ := rdd.MemoryOf(s); return now == 0 })
		checksum(t, d)
		wantEqual(t, "records computed after Unpersist", seen.Load(), int64(test.records))
	}
}

func TestWhatNothingCanReachIsFreed(t *testing.T) {
	dir := t.TempDir()
	s := sessionFor(t, rdd.Config{Memory: 32 * megabyte, TempDir: dir})
	d := rdd.Cache(rdd.Repartition(rdd.Map(generate(s, 30_000, 4), noise), 4))
	checksum(t, d)
	runtime.GC()
	if now, _ := rdd.MemoryOf(s); now == 0 || len(openFilesIn(t, dir)) == 0 {
		t.Fatal("it should be partly in memory and partly on disk")
	}
	runtime.KeepAlive(d)
	eventually(t, "it was freed", func() bool { now, _ := rdd.MemoryOf(s); return now == 0 && len(openFilesIn(t, dir)) == 0 })
}

// counting counts the records of d, and fails at the end of each first attempt.
func counting[T any](d *rdd.Dataset[T]) *rdd.Dataset[T] {
	return rdd.MapPartitions(d, func(t *rdd.Task, records iter.Seq[T], yield func(T) bool) error {
		records(func(record T) bool {
			t.Count("records", 1)
			return yield(record)
		})
		if t.Attempt() == 0 {
			return errors.New("an injected fault")
		}
		return nil
	})
}

type numbers = *rdd.Dataset[int]

func sortedDown(d numbers) numbers { return rdd.SortBy(d, func(n int) int { return -n }) }

var countedOnce = map[string]func(numbers) numbers{
	"retried":                 func(d numbers) numbers { return d },
	"sampled":                 sortedDown,
	"sampled into a cache":    func(d numbers) numbers { return sortedDown(rdd.Cache(d)) },
	"sampled after a shuffle": func(d numbers) numbers { return sortedDown(rdd.Distinct(d)) },
	"numbered":                func(d numbers) numbers { return rdd.Keys(rdd.ZipWithIndex(d)) },
	"cached by a failed attempt": func(d numbers) numbers {
		return rdd.MapPartitions(rdd.Cache(d), func(t *rdd.Task, records iter.Seq[int], yield func(int) bool) error {
			if records(yield); t.Attempt() == 1 {
				return errors.New("an injected fault")
			}
			return nil
		})
	},
}

var counted = rdd.Define("counted", func(s *rdd.Session, name string) (numbers, error) {
	return countedOnce[name](counting(generate(s, 1000, 4))), nil
})

func TestCountersCountOnce(t *testing.T) {
	for _, s := range []*rdd.Session{sessionFor(t, rdd.Config{}), withWorkers(t)} {
		for name := range countedOnce {
			before := s.Counters()["records"]
			wantCount(t, must(counted(s, name)), 1000)
			wantEqual(t, name, s.Counters(), map[string]int64{"records": before + 1000})
		}
	}
}

func TestCorruptSpillsAreComputedAgain(t *testing.T) {
	type kilobytes = *rdd.Dataset[kilobyte]
	for name, store := range map[string]func(kilobytes) kilobytes{
		"shuffle": func(d kilobytes) kilobytes { return rdd.Distinct(d) },
		"cache":   rdd.Cache[kilobyte],
	} {
		t.Run(name, func(t *testing.T) {
			const records = 50_000
			dir := t.TempDir()
			s := sessionFor(t, rdd.Config{Memory: 32 * megabyte, TempDir: dir})
			source, seen := watched(counting(rdd.Map(generate(s, records, 10), noise)))
			d := store(source)
			want := checksum(t, d)
			seen.Store(0)
			for _, path := range openFilesIn(t, dir)[:2] {
				file, err := os.OpenFile(path, os.O_WRONLY, 0)
				if err != nil {
					t.Fatal(err)
				}
				_, err = file.WriteAt([]byte("corrupt"), 100_000)
				wantEqual(t, "overwriting", errors.Join(err, file.Close()), nil)
			}
			wantEqual(t, "the checksum", checksum(t, d), want)
			if seen.Load() == 0 || seen.Load() >= records {
				t.Errorf("%d records were computed again", seen.Load())
			}
			if name == "shuffle" {
				wantEqual(t, "the counter", s.Counters()["records"], records)
			}
		})
	}
}

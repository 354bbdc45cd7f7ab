package rdd_test

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

const megabyte = 1 << 20

type intPair = rdd.Pair[int, int]

// sessionFor returns a session that ends with the test. It has two cores unless
// config says otherwise.
func sessionFor(t testing.TB, config rdd.Config) *rdd.Session {
	t.Helper()
	config.Cores = cmp.Or(config.Cores, 2)
	config.TempDir = cmp.Or(config.TempDir, t.TempDir())
	s, err := rdd.NewSession(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// generate returns the numbers below n, in the given number of partitions,
// without holding them.
func generate(s *rdd.Session, n, partitions int) *rdd.Dataset[int] {
	return rdd.MapPartitions(rdd.Parallelize(s, []int{}, rdd.Partitions(partitions)), func(t *rdd.Task, _ iter.Seq[int], yield func(int) bool) error {
		for i := n * t.Partition() / partitions; i < n*(t.Partition()+1)/partitions; i++ {
			if !yield(i) {
				break
			}
		}
		return nil
	})
}

// byRemainder keys each number by its remainder.
func byRemainder(d *rdd.Dataset[int], divisor int) *rdd.Dataset[intPair] {
	return rdd.KeyBy(d, func(n int) int { return n % divisor })
}

// watched returns d, and a count of the records that have been computed.
func watched[T any](d *rdd.Dataset[T]) (*rdd.Dataset[T], *atomic.Int64) {
	seen := new(atomic.Int64)
	return rdd.Filter(d, func(T) bool { return seen.Add(1) > 0 }), seen
}

func plus(a, b int) int { return a + b }

func collected[T any](t testing.TB, d *rdd.Dataset[T]) []T {
	t.Helper()
	records, err := rdd.Collect(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func wantCount[T any](t testing.TB, d *rdd.Dataset[T], want int) {
	t.Helper()
	if got, err := rdd.Count(t.Context(), d); err != nil || got != int64(want) {
		t.Fatalf("counted %d records, %v; want %d", got, err, want)
	}
}

func countError[T any](t testing.TB, d *rdd.Dataset[T]) error {
	_, err := rdd.Count(t.Context(), d)
	return err
}

func wantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantErrorWith(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error with %q, got %v", part, err)
		}
	}
}

// folderOf returns a new folder with files of the given names and contents.
func folderOf(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// openFilesIn returns paths by which to reach the files below dir that this
// process has open, also those that have no name.
func openFilesIn(t testing.TB, dir string) (paths []string) {
	t.Helper()
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	if len(descriptors) == 0 {
		t.Skip("this system does not list open files")
	}
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, dir+"/") {
			paths = append(paths, path)
		}
	}
	return paths
}

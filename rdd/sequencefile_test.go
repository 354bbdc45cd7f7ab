package rdd_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

// throughSequenceFiles checks that pairs come back from many small splits.
func throughSequenceFiles[K, V rdd.Writable](t *testing.T, compression string, pair func(int) (K, V)) (dir string) {
	t.Helper()
	s, dir := sessionFor(t, rdd.Config{SplitSize: 20_000}), t.TempDir()+"/out"
	pairs := rdd.MapToPair(generate(s, 10_000, 2), pair)
	if err := rdd.SaveSequenceFile(t.Context(), pairs, dir, sink.Compression(compression)); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, compression, collected(t, rdd.SequenceFile[K, V](s, dir)), collected(t, pairs))
	return dir
}

func TestSequenceFileRoundTrips(t *testing.T) {
	for _, compression := range []string{"none", "gzip", "snappy", "zstd"} {
		throughSequenceFiles(t, compression, func(i int) (string, int) { return strings.Repeat("é", i%200), math.MinInt + i })
	}
	throughSequenceFiles(t, "none", func(i int) ([]byte, struct{}) { return fmt.Append(nil, i), struct{}{} })
	throughSequenceFiles(t, "none", func(i int) (bool, float64) { return i%3 == 0, float64(i) / 7 })
}

var copySequenceFiles = rdd.Define("copy SequenceFiles", func(s *rdd.Session, dir string) (rdd.Files, error) {
	return rdd.AsSequenceFile(rdd.SequenceFile[int, int](s, dir)), nil
})

func TestSequenceFileOnWorkers(t *testing.T) {
	s, dir := withWorkers(t), throughSequenceFiles(t, "none", func(i int) (int, int) { return i, -i })
	copied := rdd.Save(t.Context(), must(copySequenceFiles(s, dir)).To(dir+"2", sink.Compression("lz4")))
	if saved := rdd.SaveSequenceFile(t.Context(), must(readSequenceFiles(s, dir+"2")), dir+"3"); copied != nil || saved != nil {
		t.Fatal(copied, saved)
	}
	local := sessionFor(t, rdd.Config{})
	wantEqual(t, "the copy", collected(t, rdd.SequenceFile[int, int](local, dir+"3")), collected(t, rdd.SequenceFile[int, int](local, dir)))
}

var readSequenceFiles = rdd.Define("read SequenceFiles", func(s *rdd.Session, dir string) (*rdd.Dataset[intPair], error) {
	return rdd.SequenceFile[int, int](s, dir), nil
})

func TestSequenceFileWidensButNeverNarrows(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	narrow := throughSequenceFiles(t, "none", func(i int) (int32, float32) { return int32(-i), float32(i) / 2 })
	wantEqual(t, "widened", collected(t, rdd.SequenceFile[int64, float64](s, narrow))[3], rdd.Pair[int64, float64]{Key: -3, Value: 1.5})
	wantCount(t, rdd.SequenceFile[struct{}, struct{}](s, narrow), 10_000)

	wide := throughSequenceFiles(t, "none", func(i int) (int64, string) { return int64(i), "" })
	wantErrorWith(t, countError(t, rdd.SequenceFile[int32, string](s, wide)), "part-0000", "a key", "LongWritable", "int32")
	wantErrorWith(t, countError(t, rdd.SequenceFile[int, bool](s, wide)), "a value", "Text", "bool")
}

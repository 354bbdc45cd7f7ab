package rdd_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/source"
)

var byParity = rdd.CustomPartitioner(2, func(key int) int { return key % 2 })

var partitioned = rdd.Define("partitioned", func(s *rdd.Session, kind int) (*rdd.Dataset[intPair], error) {
	p := []*rdd.Partitioner{rdd.HashPartitioner(3), rdd.RangePartitioner(3), byParity}[kind]
	return rdd.PartitionBy(byRemainder(generate(s, 50_000, 2), 50_000), p), nil
})

var joinedPair = rdd.Define("joined", func(_ *rdd.Session, d [2]*rdd.Dataset[intPair]) (*rdd.Dataset[int], error) {
	return rdd.Keys(rdd.Join(d[0], d[1])), nil
})

func TestCheckpointKeepsRecordsAndPartitioner(t *testing.T) {
	for _, s := range []*rdd.Session{sessionFor(t, rdd.Config{}), withWorkers(t)} {
		for kind := range 3 {
			d, dir := must(partitioned(s, kind)), filepath.Join(t.TempDir(), "kept")
			kept := must(rdd.Checkpoint(t.Context(), d, dir))
			wantEqual(t, "records", collected(t, kept), collected(t, d))
			wantEqual(t, "stages", stagesOf(t, kept), 1)
			both := must(joinedPair(s, [2]*rdd.Dataset[intPair]{d, kept}))
			wantEqual(t, "skipped shuffles", strings.Count(must(rdd.Explain(t.Context(), both)), "shuffle skipped"), 2)
			wantCount(t, both, 50_000)
			wantCount(t, rdd.OpenCheckpoint[intPair](s, dir), 50_000)
		}
	}
}

func TestReplacedCheckpointIsNotRead(t *testing.T) {
	s, dir := sessionFor(t, rdd.Config{}), filepath.Join(t.TempDir(), "kept")
	old := must(rdd.Checkpoint(t.Context(), generate(s, 10, 1), dir))
	wantCount(t, must(rdd.Checkpoint(t.Context(), rdd.Map(old, func(n int) int { return n + 1 }), dir)), 10)
	wantEqual(t, "changed", errors.Is(countError(t, old), source.ErrChanged), true)
}

// version1 was written by the first release, and must open in every later one.
const version1 = "rddbatch checkpoint\n\x01\xff\x06\x00\x00S2sTwO\x01b\x00\x00R\xb2k\xc2\x01P" +
	`{"type":"{Key string; Value int64}","partition":0,"partitions":1,"hashed":false}` +
	"\x02\b\x01a\x02\x02bc\xd7\x04\x00\x00"

func openStored(t testing.TB, s *rdd.Session, file string) *rdd.Dataset[row] {
	return rdd.OpenCheckpoint[row](s, folderOf(t, map[string]string{"_SUCCESS": "", "part-000000.checkpoint": file}))
}

var storedRows = []row{{Key: "a", Value: 1}, {Key: "bc", Value: -300}}

func TestCheckpointFormat(t *testing.T) {
	s, dir := sessionFor(t, rdd.Config{}), filepath.Join(t.TempDir(), "kept")
	must(rdd.Checkpoint(t.Context(), rdd.Parallelize(s, storedRows, rdd.Partitions(1)), dir))
	if got := string(must(os.ReadFile(filepath.Join(dir, "part-000000.checkpoint")))); got != version1 {
		t.Errorf("wrote %q", got)
	}
	wantEqual(t, "records", collected(t, openStored(t, s, version1)), storedRows)
	wantErrorWith(t, countError(t, rdd.OpenCheckpoint[int](s, dir)), "its records are of type")
	wantErrorWith(t, countError(t, openStored(t, s, strings.Replace(version1, "\n\x01", "\n\x02", 1))), "later release")
	wantErrorWith(t, countError(t, rdd.OpenCheckpoint[row](s, t.TempDir())), "not a whole checkpoint")
}

func FuzzDamagedCheckpoint(f *testing.F) {
	s := sessionFor(f, rdd.Config{})
	for i := 0; i < len(version1); i += 5 {
		f.Add(version1[:i])
		f.Add(version1[:i] + "?" + version1[i+1:])
	}
	f.Fuzz(func(t *testing.T, file string) {
		if got, err := rdd.Collect(t.Context(), openStored(t, s, file)); err == nil && !slices.Equal(got, storedRows) {
			t.Errorf("read %v", got)
		}
	})
}

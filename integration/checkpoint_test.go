package integration

import (
	"errors"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/source"
)

func TestCheckpointsOnEachStore(t *testing.T) {
	for _, kind := range []string{"hdfs", "s3"} {
		t.Run(kind, func(t *testing.T) {
			ctx, dir := t.Context(), publishPlace(t, kind).Root(t)+"/sums"
			open := func() *rdd.Session {
				s, err := rdd.NewSession(rdd.Config{TempDir: t.TempDir()})
				noError(t, err)
				t.Cleanup(func() { noError(t, s.Close()) })
				return s
			}
			ones := rdd.MapToPair(rdd.Parallelize(open(), []string{"a", "b", "a"}), func(word string) (string, int) { return word, 1 })
			first, err := rdd.Checkpoint(ctx, rdd.ReduceByKey(ones, func(a, b int) int { return a + b }, rdd.Partitions(3)), dir)
			noError(t, err)
			_, err = rdd.Checkpoint(ctx, rdd.MapValues(first, func(n int) int { return 100 * n }), dir)
			noError(t, err)

			got, err := rdd.Collect(ctx, rdd.SortByKey(rdd.OpenCheckpoint[rdd.Pair[string, int]](open(), dir)))
			if want := []rdd.Pair[string, int]{{Key: "a", Value: 200}, {Key: "b", Value: 100}}; err != nil || !slices.Equal(got, want) {
				t.Errorf("a later session read %v, %v; want %v", got, err, want)
			}
			if _, err := rdd.Count(ctx, first); !errors.Is(err, source.ErrChanged) {
				t.Errorf("reading the replaced checkpoint gave %v", err)
			}
		})
	}
}

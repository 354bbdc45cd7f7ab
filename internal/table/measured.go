package table

import (
	"context"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/simd"
	"github.com/rddbatch/rddbatch/rdd"
)

// LargestMeasured is the size of the largest side that it pays to broadcast.
const LargestMeasured = 128 << 20

type unmeasuredKey struct{}

// WithoutMeasuring returns a context in which planning computes nothing, and takes every side for large.
func WithoutMeasuring(ctx context.Context) context.Context {
	return context.WithValue(ctx, unmeasuredKey{}, true)
}

// measured computes and keeps the side to broadcast, and shuffles after all if that is too large.
func (j *joining) measured() Table {
	side := &j.right
	if j.Broadcast == LeftSide {
		side = &j.left
	}
	*side = Cache(*side)
	verdict := rdd.FromSource(side.Rows.Session(), sizeTest{sizesOf(*side), j.UpTo})
	return Table{j.schema, rdd.FromSource(side.Rows.Session(), either{verdict, j.inPlace().Rows, j.shuffled().Rows})}
}

// sizesOf returns the rough bytes of each partition. Their sum follows from the values alone.
func sizesOf(t Table) *rdd.Dataset[int64] {
	return sumOfEach(t, func(b *column.Batch) int { return sizeOf(b.Columns) })
}

// sizeOf is for vectors from a cache, whose children hold nothing but their elements.
func sizeOf(columns []*column.Vector) (bytes int) {
	for _, v := range columns {
		if bytes += 8*v.Len + sizeOf(v.Children); v.Type.InData() {
			bytes += simd.TotalLength(v.Bounds[:2*v.Len])
		}
	}
	return bytes
}

// sumOfEach returns a sum over the batches of each partition.
func sumOfEach(t Table, measure func(*column.Batch) int) *rdd.Dataset[int64] {
	return rdd.MapPartitions(t.Rows, func(_ *rdd.Task, batches iter.Seq[*column.Batch], yield func(int64) bool) error {
		var sum int64
		for b := range batches {
			sum += int64(measure(b))
		}
		yield(sum)
		return nil
	})
}

// A sizeTest is a source of nothing, with one partition if it passes and none otherwise.
// So the driver runs it as it plans, and workers learn the outcome with the plan.
type sizeTest struct {
	sizes *rdd.Dataset[int64]
	most  int64
}

func (s sizeTest) Partitions(ctx context.Context) ([]part, error) {
	if ctx.Value(unmeasuredKey{}) != nil {
		return nil, nil
	}
	sizes, err := rdd.Collect(ctx, s.sizes)
	room := s.most
	for _, size := range sizes {
		room -= size
	}
	if err != nil || room < 0 {
		return nil, err
	}
	return []part{0}, nil
}

func (s sizeTest) Dependencies() []rdd.Dependency { return []rdd.Dependency{onlyPlanned(s.sizes)} }

func (sizeTest) Compute(*rdd.Task, part, func(struct{}) bool) error { return nil }

// onlyPlanned is a dependency on none of d's partitions.
func onlyPlanned[T any](d *rdd.Dataset[T]) rdd.Dependency {
	return rdd.DependOn(d, func(int) []int { return nil })
}

// either is the source with the rows that a [sizeTest] chooses. The others are never computed.
type either struct {
	test         *rdd.Dataset[struct{}]
	small, large *rdd.Dataset[*column.Batch]
}

func (e either) chosen() *rdd.Dataset[*column.Batch] {
	if plannedPartitions(e.test) > 0 {
		return e.small
	}
	return e.large
}

func (e either) Partitions(ctx context.Context) ([]part, error) { return partsOf(ctx, e.chosen()) }

func (e either) Dependencies() []rdd.Dependency {
	ifChosen := func(rows *rdd.Dataset[*column.Batch]) rdd.Dependency {
		return rdd.DependOn(rows, func(p int) []int {
			if rows != e.chosen() {
				return nil
			}
			return []int{p}
		})
	}
	return []rdd.Dependency{onlyPlanned(e.test), ifChosen(e.small), ifChosen(e.large)}
}

func (e either) Compute(t *rdd.Task, p part, yield func(*column.Batch) bool) error {
	return rdd.Compute(t, e.chosen(), int(p), yield)
}

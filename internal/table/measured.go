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

// measured computes and caches the side to broadcast. If that proves too large it
// stops, and shuffles what it has cached together with the rest.
func (j *joining) measured() Table {
	side := j.right
	if j.Broadcast == LeftSide {
		side = j.left
	}
	cached := Cache(side)
	test := newSizeTest(j.UpTo, inWaves(sizesOf(cached)))
	small, large := j.withSide(cached.Rows), j.withSide(choose(test, wasMeasured, cached, side).Rows)
	return choose(test, hasPassed, small.inPlace(), large.shuffled())
}

// cachedHead returns t once its first n rows are in its cache. The partitions that they are in come from there.
func cachedHead(t, cached Table, n int64) Table {
	return choose(newSizeTest(n, inWaves(lengthsOf(cached))), wasMeasured, cached, t)
}

// withSide returns the join with other rows for the side to broadcast.
func (j *joining) withSide(rows *rdd.Dataset[*column.Batch]) *joining {
	other := *j
	if j.Broadcast == LeftSide {
		other.left.Rows = rows
	} else {
		other.right.Rows = rows
	}
	return &other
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

// lengthsOf returns the number of rows in each partition.
func lengthsOf(t Table) *rdd.Dataset[int64] {
	return sumOfEach(t, func(b *column.Batch) int { return b.Len })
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

// A sizeTest is a source of nothing. It has no partitions if it passes, and otherwise as many
// as it has tried. So the driver runs it as it plans, and workers learn the outcome with the plan.
type sizeTest struct {
	waves []*rdd.Dataset[int64] // of sizes
	most  int64
}

func newSizeTest(most int64, waves []*rdd.Dataset[int64]) *rdd.Dataset[struct{}] {
	return rdd.FromSource(waves[0].Session(), sizeTest{waves, most})
}

func (s sizeTest) Partitions(ctx context.Context) (tried []part, _ error) {
	if ctx.Value(unmeasuredKey{}) != nil {
		return []part{0}, nil // as if the first were too large
	}
	room := s.most
	for _, wave := range s.waves {
		sizes, err := rdd.Collect(ctx, wave)
		for _, size := range sizes {
			room, tried = room-size, append(tried, part(len(tried)))
		}
		if err != nil || room < 0 {
			return tried, err
		}
	}
	return nil, nil
}

func (s sizeTest) Dependencies() (deps []rdd.Dependency) {
	for _, wave := range s.waves {
		deps = append(deps, onlyPlanned(wave))
	}
	return deps
}

func (sizeTest) Compute(*rdd.Task, part, func(struct{}) bool) error { return nil }

// onlyPlanned is a dependency on none of d's partitions.
func onlyPlanned[T any](d *rdd.Dataset[T]) rdd.Dependency {
	return rdd.DependOn(d, func(int) []int { return nil })
}

// either is a source that takes each partition from one of two datasets, by the outcome
// of a [sizeTest]. What it does not take is never computed.
type either struct {
	test          *rdd.Dataset[struct{}]
	first, second *rdd.Dataset[*column.Batch]
	takesFirst    func(tried, partition int) bool
}

func choose(test *rdd.Dataset[struct{}], takesFirst func(tried, partition int) bool, first, second Table) Table {
	return Table{first.Schema, rdd.FromSource(test.Session(), either{test, first.Rows, second.Rows, takesFirst})}
}

func hasPassed(tried, _ int) bool           { return tried == 0 }
func wasMeasured(tried, partition int) bool { return tried == 0 || partition < tried }

func (e either) chosen(partition int) *rdd.Dataset[*column.Batch] {
	if e.takesFirst(plannedPartitions(e.test), partition) {
		return e.first
	}
	return e.second
}

func (e either) Partitions(ctx context.Context) ([]part, error) { return partsOf(ctx, e.chosen(0)) }

func (e either) Dependencies() []rdd.Dependency {
	ifChosen := func(rows *rdd.Dataset[*column.Batch]) rdd.Dependency {
		return rdd.DependOn(rows, func(p int) []int {
			if rows != e.chosen(p) {
				return nil
			}
			return []int{p}
		})
	}
	return []rdd.Dependency{onlyPlanned(e.test), ifChosen(e.first), ifChosen(e.second)}
}

func (e either) Compute(t *rdd.Task, p part, yield func(*column.Batch) bool) error {
	return rdd.Compute(t, e.chosen(int(p)), int(p), yield)
}

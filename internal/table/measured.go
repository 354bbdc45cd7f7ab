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

// measured computes and caches the side to broadcast. If that proves too large it
// stops, and shuffles what it has cached together with the rest.
func (j *joining) measured() Table {
	side := j.right
	if j.Broadcast == LeftSide {
		side = j.left
	}
	cached := Cache(side)
	isSmall := sizeTest(j.UpTo, inWaves(sizesOf(cached))).outcome()
	small, large := j.withSide(cached.Rows), j.withSide(choose(isSmall, wasMeasured, cached, side).Rows)
	return choose(isSmall, hasPassed, small.inPlace(), large.shuffled())
}

// cachedHead returns t once its first n rows are in its cache. The partitions that they are in come from there.
func cachedHead(t, cached Table, n int64) Table {
	return choose(sizeTest(n, inWaves(lengthsOf(cached))).outcome(), wasMeasured, cached, t)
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

// sizeTest passes if the sizes add up to no more than most. It stops at the wave that shows otherwise.
func sizeTest(most int64, waves []*rdd.Dataset[int64]) test {
	t := test{session: waves[0].Session()}
	for _, wave := range waves {
		t.needs = append(t.needs, onlyPlanned(wave))
	}
	t.run = func(ctx context.Context) (tried int, _ error) {
		room := most
		for _, wave := range waves {
			sizes, err := rdd.Collect(ctx, wave)
			for _, size := range sizes {
				room -= size
			}
			if tried += len(sizes); err != nil || room < 0 {
				return tried, err
			}
		}
		return 0, nil
	}
	return t
}

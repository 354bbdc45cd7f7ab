package table

import (
	"context"

	"github.com/rddbatch/rddbatch/rdd"
)

// A part is a partition of one of our sources.
type part int

func (p part) Index() int { return int(p) }

// plannedPartitions returns the number of partitions of a source's dependency,
// which is planned before the source is, so that asking cannot fail.
func plannedPartitions[T any](d *rdd.Dataset[T]) int {
	n, _ := rdd.NumPartitions(context.Background(), d)
	return n
}

// partsOf returns the partitions of a source that has one for each of d's.
func partsOf[T any](ctx context.Context, d *rdd.Dataset[T]) ([]part, error) {
	n, err := rdd.NumPartitions(ctx, d)
	return span[part](nil, 0, n), err
}

// besideOne returns the dependencies of a source whose every partition reads its own of
// rows, if there is one, and the only one of shared.
func besideOne[T, U any](rows *rdd.Dataset[T], shared *rdd.Dataset[U]) []rdd.Dependency {
	own := func(p int) []int { return span[int](nil, p, min(p+1, plannedPartitions(rows))) }
	return []rdd.Dependency{rdd.DependOn(rows, own), rdd.DependOn(shared, func(int) []int { return []int{0} })}
}

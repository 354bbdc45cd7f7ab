package table

import (
	"context"
	"math"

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

// inWaves cuts d into runs of partitions. The first has one for each core, each of the next
// doubles the total, and the last has all that are left.
func inWaves[T any](d *rdd.Dataset[T]) (waves []*rdd.Dataset[T]) {
	const doublings = 8
	config := d.Session().Config()
	start, end := 0, config.Cores*max(config.Workers, 1)
	for range doublings {
		waves, start, end = append(waves, rdd.FromSource(d.Session(), wave[T]{d, start, end})), end, 2*end
	}
	return append(waves, rdd.FromSource(d.Session(), wave[T]{d, start, math.MaxInt}))
}

// A wave is the source with the partitions of all from start up to end, as far as there are any.
type wave[T any] struct {
	all        *rdd.Dataset[T]
	start, end int
}

func (w wave[T]) Partitions(context.Context) ([]part, error) {
	return span[part](nil, 0, min(w.end, plannedPartitions(w.all))-w.start), nil
}

func (w wave[T]) Dependencies() []rdd.Dependency {
	return []rdd.Dependency{rdd.DependOn(w.all, func(p int) []int { return []int{w.start + p} })}
}

func (w wave[T]) Compute(t *rdd.Task, p part, yield func(T) bool) error {
	return rdd.Compute(t, w.all, w.start+int(p), yield)
}

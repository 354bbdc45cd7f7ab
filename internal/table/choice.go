package table

import (
	"context"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/rdd"
)

// A test looks at some data while a job is planned, so that the plan can go one of two ways.
type test struct {
	session *rdd.Session
	needs   []rdd.Dependency

	// run returns 0 if the test passes, and otherwise how many partitions it has tried.
	run func(context.Context) (tried int, _ error)
}

// An outcome is a dataset of nothing, with as many partitions as its test returned. So the driver
// runs the test as it plans, and workers learn the outcome with the plan.
type outcome = rdd.Dataset[struct{}]

func (t test) outcome() *outcome { return rdd.FromSource(t.session, t) }

// after returns a test that fails without running, unless an earlier one has passed.
func (t test) after(earlier *outcome) test {
	return test{t.session, append(t.needs, onlyPlanned(earlier)), func(ctx context.Context) (int, error) {
		if plannedPartitions(earlier) > 0 {
			return 1, nil
		}
		return t.run(ctx)
	}}
}

type unmeasuredKey struct{}

// WithoutMeasuring returns a context in which planning computes nothing, and takes every side for large.
func WithoutMeasuring(ctx context.Context) context.Context {
	return context.WithValue(ctx, unmeasuredKey{}, true)
}

func (t test) Partitions(ctx context.Context) ([]part, error) {
	if ctx.Value(unmeasuredKey{}) != nil {
		return []part{0}, nil // as if it had failed at the first
	}
	tried, err := t.run(ctx)
	return span[part](nil, 0, tried), err
}

func (t test) Dependencies() []rdd.Dependency { return t.needs }

func (test) Compute(*rdd.Task, part, func(struct{}) bool) error { return nil }

// onlyPlanned is a dependency on none of d's partitions.
func onlyPlanned[T any](d *rdd.Dataset[T]) rdd.Dependency {
	return rdd.DependOn(d, func(int) []int { return nil })
}

// either is a source that takes each partition from one of two datasets, by the outcome
// of a test. What it does not take is never computed.
type either struct {
	outcome       *outcome
	first, second *rdd.Dataset[*column.Batch]
	takesFirst    func(tried, partition int) bool
}

func choose(o *outcome, takesFirst func(tried, partition int) bool, first, second Table) Table {
	return Table{first.Schema, rdd.FromSource(o.Session(), either{o, first.Rows, second.Rows, takesFirst})}
}

func hasPassed(tried, _ int) bool           { return tried == 0 }
func wasMeasured(tried, partition int) bool { return tried == 0 || partition < tried }

func (e either) chosen(partition int) *rdd.Dataset[*column.Batch] {
	if e.takesFirst(plannedPartitions(e.outcome), partition) {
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
	return []rdd.Dependency{onlyPlanned(e.outcome), ifChosen(e.first), ifChosen(e.second)}
}

func (e either) Compute(t *rdd.Task, p part, yield func(*column.Batch) bool) error {
	return rdd.Compute(t, e.chosen(int(p)), int(p), yield)
}

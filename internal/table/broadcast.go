package table

import (
	"context"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A broadcastJoin is a source with the partitions of the left side. Each of them
// also depends on all of the right side, which is shuffled into one partition.
type broadcastJoin struct {
	*joining
	records *rdd.Dataset[*shuffle.Reader] // of the right side: just the one reader
	index   shuffle.SharedIndex
}

func (j *joining) broadcast() Table {
	b := &broadcastJoin{joining: j, records: rdd.Shuffle(rdd.ShuffleSpec[*column.Batch, *shuffle.Reader]{
		Name: "broadcast", Partitions: 1,
		// The index is quicker to fill from a few long runs. But neighbours may be cached on different workers.
		LongWrites: j.right.Rows.Session().Config().Workers == 0,
		Write: func(task *rdd.Task, _ int, batches iter.Seq[*column.Batch], w *shuffle.Writer) error {
			return j.write(task, shuffle.RightSide, batches, w)
		},
		Read: yieldReader,
	}, j.right.Rows)}
	if IsNumber(j.left.Schema, j.Left) && !j.nullsMatch {
		b.index.Numbering = rowcode.LeadingInts
	}
	return Table{j.schema, rdd.FromSource(j.left.Rows.Session(), b)}
}

// IsNumber reports whether a key is one number, by which a side that is broadcast
// often takes far less memory.
func IsNumber(schema column.Schema, key []int) bool {
	return len(key) == 1 && schema[key[0]].Type.InInts() && !schema[key[0]].Type.HasHigh()
}

// Partitions are at least one, so that a fault in the right side is met though the left has no files.
func (b *broadcastJoin) Partitions(ctx context.Context) ([]part, error) {
	parts, err := partsOf(ctx, b.left.Rows)
	return span[part](nil, 0, max(len(parts), 1)), err
}

func (b *broadcastJoin) Dependencies() []rdd.Dependency { return besideOne(b.left.Rows, b.records) }

// withRight calls use with a reader of the right side.
func (b *broadcastJoin) withRight(t *rdd.Task, use func(r *shuffle.Reader) error) (err error) {
	if failure := rdd.Compute(t, b.records, 0, func(r *shuffle.Reader) bool { err = use(r); return true }); failure != nil {
		return failure
	}
	return err
}

// leftBatches returns a partition of the left side, whose error goes to err.
func (b *broadcastJoin) leftBatches(t *rdd.Task, p part, err *error) iter.Seq[*column.Batch] {
	return Portions(func(yield func(*column.Batch) bool) {
		if plannedPartitions(b.left.Rows) > 0 {
			*err = rdd.Compute(t, b.left.Rows, int(p), yield)
		}
	})
}

func (b *broadcastJoin) Compute(t *rdd.Task, p part, yield func(*column.Batch) bool) error {
	var probe *shuffle.Probe
	defer func() { probe.Close() }()
	err := b.withRight(t, func(r *shuffle.Reader) (err error) {
		probe, err = b.index.Open(r, b.rightValue.Nulls(), max(plannedPartitions(b.left.Rows), 1))
		return err
	})
	switch {
	case err != nil:
		return err
	case probe == nil && b.TooLarge != nil:
		return rdd.Permanent(b.TooLarge)
	case probe == nil:
		return b.withRight(t, func(r *shuffle.Reader) error { return b.joinBySorting(t, p, r, yield) })
	case b.Kind == Lookup && probe.Repeated() != nil:
		return b.repeated(probe.Repeated())
	}
	prober := b.newProber(probe, yield)
	for batch := range b.leftBatches(b.offerKeys(t, probe), p, &err) {
		if !prober.join(batch) {
			break
		}
	}
	return err
}

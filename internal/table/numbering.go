package table

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// onlyNumbers reports whether calls need nothing of earlier partitions but their sizes.
// Rows that tie by an order are in one partition.
func onlyNumbers(order []Order, calls []WindowCall) bool {
	return !slices.ContainsFunc(calls, func(c WindowCall) bool {
		return c.Func != "row_number" && (c.Func != "rank" || len(order) == 0)
	})
}

// numberAll adds row numbers and ranks over all rows, on every core. Each partition
// counts from 1, and then adds the rows of those before it.
func numberAll(t Table, order []Order, schema column.Schema, makers []functionMaker) Table {
	var rows *rdd.Dataset[*column.Batch]
	var sizes *rdd.Dataset[int64]
	if len(order) > 0 {
		rows, sizes = numberSorted(t, order, adding(makers))
	} else {
		rows, sizes = numberInPlace(t, adding(makers))
	}
	// The second shuffle spares each task a request to every other.
	sizes = rdd.Repartition(rdd.Repartition(sizes, 1), 1)
	return Table{schema, rdd.FromSource(t.Rows.Session(), &shifted{rows, sizes, len(t.Schema)})}
}

// numberSorted scans each range of an order by itself, and gives the size of each.
func numberSorted(t Table, order []Order, newScanner func(context.Context) scanner) (*rdd.Dataset[*column.Batch], *rdd.Dataset[int64]) {
	c := newCarrier(t.Schema, rowcode.Layout{Order: order, Grouped: true})
	readers := rdd.Shuffle(rdd.ShuffleSpec[*column.Batch, *shuffle.Reader]{Name: "window", Placement: rdd.Sorted, Write: c.write, Read: yieldReader}, t.Rows)
	return rdd.MapPartitions(readers, func(task *rdd.Task, one iter.Seq[*shuffle.Reader], yield func(*column.Batch) bool) (err error) {
		for r := range one {
			err = newScanner(task).pass(c.frames(r, reach{}), yield)
		}
		return err
	}), rdd.Map(readers, (*shuffle.Reader).Len)
}

// numberInPlace does the same for rows that stay where they are. Its frames have no keys.
func numberInPlace(t Table, newScanner func(context.Context) scanner) (*rdd.Dataset[*column.Batch], *rdd.Dataset[int64]) {
	t = Cache(t)
	return rdd.MapPartitions(t.Rows, func(task *rdd.Task, batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
		return newScanner(task).pass(func(use func(*frame) bool) {
			var f frame
			done := 0
			for b := range batches {
				f.rows, f.end, f.numbers = b, b.Len, span(f.numbers[:0], done+1, done+1+b.Len)
				if done += b.Len; !use(&f) {
					return
				}
			}
		}, yield)
	}), lengthsOf(t)
}

// shifted is the source that adds to each partition's numbers the rows before it.
type shifted struct {
	rows  *rdd.Dataset[*column.Batch]
	sizes *rdd.Dataset[int64] // of all the partitions of rows, in one
	first int                 // of the columns that hold numbers
}

var errRecounted = errors.New("the rows to number came out differently when they were computed again, as after a pipe whose program is not repeatable")

func (s *shifted) Partitions(ctx context.Context) ([]part, error) { return partsOf(ctx, s.rows) }

func (s *shifted) Dependencies() []rdd.Dependency { return besideOne(s.rows, s.sizes) }

func (s *shifted) Compute(t *rdd.Task, p part, yield func(*column.Batch) bool) error {
	var before, left int64
	seen := 0
	if err := rdd.Compute(t, s.sizes, 0, func(size int64) bool {
		before, left, seen = before+left, size, seen+1
		return seen <= int(p)
	}); err != nil {
		return err
	}
	var out column.Batch
	var own []*column.Vector
	more := true
	err := rdd.Compute(t, s.rows, int(p), func(b *column.Batch) bool {
		out.Len, out.Columns = b.Len, append(out.Columns[:0], b.Columns[:s.first]...)
		for i, numbers := range b.Columns[s.first:] {
			if i == len(own) {
				own = append(own, column.NewVector(numbers.Type))
			}
			own[i].Resize(b.Len)
			for row, number := range numbers.Ints[:b.Len] {
				own[i].Ints[row] = before + number
			}
		}
		out.Columns, left = append(out.Columns, own...), left-int64(b.Len)
		more = yield(&out)
		return more
	})
	if more && left != 0 {
		return cmp.Or(err, rdd.Permanent(errRecounted))
	}
	return err
}

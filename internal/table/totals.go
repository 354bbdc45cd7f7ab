package table

import (
	"context"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A Rereading says how much of a table is quicker to compute again than to cache.
type Rereading int

// The rereadings, from the least.
const (
	RereadNothing Rereading = iota
	RereadHead
	RereadAll
)

// Totals adds to each row aggregates of all the rows of its key, as a [Window] with no order
// does. But where it pays, the rows stay as they were, and are read again to look their totals up.
func Totals(t Table, per []int, totals []Aggregate, reread Rereading) (Table, error) {
	shared := t
	if reread < RereadAll {
		shared = Cache(t)
	}
	j, err := joinBack(shared, per, totals)
	switch {
	case err != nil:
		return Table{}, err
	case len(per) == 0:
		return j.broadcast(), nil
	case !allMergeable(totals): // which a scan could not compute
		return j.measured(), nil
	}
	if reread < RereadHead {
		t = cachedHead(t, shared, longestHead)
	}
	groups, fewKeys := Cache(j.right), fewKeysTest(t, per).outcome()
	areSmall := sizeTest(largestTotals, inWaves(sizesOf(groups))).after(fewKeys).outcome()
	// With few keys the rows have been grouped, and so cached if they are to be.
	scanned, err := totalling{per: per, schema: t.Schema, newScanner: adding(nil), totals: totals}.apply(choose(fewKeys, hasPassed, shared, t))
	if err != nil {
		return Table{}, err
	}
	return choose(areSmall, hasPassed, j.withSide(groups.Rows).broadcast(), scanned), nil
}

func allMergeable(aggregates []Aggregate) bool {
	return !slices.ContainsFunc(aggregates, func(a Aggregate) bool { return !a.Mergeable() })
}

// joinBack returns the join of t with its own groups.
func joinBack(t Table, per []int, totals []Aggregate) (*joining, error) {
	groups, err := Group(t, per, totals)
	if err != nil {
		return nil, err
	}
	j := newJoining(t, groups, JoinSpec{Left: per, Right: span[int](nil, 0, len(per)), Broadcast: RightSide, UpTo: LargestMeasured})
	j.nullsMatch = true
	return j, nil
}

// A lookup beats a shuffle if keys have several rows each. The first rows are taken to show
// that once some stretches of them bring few new keys, as later ones mostly bring fewer yet.
const (
	largestTotals = 16 << 20 // in bytes

	stretch         = 1 << 13
	stretchesInARow = 4
	longestHead     = 32 * stretch
	fewNewKeys      = stretch / 8
	hopeless        = stretch - stretch/32 // so many new keys would not become few within the head
)

// fewKeysTest passes if t seems to have few keys.
func fewKeysTest(t Table, per []int) test {
	verdict := rdd.MapPartitions(Limit(t, longestHead).Rows, func(_ *rdd.Task, head iter.Seq[*column.Batch], yield func(bool) bool) error {
		yield(keysAreFew(head, per))
		return nil
	})
	return test{t.Rows.Session(), []rdd.Dependency{onlyPlanned(verdict)}, func(ctx context.Context) (tried int, _ error) {
		few, err := rdd.Collect(ctx, verdict)
		if slices.Contains(few, false) {
			tried = 1
		}
		return tried, err
	}}
}

func keysAreFew(head iter.Seq[*column.Batch], per []int) bool {
	encoder := rowcode.NewEncoder(rowcode.Layout{Keys: per})
	seen := make([]bool, 8*longestHead) // by hash
	var hashes []uint64
	rows, fresh, inARow := 0, 0, 0
	for b := range Portions(head) {
		hashes = sortpartition.HashAll(reuse.Slice(hashes, b.Len), encoder.Encode(b))
		for _, hash := range hashes {
			if place := hash % (8 * longestHead); !seen[place] {
				seen[place], fresh = true, fresh+1
			}
			if rows++; rows%stretch > 0 {
				continue
			}
			if inARow++; fresh > fewNewKeys {
				inARow = 0
			}
			if inARow == stretchesInARow || fresh >= hopeless {
				return fresh < hopeless
			}
			fresh = 0
		}
	}
	return rows < longestHead
}

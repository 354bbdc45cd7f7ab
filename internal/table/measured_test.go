package table

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/rdd"
)

// counting returns t, and how many of its rows have been computed.
func counting(t Table) (Table, *atomic.Int64) {
	rows := new(atomic.Int64)
	return Table{t.Schema, rdd.Map(t.Rows, func(b *column.Batch) *column.Batch {
		rows.Add(int64(b.Len))
		return b
	})}, rows
}

func TestAMeasuredSideIsBroadcastUpToItsSizeAndComputedOnce(t *testing.T) {
	const rows, bytes = 3000, 3000 * 2 * 8
	s := newSession(t, 2, 256<<20)
	for _, side := range []Side{LeftSide, RightSide} {
		for upTo, like := range map[int64]Side{bytes: side, bytes - 1: NeitherSide, 1: NeitherSide} {
			for _, kind := range []JoinKind{Inner, Left, Semi, Anti} {
				left, lefts := counting(Project(randomTable(s, 1, rows, 4000, 5), []int{hot, id}))
				right, rights := counting(Project(randomTable(s, 2, rows, 4000, 1+int(kind)), []int{hot, id}))
				joined, err := Join(left, right, JoinSpec{Kind: kind, Left: []int{0}, Right: []int{0}, Broadcast: side, UpTo: upTo})
				got := mustSpell(t, joined, err)
				if lefts.Load() != rows || rights.Load() != rows {
					t.Errorf("kind %d with side %d computed %d and %d rows", kind, side, lefts.Load(), rights.Load())
				}
				joined, err = Join(left, right, JoinSpec{Kind: kind, Left: []int{0}, Right: []int{0}, Broadcast: like})
				if want := mustSpell(t, joined, err); !slices.Equal(got, want) || len(want) == 0 {
					t.Errorf("kind %d with side %d up to %d: not the rows of side %d, or not in their order", kind, side, upTo, like)
				}
			}
		}
	}
}

func TestExplainingWithoutMeasuringComputesNothing(t *testing.T) {
	rows, computed := counting(ints(newSession(t, 1, 16<<20), 1, 2))
	joined, _ := Join(rows, rows, JoinSpec{Left: []int{0}, Right: []int{0}, Broadcast: RightSide, UpTo: LargestMeasured})
	plan, err := rdd.Explain(WithoutMeasuring(t.Context()), joined.Rows)
	if err != nil || computed.Load() > 0 || !strings.Contains(plan, "join at") || strings.Contains(plan, "broadcast at") {
		t.Errorf("%d rows were computed: %v\n%s", computed.Load(), err, plan)
	}
}

func TestNestedValuesCountTowardsASize(t *testing.T) {
	numbers := column.NewVector(column.ListOf(column.Of(column.Int)))
	fill(numbers.Children[0], 100, 7)
	numbers.AppendRange(0, 100)
	text := column.NewVector(column.Of(column.String))
	text.AppendBytes([]byte("abc"))
	if got := sizeOf([]*column.Vector{numbers, text}); got != 8+800+8+3 {
		t.Errorf("got %d bytes", got)
	}
}

func TestWavesHaveEachPartitionOnce(t *testing.T) {
	s := newSession(t, 1, 16<<20)
	for _, n := range []int{1, 5, 300} {
		want := span[int](nil, 0, n)
		var got []int
		for _, wave := range inWaves(rdd.Parallelize(s, want, rdd.Partitions(n))) {
			some, err := rdd.Collect(t.Context(), wave)
			if got = append(got, some...); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v of %d partitions", got, n)
		}
	}
}

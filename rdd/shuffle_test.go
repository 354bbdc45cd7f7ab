package rdd_test

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

func TestAShuffleThatIsReadOnceFreesItsMemoryYetCanBeReadAgain(t *testing.T) {
	const records = 32_000
	s := sessionFor(t, rdd.Config{Memory: 1 << 30})
	numbers, computed := watched(generate(s, records, 6))
	moved := rdd.Shuffle(rdd.ShuffleSpec[int, int]{
		Name: "move", Partitions: 8, ReadOnce: true,
		Write: func(_ *rdd.Task, _ int, numbers iter.Seq[int], w *shuffle.Writer) error {
			var keys shuffle.Batch
			for n := range numbers {
				keys.Append(fmt.Append(bytes.Repeat([]byte("k"), 100), n))
			}
			return w.Write(&keys, nil)
		},
		Read: func(_ *rdd.Task, r *shuffle.Reader, yield func(int) bool) error {
			for more := true; more && r.Next(); {
				more = yield(len(r.Key()))
			}
			return nil
		},
	}, rdd.Assume(numbers, 600*megabyte))
	first := collected(t, moved)
	if now, _ := rdd.MemoryOf(s); now != 0 || len(first) != records {
		t.Errorf("%d bytes are in use after %d records were read", now, len(first))
	}
	if again := collected(t, moved); !slices.Equal(again, first) || computed.Load() != 2*records {
		t.Errorf("a second action gave %d records, and %d were computed in all", len(again), computed.Load())
	}
}

func TestJoinedPairsShareNothingThatCanChange(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	type pair = rdd.Pair[[]byte, []int]
	left := rdd.Parallelize(s, []pair{{[]byte("k"), []int{1}}, {[]byte("k"), []int{2}}})
	joined := rdd.Join(left, rdd.Parallelize(s, []pair{{[]byte("k"), []int{10}}}))
	texts := rdd.Map(joined, func(p rdd.Pair[[]byte, rdd.Sides[[]int, []int]]) string {
		p.Key[0]++
		p.Value.Right[0] += p.Value.Left[0]
		return fmt.Sprint(string(p.Key), p.Value.Right)
	})
	wantEqual(t, "changed pairs", collected(t, texts), []string{"l[11]", "l[12]"})
}

package rdd_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/source"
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

// A weigher is a combiner that adds its weight for each record.
type weigher struct{ weight uint64 }

func (c *weigher) Fold(_ int, states shuffle.States) {
	for i := range states.Len() {
		sum, _ := states.At(i)
		*sum += c.weight
	}
}

func (*weigher) Append(dst []byte, sum uint64) []byte { return binary.BigEndian.AppendUint64(dst, sum) }
func (*weigher) HeapSize() int64                      { return 0 }
func (*weigher) Reset()                               {}

func TestEachWriteKeepsItsOwnCombinerWhenSplitsShareATask(t *testing.T) {
	const files = 4
	in := t.TempDir()
	for i := range files {
		path := fmt.Sprintf("%s/%d", in, i)
		if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 256*megabyte)); err != nil {
			t.Fatal(err)
		}
	}
	s := sessionFor(t, rdd.Config{Cores: 1})
	weights := rdd.ReadFiles(s, rdd.Format[uint64]{
		Name: "weights", WholeFiles: true,
		Read: func(_ *rdd.Task, _ source.Store, piece inputsplit.Piece, yield func(uint64) bool) error {
			yield(1 << (piece.Path[len(piece.Path)-1] - '0'))
			return nil
		},
	}, in)
	writers := map[*shuffle.Writer]bool{}
	sums := rdd.Shuffle(rdd.ShuffleSpec[uint64, uint64]{
		Name: "weigh", Partitions: 1, ReadOnce: true,
		Write: func(_ *rdd.Task, _ int, weights iter.Seq[uint64], w *shuffle.Writer) error {
			var keys shuffle.Batch
			keys.Append([]byte("all"))
			writers[w] = true
			return w.Combine(&keys, &weigher{slices.Collect(weights)[0]})
		},
		Read: func(_ *rdd.Task, r *shuffle.Reader, yield func(uint64) bool) error {
			var sum uint64
			for r.Next() {
				sum += binary.BigEndian.Uint64(r.Value())
			}
			yield(sum)
			return nil
		},
	}, weights)
	wantEqual(t, "the sum", collected(t, sums), []uint64{1<<files - 1})
	if len(writers) == files {
		t.Error("no splits shared a task")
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

	lists := rdd.Parallelize(s, []rdd.Pair[int, []int]{{1, []int{1}}})
	sums := rdd.Map(rdd.Join(lists, rdd.Parallelize(s, []intPair{{1, 10}, {1, 20}})), func(p rdd.Pair[int, rdd.Sides[[]int, int]]) int {
		p.Value.Left[0] += p.Value.Right
		return p.Value.Left[0]
	})
	wantEqual(t, "a left value with two partners", collected(t, sums), []int{11, 21})
}

package classes

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/shuffle"
)

type pair struct{ key, value string }

// run returns what a class makes of pairs in a task with the given share.
func run(t *testing.T, class Class, share int64, in []pair) (out []pair, spilled bool) {
	budget, disk := memory.NewBudget(share), shuffle.NewDisk(t.TempDir())
	task := Task{memory.WithAccount(t.Context(), budget.Open(share)), disk}
	feed := func(emit record.Emit) error {
		return record.Build(record.TextSchema, emit, func(b *record.Builder) (err error) {
			for i := 0; i < len(in) && err == nil; i++ {
				err = b.Add([]byte(in[i].key), []byte(in[i].value))
			}
			return err
		})
	}
	results := record.Feed(func(emit record.Emit) error { return class.Run(task, feed, emit) })
	err := results.Each(func(_ record.Schema, key, value []byte) error {
		out = append(out, pair{string(key), string(value)})
		return nil
	})
	if used, _ := budget.Used(); err != nil || used != 0 {
		t.Fatalf("%v, with %d bytes not given back", err, used)
	}
	return out, disk.Spilled() > 0
}

func TestDistinctValues(t *testing.T) {
	in := []pair{
		{"UniqValueCount:u", "b"}, {"UniqValueCount:u", ""}, {"UniqValueCount:u", "b"},
		{"ValueHistogram:h", "a"}, {"ValueHistogram:h", "b\t4"}, {"ValueHistogram:h", "c"}, {"ValueHistogram:h", "d\t3"}, {"ValueHistogram:h", "d"},
	}
	want := []pair{{"u", "2"}, {"h", "4\t1\t4\t4\t2.5\t1.5"}}
	combined, _ := run(t, AggregateCombiner, memory.MinimumShare, in)
	for _, in := range [][]pair{in, combined} {
		if got, _ := run(t, AggregateReducer, memory.MinimumShare, in); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", in, got, want)
		}
	}
}

func TestDistinctValuesNeedNotFitInMemory(t *testing.T) {
	var in []pair
	random := rand.New(rand.NewPCG(1, 2))
	for _, key := range []string{"UniqValueCount:u", "ValueHistogram:h"} {
		for range 100_000 {
			in = append(in, pair{key, fmt.Sprintf("%0300d", random.IntN(80_000))})
		}
		in = append(in, pair{key + "2", "alone"})
	}
	for _, class := range []Class{AggregateReducer, AggregateCombiner} {
		want, _ := run(t, class, 1<<30, in)
		if got, spilled := run(t, class, memory.MinimumShare, in); !spilled || !slices.Equal(got, want) {
			t.Errorf("spilled: %v; %d records, want another %d", spilled, len(got), len(want))
		}
	}
}

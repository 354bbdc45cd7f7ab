package shuffle

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFinishedPartitionsAreFreedAndNeverReadAsEmpty(t *testing.T) {
	records := randomRecords(rand.New(rand.NewPCG(4, 4)), 100_000)
	for _, spills := range []bool{false, true} {
		f := newFixture(t, 256<<20, 256<<20)
		spec := &Spec{Partitions: 5, Buckets: 3, Lanes: 3}
		output := f.write(spec, records)
		read := func(partition int) (got []record, err error) {
			r := NewReader(f.ctx, f.disk, spec, partition, []*Output{output})
			defer r.Close()
			for r.Next() {
				got = append(got, record{string(r.Key()), string(r.Value())})
			}
			return got, r.Err()
		}
		var all []record
		before, _ := f.budget.Used()
		for partition := range spec.Partitions {
			got, err := read(partition)
			f.check(err)
			all = append(all, got...)
			output.Finish(partition)
			output.Finish(partition) // which must not count for its neighbour
			if partition != 1 {
				continue
			}
			if now, _ := f.budget.Used(); now >= before {
				t.Errorf("%d bytes are in use after two partitions, and %d were before", now, before)
			}
			if spills {
				f.evictAll()
			}
		}
		if !slices.Equal(all, inOrder(ByHash, records)) {
			t.Errorf("spills %v: wrong records", spills)
		}
		if _, err := read(1); !errors.Is(err, errFreed) || !errors.As(err, new(*LostError)) {
			t.Errorf("spills %v: a second reading gives %v", spills, err)
		}
		f.free(output)
	}
}

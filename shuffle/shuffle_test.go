package shuffle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/sortpartition"
)

type record struct{ key, value string }

// fixture is one task's view of a process with little memory.
type fixture struct {
	*testing.T
	ctx    context.Context
	budget *memory.Budget
	disk   *Disk
}

func newFixture(t *testing.T, limit, share int64) fixture {
	budget := memory.NewBudget(limit)
	t.Cleanup(budget.Trim)
	return fixture{t, memory.WithAccount(t.Context(), budget.Open(share)), budget, NewDisk(t.TempDir())}
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(spec *Spec, records []record) *Output {
	w := NewWriter(f.ctx, f.disk, spec)
	for some := range slices.Chunk(records, 300) {
		var keys, values Batch
		for _, r := range some {
			keys.Append([]byte(r.key))
			values.Append([]byte(r.value))
		}
		f.check(w.Write(&keys, &values))
	}
	output, err := w.Close()
	f.check(err)
	return output
}

func (f fixture) read(spec *Spec, outputs ...*Output) (all []record, err error) {
	for partition := range spec.Partitions {
		r := NewReader(f.ctx, f.disk, spec, partition, outputs)
		for r.Next() {
			all = append(all, record{string(r.Key()), string(r.Value())})
		}
		r.Close()
		if r.Err() != nil {
			return nil, r.Err()
		}
	}
	return all, nil
}

func (f fixture) evictAll() {
	account := memory.From(f.ctx)
	account.Reserve(f.budget.Limit())
	account.Release(f.budget.Limit())
}

func (f fixture) free(outputs ...*Output) {
	f.Helper()
	for _, o := range outputs {
		o.Free()
	}
	if used, _ := f.budget.Used(); used != 0 {
		f.Errorf("%d bytes are still in use", used)
	}
	for range spillFiles {
		if file := <-f.disk.idle; file.file != nil {
			f.Error("a spill file is still open")
		}
	}
}

func randomRecords(random *rand.Rand, n int) []record {
	distinct := 1 + random.IntN(1<<random.IntN(16))
	records := make([]record, n)
	for i := range records {
		k := random.IntN(distinct)
		records[i] = record{strings.Repeat("k", k%7*k%23) + fmt.Sprint(k), fmt.Sprint(i)}
		switch random.IntN(4000) {
		case 0:
			records[i].key += strings.Repeat("long", random.IntN(60_000))
		case 1:
			records[i].value += strings.Repeat("long", random.IntN(60_000))
		case 2:
			records[i] = record{}
		}
	}
	return records
}

func randomSpec(random *rand.Rand, records []record) *Spec {
	spec := &Spec{Partitions: 1 + random.IntN(4), Buckets: 1 + random.IntN(3)*random.IntN(20)}
	switch random.IntN(4) {
	case 0:
		return Sequence
	case 1:
		return &Spec{Partitions: 1, Buckets: 1, Order: ByKey}
	case 2:
		sample := Sample{Seen: 1}
		for _, r := range records[:len(records)/20] {
			sample.Keys = append(sample.Keys, []byte(r.key))
		}
		spec.Order, spec.Ranges = ByKey, sortpartition.NewRanges(Bounds([]Sample{sample}, spec.totalBuckets()))
	}
	return spec
}

func inOrder(order Order, records []record) []record {
	records = slices.Clone(records)
	slices.SortStableFunc(records, func(a, b record) int {
		if order == ByHash && a.key != b.key {
			return cmp.Compare(sortpartition.Hash([]byte(a.key)), sortpartition.Hash([]byte(b.key)))
		} else if order == ByKey {
			return cmp.Compare(a.key, b.key)
		}
		return 0
	})
	return records
}

func TestRecordsComeInOrderWhateverTheMemory(t *testing.T) {
	var spilled int64
	for seed := range uint64(80) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			share := int64(128 << 10 << random.IntN(8))
			f := newFixture(t, share<<random.IntN(3), share)
			records := randomRecords(random, random.IntN(1<<(8+random.IntN(9))))
			spec := randomSpec(random, records)
			var outputs []*Output
			for some := range slices.Chunk(records, 1+len(records)/(1+random.IntN(9))) {
				output := f.write(spec, some)
				f.checkSizes(spec, output)
				if random.IntN(4) == 0 {
					var file bytes.Buffer
					manifest, err := output.Export(&file)
					f.check(err)
					output.Free()
					output = Import(bytes.NewReader(file.Bytes()), manifest)
				}
				outputs = append(outputs, output)
			}
			got, err := f.read(spec, outputs...)
			f.check(err)
			if !slices.Equal(got, inOrder(spec.Order, records)) {
				t.Errorf("wrong records with %+v", spec)
			}
			spilled += f.disk.Spilled()
			f.free(outputs...)
		})
	}
	if spilled == 0 {
		t.Error("nothing spilled")
	}
}

// checkSizes counts two bytes for a record's lengths, which take more only if it is long.
func (f *fixture) checkSizes(spec *Spec, output *Output) {
	for partition, size := range output.Sizes()[:spec.Partitions] {
		r, least := NewReader(f.ctx, f.disk, spec, partition, []*Output{output}), int64(0)
		for r.Next() {
			least += int64(2 + len(r.Key()) + len(r.Value()))
		}
		if r.Close(); size < least || size > least+least/32 {
			f.Errorf("partition %d has the size %d, and records of %d bytes", partition, size, least)
		}
	}
}

func TestARunMaySpillWhileItIsRead(t *testing.T) {
	records := randomRecords(rand.New(rand.NewPCG(1, 1)), 60_000)
	for _, at := range []int{1, 9_000, 31_000, 59_999} {
		f := newFixture(t, 64<<20, 64<<20)
		output := f.write(Sequence, records)
		r := NewReader(f.ctx, f.disk, Sequence, 0, []*Output{output})
		var got []record
		for r.Next() {
			if got = append(got, record{string(r.Key()), string(r.Value())}); len(got) == at {
				f.evictAll()
			}
		}
		r.Close()
		if !slices.Equal(got, records) || f.disk.Spilled() == 0 {
			t.Errorf("spill after %d: %d records, %d bytes spilled, error %v", at, len(got), f.disk.Spilled(), r.Err())
		}
		f.free(output)
	}
}

func TestSkip(t *testing.T) {
	f := newFixture(t, 1<<20, 256<<10)
	records := randomRecords(rand.New(rand.NewPCG(2, 2)), 30_000)
	outputs := []*Output{f.write(Sequence, records[:100]), f.write(Sequence, nil), f.write(Sequence, records[100:])}
	for _, n := range []int{0, 99, 100, 101, 20_000, 29_999, 30_000} {
		r := NewReader(f.ctx, f.disk, Sequence, 0, outputs)
		r.Skip(int64(n))
		if r.Next() != (n < len(records)) || n < len(records) && string(r.Value()) != records[n].value {
			t.Errorf("after %d records comes %.20q", n, r.Value())
		}
		r.Close()
	}
	f.free(outputs...)
}

func TestDamageAnywhereIsReportedAsALostOutput(t *testing.T) {
	f := newFixture(t, 64<<20, 16<<20)
	spec := &Spec{Partitions: 2, Buckets: 2}
	sound := f.write(spec, randomRecords(rand.New(rand.NewPCG(3, 3)), 60))
	var file bytes.Buffer
	manifest, err := sound.Export(&file)
	f.check(err)
	for at := range file.Len() {
		flipped := bytes.Clone(file.Bytes())
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, file.Bytes()[:at]} {
			_, err := f.read(spec, sound, Import(bytes.NewReader(damaged), manifest))
			if lost, ok := errors.AsType[*LostError](err); !ok || lost.Output != 1 {
				t.Fatalf("damage at byte %d gave %v", at, err)
			}
		}
	}
	f.free(sound)
}

func TestASpillThatFailsIsReported(t *testing.T) {
	f := newFixture(t, 256<<10, 256<<10)
	f.check(os.Remove(f.disk.dir))
	w := NewWriter(f.ctx, f.disk, Sequence)
	var keys Batch
	keys.Append(make([]byte, 100_000))
	var err error
	for i := 0; i < 20 && err == nil; i++ {
		err = w.Write(&keys, nil)
	}
	if !errors.Is(err, syscall.ENOENT) || !strings.Contains(err.Error(), f.disk.dir) {
		t.Errorf("got %v", err)
	}
	w.Abort()
	f.free()
}

func TestADroppableOutputSpillsOnlyWhileHeld(t *testing.T) {
	for _, held := range []bool{false, true} {
		f := newFixture(t, 1<<20, 1<<20)
		w := NewWriter(f.ctx, f.disk, Sequence)
		w.PreferDropping()
		f.check(w.add([]byte("key"), nil))
		output, err := w.Close()
		f.check(err)
		if held {
			output.Hold()
		}
		f.evictAll()
		if _, ok := output.Hold(); ok != held || f.disk.Spilled() > 0 != held {
			t.Errorf("held %v: available %v, %d bytes spilled", held, ok, f.disk.Spilled())
		}
		f.free(output)
	}
}

// polynomial folds the numbers of the records in a way that shows their order.
type polynomial struct{ base int }

const multiplier = 31

func (p *polynomial) Fold(first int, states States) {
	for i := range states.Len() {
		state, fresh := states.At(i)
		if fresh {
			*state += 1 << 32
		}
		*state = uint64(uint32(*state>>32)*multiplier)<<32 | uint64(uint32(*state)*multiplier+uint32(p.base+first+i))
	}
}

func (*polynomial) Append(dst []byte, state uint64) []byte {
	return binary.LittleEndian.AppendUint64(dst, state)
}
func (*polynomial) HeapSize() int64 { return 0 }
func (*polynomial) Reset()          {}

func TestCombiningKeepsEveryValueInOrder(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 4))
		share := int64(256 << 10 << random.IntN(7))
		f := newFixture(t, share, share)
		records := randomRecords(random, 30_000)
		spec := &Spec{Partitions: 1, Buckets: 1 + random.IntN(9)}
		w, combiner, want := NewWriter(f.ctx, f.disk, spec), new(polynomial), map[string]uint32{}
		for some := range slices.Chunk(records, 1+random.IntN(900)) {
			var keys Batch
			for i, r := range some {
				keys.Append([]byte(r.key))
				want[r.key] = want[r.key]*multiplier + uint32(combiner.base+i)
			}
			keys.Data = slices.Clip(keys.Data)
			f.check(w.Combine(&keys, combiner))
			combiner.base += len(some)
		}
		output, err := w.Close()
		f.check(err)
		if len(want) < 100 && output.Records() > 3000 {
			t.Errorf("seed %d: %d keys left %d records", seed, len(want), output.Records())
		}
		r := NewReader(f.ctx, f.disk, spec, 0, []*Output{output})
		for groups := r.Groups(); groups.NextKey(); delete(want, string(groups.Key())) {
			var got uint32
			for groups.NextValue() {
				got = got*binary.LittleEndian.Uint32(groups.Value()[4:]) + binary.LittleEndian.Uint32(groups.Value())
			}
			if sum, ok := want[string(groups.Key())]; !ok || got != sum {
				t.Fatalf("seed %d: key %.20q has %d, want %d", seed, groups.Key(), got, sum)
			}
		}
		r.Close()
		if len(want) > 0 {
			t.Fatalf("seed %d: %d keys are missing: %v", seed, len(want), r.Err())
		}
		f.free(output)
	}
}

func TestJoinSpillsAHotKeyOnEitherSide(t *testing.T) {
	const hot = 150_000
	f := newFixture(t, 1<<20, 512<<10)
	side := func(tag byte, counts map[string]int) *Output {
		var records []record
		for key, n := range counts {
			for i := range n {
				records = append(records, record{key, fmt.Sprintf("%c%d", tag, i)})
			}
		}
		return f.write(&Spec{Partitions: 1, Buckets: 1}, records)
	}
	outputs := []*Output{
		side(RightSide, map[string]int{"hot right": hot, "hot left": 2, "right only": 3}),
		side(LeftSide, map[string]int{"hot right": 2, "hot left": hot, "left only": 4}),
	}
	for _, kind := range []JoinKind{{}, {KeepLeft: true}, {KeepLeft: true, KeepRight: true}} {
		got := map[string]int{}
		r := NewReader(f.ctx, f.disk, &Spec{Partitions: 1, Buckets: 1}, 0, outputs)
		count := func(key, left, right []byte) bool {
			n := got[string(key)]
			got[string(key)]++
			if string(key) == "hot right" && string(left)+" "+string(right) != fmt.Sprint(n/hot, n%hot) ||
				(left == nil) != (string(key) == "right only") || (right == nil) != (string(key) == "left only") {
				t.Fatalf("pair %d of %s is %q, %q", n, key, left, right)
			}
			return true
		}
		c := r.CoGroups()
		for c.NextKey() {
			c.Pairs(kind, count)
		}
		f.check(c.Err())
		c.Close()
		r.Close()
		if got["hot right"] != 2*hot || got["hot left"] != 2*hot || got["left only"] == 4 != kind.KeepLeft || got["right only"] == 3 != kind.KeepRight {
			t.Errorf("%+v gave %v", kind, got)
		}
	}
	f.free(outputs...)
}

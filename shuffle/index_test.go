package shuffle

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory"
)

func numberedKeys(first, end int, key func(i int) string) *Batch {
	keys := new(Batch)
	for i := first; i < end; i++ {
		keys.Append([]byte(key(i)))
	}
	return keys
}

func TestTasksFillOneIndexTogether(t *testing.T) {
	const distinct, records, tasks = 3000, 5000, 4
	budget, spec := memory.NewBudget(256<<20), &Spec{Partitions: 1, Buckets: 37}
	newTask := func() context.Context { return memory.WithAccount(t.Context(), budget.Open(32<<20)) }
	key := func(i int) string { return fmt.Sprint(i, strings.Repeat("k", i%7*i%200)) }
	value := func(i int) string { return fmt.Sprint(i) }
	disk := NewDisk(t.TempDir())
	w := NewWriter(newTask(), disk, spec)
	err := w.Write(numberedKeys(0, records, func(i int) string { return key(i % distinct) }), numberedKeys(0, records, value))
	output, closeErr := w.Close()
	if err != nil || closeErr != nil {
		t.Fatal(err, closeErr)
	}
	defer output.Free()

	var shared SharedIndex
	var running sync.WaitGroup
	for range tasks {
		running.Go(func() {
			r := NewReader(newTask(), disk, spec, 0, []*Output{output})
			defer r.Close()
			probe, err := shared.Open(r, nil, tasks)
			if probe == nil || probe.Repeated() == nil {
				t.Error("no probe, or no repeated key:", err)
				return
			}
			defer probe.Close()
			for i, match := range probe.Find(numberedKeys(0, 2*distinct, key)) {
				var got, want []string
				for at, end := probe.Range(match); at < end; {
					var start uint32
					start, at = probe.Value(at)
					got = append(got, string(probe.Values()[start:at]))
				}
				for record := i; i < distinct && record < records; record += distinct {
					want = append(want, value(record))
				}
				if !slices.Equal(got, want) {
					t.Errorf("key %d has %q, want %q", i, got, want)
					return
				}
			}
		})
	}
	running.Wait()
}

func decimalNumbers(dst []int64, keys *Batch) {
	for i := range dst {
		dst[i], _ = strconv.ParseInt(string(keys.At(i)), 10, 64)
	}
}

func TestNumbersFindWhatKeysDo(t *testing.T) {
	spell := func(numbers []int64) *Batch {
		return numberedKeys(0, len(numbers), func(i int) string { return fmt.Sprint(numbers[i]) })
	}
	random, spec := rand.New(rand.NewPCG(1, 2)), &Spec{Partitions: 1, Buckets: 5}
	task, disk := memory.WithAccount(t.Context(), memory.NewBudget(256<<20).Open(32<<20)), NewDisk(t.TempDir())
	for round := range 35 {
		spread := []int64{1, 3, 20, 70, 1000, 1 << 40, 1<<46 + 1}[round%7]
		numbers, has := make([]int64, []int{3000, 3000, 1, 150_000, 150_000}[round/7]), map[int64]bool{}
		for i, n := range random.Perm(len(numbers)) {
			numbers[i] = int64(n-1000) * spread
		}
		right := numbers[:len(numbers)*2/3]
		repeated := round/7%3 == 1
		if repeated {
			right[0] = right[1]
		}
		value := func(number int64) string { return fmt.Sprint(number % (1 + 70_000*int64(round%2*99))) }
		values := numberedKeys(0, len(right), func(i int) string { return value(right[i]) })
		w := NewWriter(task, disk, spec)
		err := w.Write(spell(right), values)
		output, closeErr := w.Close()
		r := NewReader(task, disk, spec, 0, []*Output{output})
		probe, openErr := (&SharedIndex{Numbering: decimalNumbers}).Open(r, nil, 1)
		if err := errors.Join(err, closeErr, openErr); err != nil {
			t.Fatal(err)
		}
		if repeats := probe.Repeated() != nil; repeats != repeated {
			t.Fatalf("round %d: a key is repeated: %v", round, repeats)
		}
		for _, number := range right {
			has[number] = true
		}
		numbers = append(numbers, math.MinInt64, math.MaxInt64)
		candidates := probe.Candidates(numbers)
		if len(candidates) < len(right) || len(right) > 0 && int(candidates[len(right)-1]) != len(right)-1 {
			t.Fatalf("spread %d: a key is not among the candidates", spread)
		}
		matches, unsure := probe.FindNumbers(numbers)
		for _, row := range unsure {
			matches[row] = probe.Find(spell(numbers[row : row+1]))[0]
		}
		for i, m := range matches {
			if at, end := probe.Range(m); at < end != has[numbers[i]] {
				t.Fatalf("spread %d: %d is found: %v", spread, numbers[i], at < end)
			} else if start, end := probe.Value(at); m != probe.None() && string(probe.Values()[start:end]) != value(numbers[i]) {
				t.Fatalf("spread %d: %d has %s", spread, numbers[i], probe.Values()[start:end])
			}
		}
		probe.Close()
		r.Close()
		output.Free()
	}
}

// With no room for its records, an index can still be an array, if the values are few.
func TestAnArrayFitsWhereRecordsDoNot(t *testing.T) {
	const records = 400_000
	spec, disk := &Spec{Partitions: 1, Buckets: 8}, NewDisk(t.TempDir())
	task := memory.WithAccount(t.Context(), memory.NewBudget(16<<20).Open(16<<20))
	for kinds, fits := range map[int]bool{10: true, records: false} {
		w := NewWriter(task, disk, spec)
		err := w.Write(numberedKeys(0, records, strconv.Itoa), numberedKeys(0, records, func(i int) string { return fmt.Sprint("kind ", i%kinds) }))
		output, closeErr := w.Close()
		r := NewReader(task, disk, spec, 0, []*Output{output})
		probe, openErr := (&SharedIndex{Numbering: decimalNumbers}).Open(r, nil, 1)
		if err := errors.Join(err, closeErr, openErr); err != nil || fits != (probe != nil) {
			t.Fatalf("with %d values, there is an index: %v, %v", kinds, probe != nil, err)
		}
		if fits {
			matches, _ := probe.FindNumbers([]int64{123_457})
			at, _ := probe.Range(matches[0])
			if start, end := probe.Value(at); string(probe.Values()[start:end]) != "kind 7" {
				t.Errorf("got %q", probe.Values()[start:end])
			}
		}
		probe.Close()
		r.Close()
		output.Free()
	}
}

func TestACensusTellsWhetherKeysRepeat(t *testing.T) {
	for period, want := range map[int]bool{10_000: true, 200_000: true, 10_000_000: false} {
		var c census
		pays := false
		for first := 0; first < 400_000 && !pays; first += step {
			pays = c.count(numberedKeys(first, first+step, func(i int) string { return fmt.Sprint(i % period) }), trialKeys, math.MaxInt)
		}
		if pays != want {
			t.Errorf("with %d keys in turn, a large table pays: %v", period, pays)
		}
	}
}

func TestACensusWaitsForRepeatsThatAShortTaskMayNeverSee(t *testing.T) {
	const keys = 1_000_000
	recordsUntilItPays := func(likelyRecords int) (records int) {
		var c census
		random := rand.New(rand.NewPCG(3, 3))
		for records < keys && !c.count(numberedKeys(0, step, func(int) string { return fmt.Sprint(random.IntN(keys)) }), trialKeys, likelyRecords) {
			records += step
		}
		return records
	}
	if long, short := recordsUntilItPays(10*keys), recordsUntilItPays(keys/5); long > keys/5 || short < keys/4 || short >= keys {
		t.Errorf("a large table pays after %d records of a long task, and %d of a short one", long, short)
	}
}

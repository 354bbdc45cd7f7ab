package shuffle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/sortpartition"
)

// risingRecords have keys that rise and repeat, and start with the letter of their group.
func risingRecords(group string, n int) []record {
	records := make([]record, n)
	for i := range records {
		records[i] = record{fmt.Sprintf("%s%07d", group, i/3), fmt.Sprint(i)}
	}
	return records
}

func firstLetter(key []byte) []byte { return key[:1] }

func TestABucketThatIsInOrderIsNotCopied(t *testing.T) {
	records := risingRecords("a", 200_000)
	records[70_000].value = strings.Repeat("long", 100_000)
	for _, spec := range []*Spec{
		{Partitions: 2, Buckets: 3, Group: firstLetter},
		{Partitions: 1, Buckets: 1, Order: ByKey, Ranges: sortpartition.NewRanges(nil)},
	} {
		f := newFixture(t, 2<<20, 2<<20)
		outputs := []*Output{f.write(spec, records[:50_000]), f.write(spec, records[50_000:])}
		f.evictAll()
		before := f.disk.Spilled()
		got, err := f.read(spec, outputs...)
		f.check(err)
		if !slices.Equal(got, records) || f.disk.Spilled() != before {
			t.Errorf("%+v: %d records, and reading spilled %d bytes", spec, len(got), f.disk.Spilled()-before)
		}
		f.free(outputs...)
	}
}

func TestABucketThatIsNearlyInOrderIsSorted(t *testing.T) {
	spec := &Spec{Partitions: 1, Buckets: 1, Group: firstLetter}
	check := func(written, want []record) {
		t.Helper()
		f := newFixture(t, 1<<20, 512) // pieces of a few records
		output := f.write(spec, written)
		got, err := f.read(spec, output)
		if f.check(err); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		f.free(output)
	}

	rising := risingRecords("a", 60)
	for at := 3; at < len(rising); at += 3 {
		check(slices.Concat(rising[:at-3], rising[at:at+3], rising[at-3:at], rising[at+3:]), rising)
	}

	// These rise by their bytes, but their groups' hashes need not.
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		letter := 'a' + random.IntN(25)
		first, second := risingRecords(string(rune(letter)), 1+random.IntN(40)), risingRecords(string(rune(letter+1)), 1+random.IntN(40))
		want := slices.Concat(first, second)
		if spec.rank([]byte(first[0].key)) > spec.rank([]byte(second[0].key)) {
			want = slices.Concat(second, first)
		}
		check(slices.Concat(first, second), want)
	}
}

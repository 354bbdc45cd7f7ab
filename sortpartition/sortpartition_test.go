package sortpartition

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"
)

// randomKeys favours what trips radix sorts: shared starts, NULs, keys that are
// prefixes of others, and duplicates.
func randomKeys(random *rand.Rand, n int) [][]byte {
	alphabet := []string{"\x00", "\x00\x01\xff", "ab", "abcdefghijklmnopqrstuvwxyz\x00\xff"}[random.IntN(4)]
	starts := []string{"", "", "http://example.com/", strings.Repeat("x", 300), strings.Repeat("\xff", 9)}
	starts = starts[random.IntN(len(starts)):]
	starts = starts[:1+random.IntN(len(starts))]
	longest := 1 + random.IntN(24)
	keys := make([][]byte, n)
	for i := range keys {
		key := []byte(starts[random.IntN(len(starts))])
		for range random.IntN(longest) {
			key = append(key, alphabet[random.IntN(len(alphabet))])
		}
		keys[i] = slices.Clip(key)
	}
	if random.IntN(5) == 0 {
		slices.SortFunc(keys, bytes.Compare)
	}
	return keys
}

func batchOf(keys [][]byte) *Batch {
	b := new(Batch)
	for _, key := range keys {
		b.Append(key)
	}
	return b
}

func TestSorterIsStableAndOrdersLikeCompare(t *testing.T) {
	var sorter Sorter
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		keys := randomKeys(random, random.IntN(1<<random.IntN(14)))
		rankBits := []int{0, 3, 64}[seed%3]
		var data []byte
		entries := make([]Entry, len(keys))
		for i, key := range keys {
			entries[i] = Entry{Hash(key) >> (64 - rankBits), uint32(len(data)), uint32(len(key))}
			data = append(append(data, key...), byte(i))
		}
		want := slices.Clone(entries)
		slices.SortStableFunc(want, func(a, b Entry) int {
			return cmp.Or(cmp.Compare(a.Rank, b.Rank), bytes.Compare(data[a.Start:][:a.Len], data[b.Start:][:b.Len]))
		})
		switch {
		case rankBits == 0:
			sorter.SortByKey(data, entries, make([]Entry, len(entries)))
		case sorter.SortByRank(data, entries, make([]Entry, len(entries))):
			for i := 1; i < len(entries); i++ {
				if a, b := entries[i-1], entries[i]; (a.Rank == b.Rank) != bytes.Equal(data[a.Start:][:a.Len], data[b.Start:][:b.Len]) {
					t.Fatalf("seed %d: the ranks are not exact at %d", seed, i)
				}
			}
		case rankBits == 64:
			t.Fatalf("seed %d: whole hashes are taken not to be exact", seed)
		}
		if !slices.EqualFunc(entries, want, func(a, b Entry) bool { return a.Start == b.Start }) {
			t.Fatalf("seed %d: wrong order", seed)
		}
	}
}

func TestRangesCountTheBoundsNotAboveAKey(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		keys := randomKeys(random, 500+random.IntN(4))
		bounds := Bounds(slices.Clone(keys[:random.IntN(300)]), 1+random.IntN(100))
		keys = append(keys, randomKeys(random, 50)...)
		if seed%3 == 0 { // most are of one range
			slices.SortFunc(keys, bytes.Compare)
			near := keys[random.IntN(len(keys)):]
			keys = slices.Concat(keys[:200], slices.Repeat(near[:1], 1500), keys[200:])
		}
		found := make([]uint32, len(keys))
		NewRanges(bounds).Find(batchOf(keys), found)
		for i, key := range keys {
			want := sort.Search(len(bounds), func(b int) bool { return bytes.Compare(bounds[b], key) > 0 })
			if int(found[i]) != want {
				t.Fatalf("seed %d: %q is in range %d, want %d", seed, key, found[i], want)
			}
		}
	}
}

func TestTournamentMergesStably(t *testing.T) {
	type item struct {
		key    string
		stream int
	}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 2))
		streams := make([][][]byte, 1+random.IntN(9))
		var got, want []item
		next := func(stream int) Head {
			if len(streams[stream]) == 0 {
				return End
			}
			return Head{Rank: Prefix(streams[stream][0]), Key: streams[stream][0]}
		}
		heads := make([]Head, len(streams))
		for i := range streams {
			streams[i] = randomKeys(random, random.IntN(30))
			slices.SortFunc(streams[i], bytes.Compare)
			for _, key := range streams[i] {
				want = append(want, item{string(key), i})
			}
			heads[i] = next(i)
		}
		slices.SortStableFunc(want, func(a, b item) int { return cmp.Compare(a.key, b.key) })
		tournament := NewTournament(heads)
		for stream, ok := tournament.Winner(); ok; stream, ok = tournament.Winner() {
			got = append(got, item{string(streams[stream][0]), stream})
			streams[stream] = streams[stream][1:]
			tournament.Advance(next(stream))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestHashSeesOnlyTheKey(t *testing.T) {
	buffer := []byte(strings.Repeat("0123456789", 5))
	seen := map[uint64]bool{}
	for n := range 33 {
		if Hash(buffer[:n]) != Hash(buffer[:n:n]) {
			t.Errorf("the hash of %d bytes depends on what follows them", n)
		}
		seen[Hash(make([]byte, n))] = true
	}
	if len(seen) != 33 {
		t.Errorf("33 runs of NULs have %d hashes", len(seen))
	}
}

func TestHashSpreadsCounters(t *testing.T) {
	const keys, cells = 1 << 16, 64
	var high, low [cells]int
	for i := range keys {
		hash := Hash([]byte{0x80, 0, 0, 0, 0, 0, byte(i >> 8), byte(i)})
		high[HashRange(hash, cells)]++
		low[hash%cells]++
	}
	for _, counts := range [][]int{high[:], low[:]} {
		if slices.Min(counts) < keys/cells*85/100 || slices.Max(counts) > keys/cells*115/100 {
			t.Errorf("uneven: %v", counts)
		}
	}
}

package shuffle

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory"
)

// Keys of zeros, which differ only in length, are the hardest to tell apart.
func TestTheTableAgreesWithAMapAndItsPassesWithTheirTwins(t *testing.T) {
	random, account := rand.New(rand.NewPCG(1, 2)), memory.NewBudget(64<<20).Open(64<<20)
	defer account.Close()
	table, want := newTable(account, 16<<20, 3), map[string]uint64{}
	table.most = mostKeys
	for range 400 {
		keys := numberedKeys(0, 1+random.IntN(step), func(int) string {
			return strings.Repeat(string(rune(random.IntN(1<<random.IntN(15)))), random.IntN(3)) + strings.Repeat("\x00", random.IntN(20))
		})
		if !table.makeRoom(table.hash(keys)) {
			t.Fatal("the table is full")
		}
		checkTwins(t, table, keys)
		states := table.lookUp(keys)
		for i := range states.Len() {
			state, fresh := states.At(i)
			if key := string(keys.At(i)); *state != want[key] || fresh != (want[key] == 0) {
				t.Fatalf("%q has come %d times, and is fresh: %v; want %d", key, *state, fresh, want[key])
			}
			*state++
			want[string(keys.At(i))]++
		}
	}
	err := table.drain(func(keys *Batch, states States) error {
		for i := range keys.Len() {
			if state, _ := states.At(i); *state == want[string(keys.At(i))] {
				delete(want, string(keys.At(i)))
			}
		}
		return nil
	})
	if err != nil || len(want) > 0 {
		t.Errorf("%d keys were lost or miscounted: %v", len(want), err)
	}
}

func checkTwins(t *testing.T, got *table, keys *Batch) {
	twin, n := *got, keys.Len()
	twin.short = make([]uint8, step)
	twin.hashEach(0, keys.Data, keys.Bounds)
	for _, i := range got.long {
		twin.probes[i] = got.probes[i]
	}
	got.guess(n)
	got.confirm(n)
	twin.guessEach(n)
	twin.confirmEach(n)
	if twin.probes != got.probes || twin.found != got.found || !slices.Equal(twin.short, got.short) {
		t.Fatalf("the twins disagree on %q", keys.Data)
	}
}

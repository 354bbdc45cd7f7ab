package shuffle

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory"
)

func TestBeforeLeavesOutOnlyKeysThatTheOtherLacks(t *testing.T) {
	const rights, keys = 30_000, 20_000
	random, spec := rand.New(rand.NewPCG(1, 2)), &Spec{Partitions: 1, Buckets: 7}
	task, disk := memory.WithAccount(t.Context(), memory.NewBudget(16<<20).Open(16<<20)), NewDisk(t.TempDir())
	for _, c := range []struct {
		lefts      int
		all, sifts bool
	}{{0, false, true}, {500, false, true}, {500, true, false}, {rights, false, false}} {
		want, got := map[string][]string{}, map[string][]string{}
		write := func(side string, n int) func(*Writer) error {
			names, values := numberedKeys(0, n, func(int) string { return strconv.Itoa(random.IntN(keys)) }), numberedKeys(0, n, func(i int) string { return fmt.Sprint(side, i) })
			for i := range n {
				want[string(names.At(i))] = append(want[string(names.At(i))], string(values.At(i)))
			}
			return func(w *Writer) error { return w.Write(names, values) }
		}
		none := NewReader(task, disk, spec, 0, nil)
		right, rightErr := none.Alike(write("right", rights))
		left, leftErr := none.Alike(write("left", c.lefts))
		both, err := right.Before(left, c.all)
		if err := errors.Join(rightErr, leftErr, err); err != nil {
			t.Fatal(err)
		}
		for both.Next() {
			got[string(both.Key())] = append(got[string(both.Key())], string(both.Value()))
		}
		for key, values := range want {
			mayLack := c.sifts && got[key] == nil && values[len(values)-1][0] == 'r'
			if !mayLack && !slices.Equal(got[key], values) {
				t.Fatalf("%+v: the key %s has %q, not %q", c, key, got[key], values)
			}
		}
		if c.sifts && len(got) > 3*c.lefts {
			t.Errorf("%+v: %d keys are left", c, len(got))
		}
		for _, r := range []*Reader{both, left, right, none} {
			r.Close()
		}
	}
}

package meter

import (
	"fmt"
	"math"
	"testing"
)

func TestHeavyKeysAreFoundInASmallSample(t *testing.T) {
	const batches, size = 5000, 1000
	task, spelled := NewTask(true), 0
	for batch := range batches {
		task.SeeKeys(size, func(dst []byte, i int) []byte {
			switch spelled++; {
			case i%4 == 0: // a pattern that even steps would fall in with
				return append(dst, "regular"...)
			case batch >= batches*4/5:
				return append(dst, "late"...)
			}
			return fmt.Append(dst, batch*size+i)
		})
	}
	keys := task.Usage().Keys
	for i, want := range []Key{{"regular", batches * size / 4}, {"late", batches * size * 3 / 20}} {
		if got := keys[i]; got.Key != want.Key || math.Abs(float64(got.Records)/float64(want.Records)-1) > 0.1 {
			t.Errorf("got %v, want about %v", got, want)
		}
	}
	if spelled > batches*size/100 || len(keys) > 2 {
		t.Errorf("%d keys were spelled, and these named: %v", spelled, keys)
	}
}

func TestKeysCostNothingUnlessCounted(t *testing.T) {
	for _, task := range []*Task{nil, NewTask(false)} {
		key := []byte("key")
		if allocations := testing.AllocsPerRun(10, func() {
			task.SeeKeys(10, func(dst []byte, _ int) []byte {
				t.Error("a key was spelled")
				return append(dst, key...)
			})
		}); allocations > 0 {
			t.Errorf("%v allocations", allocations)
		}
	}
}

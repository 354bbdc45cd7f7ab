package rdd_test

import (
	"math/rand/v2"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestStatesOfEverySizeFoldInOrder(t *testing.T) {
	t.Run("part of a word", foldsInOrder[[1]int32])
	t.Run("a word and a half", foldsInOrder[[3]int32])
	t.Run("the most that the table holds", foldsInOrder[[16]int32])
	t.Run("more", foldsInOrder[[17]int32])
}

func foldsInOrder[S [1]int32 | [3]int32 | [16]int32 | [17]int32](t *testing.T) {
	// The first element is the last value's, and the others are sums.
	merge := func(a, b S) S {
		for i := 1; i < len(a); i++ {
			b[i] += a[i]
		}
		return b
	}
	random := rand.New(rand.NewPCG(3, 4))
	pairs, want := make([]rdd.Pair[int, S], 60_000), map[int]S{}
	for i := range pairs {
		p := &pairs[i]
		p.Key = random.IntN(1 + random.IntN(30_000))
		for j := range len(p.Value) {
			p.Value[j] = random.Int32()
		}
		want[p.Key] = merge(want[p.Key], p.Value)
	}
	sums := collected(t, rdd.ReduceByKey(rdd.Parallelize(sessionFor(t, rdd.Config{}), pairs), merge))
	wantEqual(t, "keys", len(sums), len(want))
	for _, sum := range sums {
		if sum.Value != want[sum.Key] {
			t.Fatalf("key %d has %v, want %v", sum.Key, sum.Value, want[sum.Key])
		}
	}
}

package rdd_test

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

type full = rdd.Pair[int, rdd.Sides[rdd.Optional[string], rdd.Optional[string]]]

func some(text string) rdd.Optional[string] { return rdd.Optional[string]{Value: text, OK: true} }

// product returns the rows of a full join for one key.
func product(key int, sides [2][]rdd.Optional[string]) (rows []full) {
	for side := range sides {
		if len(sides[side]) == 0 {
			sides[side] = make([]rdd.Optional[string], 1)
		}
	}
	for _, left := range sides[0] {
		for _, right := range sides[1] {
			rows = append(rows, full{key, rdd.Sides[rdd.Optional[string], rdd.Optional[string]]{Left: left, Right: right}})
		}
	}
	return rows
}

// Some keys go on for several batches, on either side, and some are on one side only.
func TestJoinsOfKeysOfEverySizeEqualNestedLoops(t *testing.T) {
	type texts = rdd.Pair[int, string]
	s, random := sessionFor(t, rdd.Config{}), rand.New(rand.NewPCG(1, 1))
	var lefts, rights []texts
	var want []full
	for key := range 3000 {
		sizes := [2]int{random.IntN(4), random.IntN(3)}
		if key%150 == 0 {
			sizes[key/150%2] = random.IntN(7000)
		}
		var sides [2][]rdd.Optional[string]
		for side, into := range []*[]texts{&lefts, &rights} {
			for i := range sizes[side] {
				text := fmt.Sprintf("%0*d", 1+key%97, 2*i+side)
				*into, sides[side] = append(*into, texts{key, text}), append(sides[side], some(text))
			}
		}
		if sizes != [2]int{} {
			want = append(want, product(key, sides)...)
		}
	}
	check := func(kind string, d *rdd.Dataset[full]) {
		got := collected(t, d)
		if slices.SortStableFunc(got, func(a, b full) int { return cmp.Compare(a.Key, b.Key) }); !slices.Equal(got, want) {
			t.Errorf("%s gives other rows than the loops: %d for %d", kind, len(got), len(want))
		}
	}
	left, right := rdd.Parallelize(s, lefts), rdd.Parallelize(s, rights)
	check("FullJoin", rdd.FullJoin(left, right))
	check("CoGroup", rdd.FlatMap(rdd.CoGroup(left, right), func(p rdd.Pair[int, rdd.Sides[iter.Seq[string], iter.Seq[string]]]) iter.Seq[full] {
		var sides [2][]rdd.Optional[string]
		for side, group := range []iter.Seq[string]{p.Value.Left, p.Value.Right} {
			for text := range group {
				sides[side] = append(sides[side], some(text))
			}
		}
		return slices.Values(product(p.Key, sides))
	}))
	want = slices.DeleteFunc(want, func(f full) bool { return !f.Value.Left.OK })
	check("LeftJoin", rdd.Map(rdd.LeftJoin(left, right), func(p rdd.Pair[int, rdd.Sides[string, rdd.Optional[string]]]) (f full) {
		f.Key, f.Value.Left, f.Value.Right = p.Key, some(p.Value.Left), p.Value.Right
		return f
	}))
	want = slices.DeleteFunc(want, func(f full) bool { return !f.Value.Right.OK })
	check("Join", rdd.Map(rdd.Join(left, right), func(p rdd.Pair[int, rdd.Sides[string, string]]) (f full) {
		f.Key, f.Value.Left, f.Value.Right = p.Key, some(p.Value.Left), some(p.Value.Right)
		return f
	}))
}

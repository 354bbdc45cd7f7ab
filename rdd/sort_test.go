package rdd_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestTextsSortStablyWhetherOrNotTheyAreTheirOwnKeys(t *testing.T) {
	s, random := sessionFor(t, rdd.Config{}), rand.New(rand.NewPCG(1, 1))
	texts := make([]string, 5000)
	for i := range texts {
		for range random.IntN(5) {
			texts[i] += string("abAB\x00"[random.IntN(5)])
		}
	}
	for _, key := range []func(string) string{strings.Clone, strings.ToLower, func(text string) string { return text + "a" }} {
		for sign, opts := range map[int][]rdd.Option{1: nil, -1: {rdd.Descending()}} {
			want := slices.SortedStableFunc(slices.Values(texts), func(a, b string) int { return sign * strings.Compare(key(a), key(b)) })
			wantEqual(t, "the order", collected(t, rdd.SortBy(rdd.Parallelize(s, texts), key, opts...)), want)
		}
	}
}

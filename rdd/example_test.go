package rdd_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/rdd"
)

func Example() {
	s, err := rdd.NewSession(rdd.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	lines := rdd.Parallelize(s, []string{"to be or", "not to be"})
	words := rdd.FlatMap(lines, strings.FieldsSeq)
	ones := rdd.MapToPair(words, func(word string) (string, int) { return word, 1 })
	counts := rdd.ReduceByKey(ones, func(a, b int) int { return a + b })
	fmt.Println(rdd.Collect(context.Background(), rdd.SortByKey(counts)))
	// Output: [{be 2} {not 1} {or 1} {to 2}] <nil>
}

func ExampleLeftJoin() {
	s, _ := rdd.NewSession(rdd.Config{})
	defer s.Close()

	names := rdd.Parallelize(s, []rdd.Pair[int, string]{{1, "Ada"}, {2, "Grace"}})
	orders := rdd.Parallelize(s, []rdd.Pair[int, float64]{{1, 9.5}, {1, 20}, {3, 7}})
	joined, _ := rdd.Collect(context.Background(), rdd.SortByKey(rdd.LeftJoin(names, orders)))
	for _, row := range joined {
		fmt.Println(row.Value.Left, row.Value.Right.Value, row.Value.Right.OK)
	}
	// Output:
	// Ada 9.5 true
	// Ada 20 true
	// Grace 0 false
}

func ExampleMapGroups() {
	s, _ := rdd.NewSession(rdd.Config{})
	defer s.Close()

	words := rdd.Parallelize(s, []string{"fig", "apple", "fennel", "avocado", "feta"})
	byInitial := rdd.KeyBy(words, func(word string) string { return word[:1] })
	longestFirst := rdd.MapGroups(byInitial,
		func(_ string, words iter.Seq[string]) []string { return slices.Collect(words) },
		rdd.OrderValuesBy(func(word string) int { return len(word) }), rdd.Descending())
	fmt.Println(rdd.Collect(context.Background(), rdd.SortByKey(longestFirst)))
	// Output: [{a [avocado apple]} {f [fennel feta fig]}] <nil>
}

func ExampleSortBy() {
	s, _ := rdd.NewSession(rdd.Config{})
	defer s.Close()

	type lengthThenText struct {
		length int
		text   string
	}
	words := rdd.Parallelize(s, []string{"pear", "fig", "kiwi"})
	sorted := rdd.SortBy(words, func(word string) lengthThenText { return lengthThenText{len(word), word} })
	fmt.Println(rdd.Collect(context.Background(), sorted))
	// Output: [fig kiwi pear] <nil>
}

func ExampleMapPartitions() {
	s, _ := rdd.NewSession(rdd.Config{})
	defer s.Close()

	lines := rdd.Parallelize(s, []string{"one", "", "two", ""})
	filled := rdd.MapPartitions(lines, func(t *rdd.Task, lines iter.Seq[string], yield func(string) bool) error {
		for line := range lines {
			if line == "" {
				t.Count("empty", 1)
			} else if !yield(line) {
				break
			}
		}
		return nil
	})
	fmt.Println(rdd.Collect(context.Background(), filled))
	fmt.Println(s.Counters())
	// Output:
	// [one two] <nil>
	// map[empty:2]
}

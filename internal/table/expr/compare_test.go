package expr_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestListsOfEveryLengthAreSearched(t *testing.T) {
	random, numbers := rand.New(rand.NewPCG(1, 2)), []string{strconv.Itoa(-math.MaxInt64), strconv.Itoa(math.MaxInt64)}
	for n := range 60 {
		numbers = append(numbers, strconv.Itoa(n-30))
	}
	tb := newTable(t, "UTC").add(t, "k", "int", append([]string{"null"}, numbers...)...)
	var members []string
	for range 100 {
		members = append(members, numbers[random.IntN(len(numbers))])
		want := []string{"NULL"}
		for _, number := range numbers {
			want = append(want, strconv.FormatBool(slices.Contains(members, number)))
		}
		require.Equal(t, want, tb.eval(t, "k in ("+strings.Join(members, ", ")+")"), members)
	}
}

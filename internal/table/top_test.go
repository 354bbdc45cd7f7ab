package table

import (
	"slices"
	"testing"
)

func TestATopByAnyColumnIsTheHeadOfItsSort(t *testing.T) {
	rows := stored(newSession(t, 2, 256<<20), randomRows(3, 20_000, 500), 2)
	for c, field := range rows.Schema {
		for _, first := range []Order{up(c), down(c), {Column: c, NullsFirst: true}} {
			for _, n := range []int64{3, 1500} {
				order := []Order{first, down(id)}
				if !slices.Equal(digest(t, TopN(rows, order, n), nil), digest(t, Limit(Sort(rows, order), n), nil)) {
					t.Errorf("the first %d by %s as in %v differ", n, field.Name, first)
				}
			}
		}
	}
}

package table

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/rdd"
)

// keyed returns rows of a key and the row's number.
func keyed(s *rdd.Session, rows, partitions int, key func(row int) int) Table {
	schema := column.Schema{{Type: column.Of(column.Int)}, {Type: column.Of(column.Int)}}
	return Table{schema, rdd.FromSource(s, generated{partitions, func(p int, yield func(*column.Batch) bool) {
		b := column.NewBatch(schema)
		for row, end := rows*p/partitions, rows*(p+1)/partitions; row < end; b.Reset() {
			for ; row < end && b.Len < 1000+p; row, b.Len = row+1, b.Len+1 {
				b.Columns[0].AppendInt(int64(key(row)))
				b.Columns[1].AppendInt(int64(row))
			}
			if !yield(b) {
				return
			}
		}
	}})}
}

func among(keys int) func(row int) int {
	return func(row int) int { return rand.New(rand.NewPCG(uint64(row), 1)).IntN(keys) }
}

func TestTotalsLeaveRowsInPlaceOnlyIfKeysAreFew(t *testing.T) {
	const rows = longestHead + 50_000
	s, sum := newSession(t, 2, 256<<20), call("sum", 1)
	for name, test := range map[string]struct {
		key func(row int) int
		few bool
	}{
		"a hundred":                {among(100), true},
		"many thousands":           {among(50_000), true},
		"long runs":                {func(row int) int { return row / 20 }, true},
		"short runs":               {func(row int) int { return row / 3 }, false},
		"one at first":             {func(row int) int { return max(row, 20_000) }, false},
		"unique":                   {func(row int) int { return row }, false},
		"one hot, the rest unique": {func(row int) int { return row * (row % 2) }, false},
	} {
		scanned, err := Window(keyed(s, rows, 2, test.key), []int{0}, nil, []WindowCall{{sum, 0}})
		if test.few {
			scanned = Sort(scanned, []Order{up(1)})
		}
		want := digest(t, scanned, err)
		for reread, partitions := range map[Rereading]int{RereadNothing: 23, RereadHead: 1, RereadAll: 5} {
			in, computed := counting(keyed(s, rows, partitions, test.key))
			totals, err := Totals(in, []int{0}, []Aggregate{sum}, reread)
			if !slices.Equal(digest(t, totals, err), want) {
				t.Errorf("%s, rereading %d: other rows, or another order", name, reread)
			}
			if most := map[Rereading]int64{RereadNothing: rows, RereadHead: rows + longestHead + 1000, RereadAll: 3 * rows}[reread]; computed.Load() > most {
				t.Errorf("%s, rereading %d: %d rows were computed", name, reread, computed.Load())
			}
		}
	}
}

func TestTotalsThatProveTooLargeAreScannedFromTheCache(t *testing.T) {
	const head, long = 5 * stretch, 1 << 20
	const rows = head + largestTotals/long
	numbers, computed := counting(keyed(newSession(t, 2, 1<<30), rows, 40, func(row int) int { return max(row-head+1, 0) }))
	text := []byte(strings.Repeat("x", long))
	in := numbers.transform(append(numbers.Schema, column.Field{Type: column.Of(column.String)}), func() step {
		return func(b *column.Batch, yield func(*column.Batch) bool) bool {
			v := column.NewVector(column.Of(column.String))
			for _, key := range b.Columns[0].Ints {
				v.AppendBytes(text[:min(key, 1)*long])
			}
			return yield(&column.Batch{Len: b.Len, Columns: append(slices.Clone(b.Columns), v)})
		}
	})
	totals, err := Totals(in, []int{0}, []Aggregate{call("max", 2)}, RereadNothing)
	got := digest(t, totals, err)
	if computed.Load() != rows {
		t.Errorf("%d of %d rows were computed", computed.Load(), rows)
	}
	if scanned, err := Window(in, []int{0}, nil, []WindowCall{{call("max", 2), 0}}); !slices.Equal(got, digest(t, scanned, err)) {
		t.Error("not the rows of a scan, or not in their order")
	}
}

package table

import (
	"fmt"
	"hash/maphash"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
)

func allQueries() []query {
	return slices.Concat(groupQueries(), sortQueries(), scanQueries(), joinQueries())
}

func load(t *testing.T, db *duckdbtest.DB, name string, table Table) {
	db.Query("create or replace table " + name + ` (id bigint, hot bigint, word text, small bigint, ratio double, odd double,
		price decimal(12,2), wide decimal(30,3), moment timestamptz, flag bool, tags text[], note text)`)
	path := filepath.Join(t.TempDir(), "rows.tsv")
	if err := os.WriteFile(path, []byte(strings.Join(mustSpell(t, table, nil), "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	db.Query(fmt.Sprintf("copy %s from %s (delimiter '\t', nullstr 'NULL', header false, auto_detect false)", name, duckdbtest.Quote(path)))
}

func TestAgainstDuckDB(t *testing.T) {
	db, s := duckdbtest.Open(t), newSession(t, 2, 256<<20)
	for seed, size := range [][3]int{{5000, 200, 3}, {2600, 30, 1}, {0, 0, 2}, {0, 0, 0}} {
		l, r := randomTable(s, uint64(seed), size[0], 300, size[2]), randomTable(s, uint64(seed)+100, size[1]/3, 30, size[2])
		load(t, db, "l", l)
		load(t, db, "r", r)
		for _, q := range allQueries() {
			t.Run(fmt.Sprint(seed, " ", q.name), func(t *testing.T) {
				table, err := q.run(l, r)
				got := mustSpell(t, table, err)
				var want []string
				for _, row := range db.Query(q.sql) {
					want = append(want, strings.Join(row, "\t"))
				}
				if !q.ordered {
					slices.Sort(got)
					slices.Sort(want)
				}
				for i := range min(len(got), len(want)) {
					if got[i] != want[i] {
						t.Fatalf("row %d:\n got %.900s\nwant %.900s", i, got[i], want[i])
					}
				}
				if len(got) != len(want) {
					t.Fatalf("%d rows, want %d", len(got), len(want))
				}
			})
		}
	}
}

var digestSeed = maphash.MakeSeed()

// digest returns a hash of each row, in order.
func digest(t *testing.T, table Table, err error) []uint64 {
	if err != nil {
		t.Fatal(err)
	}
	hashes, err := rdd.Collect(t.Context(), rdd.MapPartitions(table.Rows, func(_ *rdd.Task, batches iter.Seq[*column.Batch], yield func(uint64) bool) error {
		encoder := rowcode.NewEncoder(rowcode.Layout{Keys: allBut(table.Schema, nil)})
		for b := range batches {
			for records, i := encoder.Encode(b), 0; i < b.Len; i++ {
				yield(maphash.Bytes(digestSeed, records.At(i)))
			}
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	return hashes
}

// stored returns a table that is made only once, however often it is read.
func stored(s *rdd.Session, rows *column.Batch, partitions int) Table {
	return Table{randomSchema, rdd.FromSource(s, generated{partitions, func(p int, yield func(*column.Batch) bool) {
		var selection column.BatchSelection
		yield(selection.Of(rows, span[uint32](nil, rows.Len*p/partitions, rows.Len*(p+1)/partitions)))
	}})}
}

func randomRows(seed uint64, n, keys int) *column.Batch {
	b := column.NewBatch(randomSchema)
	for b.Len < n {
		appendRow(b, seed, b.Len, keys)
	}
	return b
}

// The rows take 18 MB, most of it under one key. The right side is too large for
// a broadcast in the small budget.
func TestSpillingChangesNeitherRowsNorOrder(t *testing.T) {
	left, right := randomRows(2, 80_000, 20_000), randomRows(3, 20_000, 20_000)
	roomy, tight := newSession(t, 2, 1<<30), newSession(t, 1, 16<<20)
	for _, q := range allQueries() {
		if strings.Contains(q.name, "odd") || strings.HasPrefix(q.name, "group small") || strings.HasSuffix(q.name, "per ") || q.name == "running lists" {
			continue // they take time, and spill as the others do
		}
		t.Run(q.name, func(t *testing.T) {
			inMemory, err := q.run(stored(roomy, left, 2), stored(roomy, right, 1))
			want := digest(t, inMemory, err)
			spilled, err := q.run(stored(tight, left, 3), stored(tight, right, 2))
			if got := digest(t, spilled, err); !slices.Equal(got, want) {
				t.Errorf("%d rows differ from the %d in memory", len(got), len(want))
			}
		})
	}
}

func TestGroupingInPlaceIsGrouping(t *testing.T) {
	rows := stored(newSession(t, 2, 256<<20), randomRows(6, 9000, 500), 3)
	for _, keys := range [][]int{{hot}, {id}, {word, odd}} {
		together, _ := KeepFirst(rows, keys, []Order{up(id)}, 5000)
		for _, aggregates := range append(slices.Collect(maps.Values(aggregateSets)), nil) {
			shuffled, err := Group(together, keys, aggregates)
			want := digest(t, shuffled, err)
			inPlace, err := GroupInPlace(together, keys, aggregates)
			if !slices.Equal(digest(t, inPlace, err), want) {
				t.Errorf("by %s, the rows differ for %v", names(keys), aggregates)
			}
		}
	}
}

// With 60,001 values these quantiles lie on values, not between them. They are too many for
// a pile to hold by itself.
func TestQuantilesAreWhereASortPutsThem(t *testing.T) {
	const n = 60_001
	random, s := rand.New(rand.NewPCG(8, 8)), newSession(t, 1, 16<<20)
	floats, decimals := column.Of(column.Float), column.DecimalOf(column.MaxDigits, 0)
	for name, values := range map[string]struct {
		of  *column.Type
		add func(v *column.Vector)
	}{
		"of every size": {floats, func(v *column.Vector) { v.AppendFloat(math.Float64frombits(random.Uint64())) }},
		"few":           {floats, func(v *column.Vector) { v.AppendFloat(float64(random.IntN(3))) }},
		"close, with outliers": {floats, func(v *column.Vector) {
			v.AppendFloat(1 + random.Float64()*math.Pow(10, float64(-12+random.IntN(1000)/999*random.IntN(300))))
		}},
		"wide": {decimals, func(v *column.Vector) { v.AppendWide(random.Int64N(3)-1, int64(random.Uint64())) }},
	} {
		schema := column.Schema{{Name: "x", Type: values.of}}
		b := column.NewBatch(schema)
		for ; b.Len < n; b.Len++ {
			values.add(b.Columns[0])
		}
		table := Table{schema, rdd.FromSource(s, generated{1, func(_ int, yield func(*column.Batch) bool) { yield(b) }})}
		sorted := mustSpell(t, Sort(table, []Order{up(0)}), nil)
		var calls []Aggregate
		var want []string
		for _, eighths := range []int{4, 8, 0, 1, 4, 7} {
			calls, want = append(calls, quantile(0, float64(eighths)/8)), append(want, sorted[(n-1)*eighths/8])
		}
		grouped, err := Group(table, nil, calls)
		if got := strings.Split(mustSpell(t, grouped, err)[0], "\t"); !slices.Equal(got, want) {
			t.Errorf("values that are %s: got %q, want %q", name, got, want)
		}
	}
}

// Rows of 100 KB make batches that are cut into portions, and keys that are long.
func TestHugeValuesAgainstAModel(t *testing.T) {
	s, rows := newSession(t, 1, 16<<20), randomRows(7, 300, 5)
	notes := rows.Columns[note]
	notes.Reset()
	for i := range rows.Len {
		notes.AppendBytes(fmt.Appendf(nil, "%0100000d", i*7%40))
	}
	want := span[int](nil, 0, rows.Len)
	slices.SortStableFunc(want, func(a, b int) int { return column.Compare(notes, b, notes, a) })
	got := mustSpell(t, Project(Sort(stored(s, rows, 2), []Order{down(note)}), []int{id}), nil)
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("sorted as %v, want %v", got, want)
	}
	for _, n := range []int{1, 2} {
		kept, err := KeepLast(stored(s, rows, 2), []int{note}, []Order{up(id)}, n)
		sum, _ := Group(kept, nil, []Aggregate{call("min", id), call("count")})
		if got := mustSpell(t, sum, err); got[0] != fmt.Sprint(rows.Len-40*n, "\t", 40*n) {
			t.Errorf("the last %d of each key: %q", n, got)
		}
	}
}

func TestJoinWithAHotKeyOnTheRight(t *testing.T) {
	s, right := newSession(t, 1, 16<<20), randomRows(4, 60_000, 10)
	partners := 0
	for i, key := range right.Columns[hot].Ints {
		if key == 0 && !right.Columns[hot].IsNull(i) {
			partners++
		}
	}
	for _, broadcast := range []Side{NeitherSide, RightSide} {
		table, err := Join(ints(s, 0, 77, 0), stored(s, right, 2), JoinSpec{Left: []int{0}, Right: []int{hot}, Broadcast: broadcast})
		if rows := digest(t, table, err); len(rows) != 2*partners || !slices.Equal(rows[:partners], rows[partners:]) {
			t.Errorf("broadcast %v: %d rows, want the same %d twice", broadcast, len(rows), partners)
		}
	}
}

// A shuffled join takes most keys a batch at a time, unless the right side repeats them.
func TestShuffledJoinsGiveTheRowsOfBroadcastOnes(t *testing.T) {
	s := newSession(t, 2, 256<<20)
	left := stored(s, randomRows(8, 20_000, 6000), 2)
	repeating := Project(stored(s, randomRows(9, 5000, 6000), 1), []int{hot, tags, word})
	distinct, _ := KeepFirst(repeating, []int{0}, nil, 1)
	for i, right := range []Table{distinct, repeating} {
		for _, kind := range []JoinKind{Lookup, Inner, Left, Semi, Anti}[i:] {
			var rows [3][]uint64
			for _, side := range everySide {
				joined, err := Join(left, right, JoinSpec{Kind: kind, Left: []int{hot}, Right: []int{0}, Broadcast: side})
				rows[side] = slices.Sorted(slices.Values(digest(t, joined, err)))
			}
			if !slices.Equal(rows[0], rows[1]) || !slices.Equal(rows[0], rows[2]) || len(rows[0]) == 0 {
				t.Errorf("kind %d of right side %d: %d rows differ from the broadcasts' %d and %d", kind, i, len(rows[0]), len(rows[1]), len(rows[2]))
			}
		}
	}
}

// ints returns a table with each value in a partition of its own.
func ints(s *rdd.Session, values ...int64) Table {
	schema := column.Schema{{Name: "n", Type: column.Of(column.Int)}}
	return Table{schema, rdd.FromSource(s, generated{len(values), func(p int, yield func(*column.Batch) bool) {
		b := column.NewBatch(schema)
		b.Len = fill(b.Columns[0], 1, values[p]).Len
		yield(b)
	}})}
}

// The table of a small budget is emptied many times, and rests.
func TestSumsByNumbersNearAndFar(t *testing.T) {
	const rows = 400_000
	for _, spread := range []struct{ least, step, keys int64 }{{0, 1, 1000}, {-500, 1, 1000}, {math.MaxInt64 - 999, 1, 1000}, {5, 1, 100_000}, {0, 1 << 40, 200_000}} {
		events := newEvents(rows, func(row int) int64 { return spread.least + int64(row)*7919%spread.keys*spread.step })
		table := Table{eventSchema, rdd.FromSource(newSession(t, 1, 16<<20), events)}
		counts, _ := Group(table, []int{intKey}, []Aggregate{call("count")})
		summary, err := Group(counts, []int{1}, []Aggregate{call("count"), call("min", 0)})
		want := []string{fmt.Sprint(rows/spread.keys, "\t", spread.keys, "\t", spread.least)}
		if got := mustSpell(t, summary, err); !slices.Equal(got, want) {
			t.Errorf("%+v: got %q, want %q", spread, got, want)
		}
	}
}

// Key k has 2k+1 rows in a row, up to a length that recurs, so runs cross batches and the table's flushes.
func TestSumsOfRowsThatComeKeyByKey(t *testing.T) {
	for _, longest := range []int{3, 60} {
		period, periods := longest*longest, 400_000/(longest*longest)
		events := newEvents(period*periods, func(row int) int64 { return int64(row/period*longest) + int64(math.Sqrt(float64(row%period))) })
		counts, _ := Group(Table{eventSchema, rdd.FromSource(newSession(t, 1, 16<<20), events)}, []int{intKey}, []Aggregate{call("count")})
		summary, err := Group(counts, []int{1}, []Aggregate{call("count"), call("min", 0)})
		var want []string
		for k := range longest {
			want = append(want, fmt.Sprint(2*k+1, "\t", periods, "\t", k))
		}
		if got := mustSpell(t, Sort(summary, []Order{up(0)}), err); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A few groups are folded a batch at a time, and many are folded row by row.
func TestDeviationsOfLargeCloseValues(t *testing.T) {
	s, random := newSession(t, 1, 16<<20), rand.New(rand.NewPCG(3, 3))
	schema := column.Schema{{Name: "key", Type: column.Of(column.Int)}, {Name: "x", Type: column.Of(column.Float)}}
	for _, groups := range []int{1, 3, 40} {
		b := column.NewBatch(schema)
		sums, squares, counts := make([]float64, groups), make([]float64, groups), make([]float64, groups)
		for ; b.Len < 20_000; b.Len++ {
			key, small := random.IntN(groups), float64(random.IntN(1000))
			b.Columns[0].AppendInt(int64(key))
			b.Columns[1].AppendFloat(1e10 + small)
			sums[key], squares[key], counts[key] = sums[key]+small, squares[key]+small*small, counts[key]+1
		}
		table := Table{schema, rdd.FromSource(s, generated{1, func(_ int, yield func(*column.Batch) bool) { yield(b) }})}
		grouped, err := Group(table, []int{0}, []Aggregate{call("stddev", 1), call("min", 1), call("count")})
		for key, row := range mustSpell(t, Project(Sort(grouped, []Order{up(0)}), []int{1}), err) {
			got, _ := strconv.ParseFloat(row, 64)
			if want := math.Sqrt((squares[key] - sums[key]*sums[key]/counts[key]) / (counts[key] - 1)); !(math.Abs(got-want) < 1e-4) {
				t.Errorf("group %d of %d has %v, want %v", key, groups, got, want)
			}
		}
	}
}

func TestSumsAreExactOrFail(t *testing.T) {
	s, sum := newSession(t, 1, 16<<20), []Aggregate{call("sum", 0)}
	table, err := Group(ints(s, math.MaxInt64, math.MaxInt64, math.MinInt64, -5), nil, sum)
	if got := mustSpell(t, table, err); got[0] != fmt.Sprint(int64(math.MaxInt64-6)) {
		t.Errorf("a sum that overflows only on the way gave %s", got)
	}
	table, _ = Group(ints(s, math.MaxInt64, 1), nil, sum)
	if _, err := spell(t.Context(), table); err == nil || !strings.Contains(err.Error(), "sum: the sum overflows") {
		t.Errorf("a sum that overflows gave %v", err)
	}
}

// The sort's sample is the first to ask for the right side, and must leave it whole.
func TestSortingABroadcastJoinLosesNoRow(t *testing.T) {
	const count = 30_000
	rows := randomRows(1, count, count)
	for _, memory := range []int64{16 << 20, 1 << 30} {
		s := newSession(t, 1, memory)
		joined, err := Join(stored(s, rows, 3), stored(s, rows, 2), JoinSpec{Left: []int{id}, Right: []int{id}, Broadcast: RightSide})
		if got := digest(t, Sort(joined, []Order{down(id)}), err); len(got) != count {
			t.Errorf("%d rows in %d bytes of memory", len(got), memory)
		}
	}
}

func TestLookupNamesARepeatedKey(t *testing.T) {
	s := newSession(t, 1, 16<<20)
	for _, broadcast := range everySide {
		table, _ := Join(ints(s, 1), ints(s, 1, 7, 7), JoinSpec{Kind: Lookup, Left: []int{0}, Right: []int{0}, Broadcast: broadcast, Name: "users", KeyNames: []string{"n"}})
		if _, err := spell(t.Context(), table); err == nil || !strings.Contains(err.Error(), "users has more than one row with n = ") {
			t.Errorf("broadcast %v: %v", broadcast, err)
		}
	}
}

func TestLimitReadsNoFurther(t *testing.T) {
	table := ints(newSession(t, 1, 16<<20), 1, 2, 3)
	table.Rows = rdd.MapErr(table.Rows, func(b *column.Batch) (*column.Batch, error) {
		if b.Columns[0].Ints[0] == 3 {
			return nil, rdd.Permanent(os.ErrInvalid)
		}
		return b, nil
	})
	if got := mustSpell(t, Limit(table, 2), nil); !slices.Equal(got, []string{"1", "2"}) {
		t.Errorf("got %q", got)
	}
}

func TestAccumulatorsMerge(t *testing.T) {
	rows, calls := randomRows(5, 3000, 10), []Aggregate{call("stddev", ratio), call("avg", price), call("last", id), call("count", word)}
	total, err := aggregate.NewAccumulator(t.Context(), randomSchema, calls)
	if err != nil {
		t.Fatal(err)
	}
	var selection column.BatchSelection
	for _, bounds := range [][2]int{{0, 0}, {0, 700}, {700, 3000}, {3000, 3000}} {
		part, _ := aggregate.NewAccumulator(t.Context(), randomSchema, calls)
		part.Add(selection.Of(rows, span[uint32](nil, bounds[0], bounds[1])))
		total.Merge(part.Partial())
	}
	result, err := total.Result()
	if err != nil {
		t.Fatal(err)
	}
	db, c := duckdbtest.Open(t), result.Columns
	load(t, db, "l", stored(newSession(t, 1, 16<<20), rows, 1))
	got := []float64{c[0].Floats[0], c[1].Floats[0], float64(c[2].Ints[0]), float64(c[3].Ints[0])}
	for i, text := range db.Query("select stddev(ratio), avg(price), last(id), count(word) from l")[0] {
		if want, _ := strconv.ParseFloat(text, 64); !(math.Abs(got[i]-want) < 1e-9) {
			t.Errorf("%s is %v, want %v", calls[i].Name, got[i], want)
		}
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestManyDistinctCountsKeepToTheBudget(t *testing.T) {
	const columns, values, budget = 40, 3000, 64 << 20
	schema := slices.Repeat(column.Schema{{Type: column.Of(column.Int)}}, columns)
	var counts []Aggregate
	for c := range columns {
		counts = append(counts, Aggregate{Func: "count", Args: []int{c}, Distinct: true})
	}
	var grown int64
	rows := rdd.FromSource(newSession(t, 1, budget), generated{1, func(_ int, yield func(*column.Batch) bool) {
		b, before := column.NewBatch(schema), liveHeap()
		for first := 0; first < 2*values; first += 1000 { // half of each batch is new, at first
			for b.Reset(); b.Len < 2000; b.Len++ {
				for _, v := range b.Columns {
					v.AppendInt(int64((first+b.Len)/2%values) << 32)
				}
			}
			yield(b)
		}
		grown = liveHeap() - before
	}})
	table, err := Group(Table{schema, rows}, nil, counts)
	if got := mustSpell(t, table, err); len(got) != 1 || strings.Count(got[0], strconv.Itoa(values)) != columns {
		t.Errorf("got %q", got)
	}
	if grown > budget/4 {
		t.Errorf("the heap grew by %d MB, of a budget of %d", grown>>20, budget>>20)
	}
}

func TestABroadcastLeftSideKeepsItsOwnZero(t *testing.T) {
	s, schema := newSession(t, 1, 16<<20), column.Schema{{Name: "x", Type: column.Of(column.Float)}}
	only := func(x float64) Table {
		b := column.NewBatch(schema)
		b.Len = 1
		b.Columns[0].AppendFloat(x)
		return Table{schema, rdd.FromSource(s, generated{1, func(_ int, yield func(*column.Batch) bool) { yield(b) }})}
	}
	left := only(math.Copysign(0, -1))
	joined, err := Join(left, only(0), JoinSpec{Left: []int{0}, Right: []int{0}, Broadcast: LeftSide})
	if got, want := mustSpell(t, joined, err), mustSpell(t, left, nil); !slices.Equal(got, want) || !strings.HasPrefix(want[0], "-") {
		t.Errorf("got %q, want %q", got, want)
	}
}

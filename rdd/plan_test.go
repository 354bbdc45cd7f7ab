package rdd_test

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/rdd"
)

// stagesOf returns how many stages Explain shows.
func stagesOf[T any](t *testing.T, d *rdd.Dataset[T]) int {
	t.Helper()
	plan, err := rdd.Explain(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Count(plan, "Stage ")
}

func TestEqualPartitionersSkipTheShuffle(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	pairs := byRemainder(rdd.Parallelize(s, make([]int, 10)), 5)
	modulo := func(key int) int { return key % 4 }
	custom := rdd.CustomPartitioner(4, modulo)
	by := func(p *rdd.Partitioner) *rdd.Dataset[intPair] { return rdd.PartitionBy(pairs, p) }
	hashed, ranged := by(rdd.HashPartitioner(4)), by(rdd.RangePartitioner(4))
	kept := rdd.Filter(rdd.MapValues(hashed, func(v int) int { return v }), func(intPair) bool { return true })
	for name, test := range map[string]struct{ stages, shuffles int }{
		"reduce":             {stagesOf(t, rdd.ReduceByKey(kept, plus)), 1},
		"the same count":     {stagesOf(t, rdd.ReduceByKey(hashed, plus, rdd.Partitions(4))), 1},
		"another count":      {stagesOf(t, rdd.ReduceByKey(hashed, plus, rdd.Partitions(3))), 2},
		"after Map":          {stagesOf(t, rdd.ReduceByKey(rdd.Map(hashed, func(p intPair) intPair { return p }), plus)), 2},
		"two equal hashes":   {stagesOf(t, rdd.Join(hashed, by(rdd.HashPartitioner(4)))), 1},
		"one range":          {stagesOf(t, rdd.Join(ranged, rdd.ReduceByKey(ranged, plus))), 1},
		"two ranges":         {stagesOf(t, rdd.Join(ranged, by(rdd.RangePartitioner(4)))), 2},
		"one custom":         {stagesOf(t, rdd.Join(by(custom), by(custom))), 1},
		"two customs":        {stagesOf(t, rdd.Join(by(custom), by(rdd.CustomPartitioner(4, modulo)))), 2},
		"PartitionBy, again": {stagesOf(t, rdd.PartitionBy(hashed, rdd.HashPartitioner(4))), 1},
	} {
		wantEqual(t, name, test.stages-1, test.shuffles)
	}
}

func TestATinyInputDoesNotNarrowAJoin(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	tiny := rdd.PartitionBy(byRemainder(generate(s, 3, 1), 3), rdd.HashPartitioner(1))
	n, err := rdd.NumPartitions(t.Context(), rdd.Join(tiny, byRemainder(generate(s, 100, 8), 3)))
	if n != 8 || err != nil {
		t.Errorf("got %d partitions, %v", n, err)
	}
}

func TestAFinishedShuffleIsReused(t *testing.T) {
	numbers, seen := watched(generate(sessionFor(t, rdd.Config{}), 1000, 4))
	sums := rdd.ReduceByKey(byRemainder(numbers, 10), plus)
	wantCount(t, sums, 10)
	wantCount(t, rdd.SortBy(sums, func(p intPair) int { return p.Value }), 10)
	wantEqual(t, "records computed", seen.Load(), 1000)
}

func TestTakeReadsOnlyWhatItNeeds(t *testing.T) {
	numbers, seen := watched(generate(sessionFor(t, rdd.Config{}), math.MaxInt32, 100))
	got, err := rdd.Take(t.Context(), rdd.Cache(rdd.Coalesce(rdd.Union(numbers, numbers), 50)), 3)
	if err != nil || !slices.Equal(got, []int{0, 1, 2}) || seen.Load() != 3 {
		t.Errorf("got %v, %v after computing %d records", got, err, seen.Load())
	}
}

func TestALineageAThousandDeep(t *testing.T) {
	for name, step := range map[string]func(*rdd.Dataset[intPair]) *rdd.Dataset[intPair]{
		"narrow":  func(d *rdd.Dataset[intPair]) *rdd.Dataset[intPair] { return d },
		"skipped": func(d *rdd.Dataset[intPair]) *rdd.Dataset[intPair] { return rdd.ReduceByKey(d, plus) },
		"wide":    func(d *rdd.Dataset[intPair]) *rdd.Dataset[intPair] { return rdd.Repartition(d, 2) },
		"diamonds": func(d *rdd.Dataset[intPair]) *rdd.Dataset[intPair] {
			d = rdd.Repartition(d, 2)
			return rdd.MapValues(rdd.Join(d, d, rdd.Partitions(2)), func(s rdd.Sides[int, int]) int { return s.Left })
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sessionFor(t, rdd.Config{Memory: 64 * megabyte})
			d := rdd.Parallelize(s, []intPair{{1, 0}, {2, 10}})
			for range 1000 {
				d = rdd.MapValues(step(d), func(v int) int { return v + 1 })
			}
			wantEqual(t, "records", collected(t, rdd.SortByKey(d)), []intPair{{1, 1000}, {2, 1010}})
			stagesOf(t, d)
			if _, peak := rdd.MemoryOf(s); peak > 64*megabyte {
				t.Errorf("it used %d MB", peak/megabyte)
			}
		})
	}
}

func TestExplain(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	pairs := rdd.Parallelize(s, []intPair{{1, 2}}, rdd.Partitions(3))
	sums := rdd.Cache(rdd.ReduceByKey(pairs, plus, rdd.Partitions(4)))
	plan, err := rdd.Explain(t.Context(), rdd.Join(sums, pairs))
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the plan", regexp.MustCompile(`plan_test.go:\d+`).ReplaceAllString(plan, "LINE"), `Stage 1, tasks: 3
  Parallelize at LINE
Stage 2, tasks: 4
  ReduceByKey at LINE: shuffle from stage 1, partitioned by hash(4), persisted MemoryAndDisk
  Join at LINE: shuffle from stage 1, shuffle skipped, partitioned by hash(4)
`)
}

// sizesOf returns the number of records in each partition.
func sizesOf[T any](t *testing.T, d *rdd.Dataset[T]) []int {
	return collected(t, rdd.MapPartitions(d, func(_ *rdd.Task, records iter.Seq[T], yield func(int) bool) error {
		yield(len(slices.Collect(records)))
		return nil
	}))
}

func TestCombiningTasksReadSeveralSplits(t *testing.T) {
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, "%0100d\n", i)
	}
	lines := rdd.TextFile(sessionFor(t, rdd.Config{}), folderOf(t, map[string]string{"numbers": text.String()}))
	ends := rdd.ReduceByKey(rdd.KeyBy(lines, func(string) bool { return true }), func(a, b string) string { return a[:100] + b[len(b)-100:] })
	wantEqual(t, "splits", must(rdd.NumPartitions(t.Context(), lines)), 6)
	wantEqual(t, "two map tasks", strings.HasPrefix(must(rdd.Explain(t.Context(), ends)), "Stage 1, tasks: 2\n"), true)
	wantEqual(t, "first and last", collected(t, rdd.Values(ends)), []string{fmt.Sprintf("%0100d%0100d", 0, 99_999)})
}

func TestRepartitionIsEven(t *testing.T) {
	skewed := rdd.Filter(generate(sessionFor(t, rdd.Config{}), 1000, 5), func(n int) bool { return n < 10 })
	wantEqual(t, "sizes", sizesOf(t, rdd.Repartition(skewed, 4)), []int{2, 3, 2, 3})
}

func TestSortingFilesSamplesThemAndBalancesItsRanges(t *testing.T) {
	const count = 400_000
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%049d\n", count-i)
	}
	s := sessionFor(t, rdd.Config{})
	lines, seen := watched(rdd.TextFile(s, folderOf(t, map[string]string{"in": text.String()})))
	sorted := rdd.SortBy(lines, func(line string) string { return line }, rdd.Partitions(4))
	if sizes := sizesOf(t, sorted); slices.Min(sizes) < count/5 {
		t.Errorf("the partitions have %v records", sizes)
	}
	if got := collected(t, sorted); len(got) != count || !slices.IsSorted(got) || seen.Load() > count*3/2 {
		t.Errorf("got %d lines after reading %d; sorted: %v", len(got), seen.Load(), slices.IsSorted(got))
	}
}

func TestSortingAShuffleSamplesPartOfIt(t *testing.T) {
	const count = 400_000
	records := make([][16]int, count) // wide ones, as the buckets follow the size
	for i := range records {
		records[i][0] = i
	}
	for _, hotKey := range []bool{false, true} {
		pairs := rdd.MapToPair(rdd.Parallelize(sessionFor(t, rdd.Config{Cores: 2}), records, rdd.Partitions(4)), func(record [16]int) (int, int) {
			n := record[0]
			if hotKey && n%2 == 0 {
				return 0, n
			}
			return n, n
		})
		values, seen := watched(rdd.FlatMap(rdd.GroupByKey(pairs), func(p rdd.Pair[int, iter.Seq[int]]) iter.Seq[int] { return p.Value }))
		sorted := rdd.SortBy(values, func(n int) int { return n }, rdd.Partitions(4))
		if sizes := sizesOf(t, sorted); slices.Min(sizes) < count/6 {
			t.Errorf("hot key %v: the partitions have %v records", hotKey, sizes)
		}
		if got := collected(t, sorted); len(got) != count || !slices.IsSorted(got) {
			t.Errorf("hot key %v: got %d records; sorted: %v", hotKey, len(got), slices.IsSorted(got))
		}
		// Only the partition with the hot key is sampled whole.
		if sampled := seen.Load() - count; hotKey != (sampled > count/2) || !hotKey && sampled > count/8 {
			t.Errorf("hot key %v: sampled %d records", hotKey, sampled)
		}
	}
}

func TestSample(t *testing.T) {
	numbers := generate(sessionFor(t, rdd.Config{}), 100_000, 3)
	sample := collected(t, rdd.Sample(numbers, 0.1, 7))
	if n := len(sample); n < 9500 || n > 10_500 {
		t.Errorf("a tenth is %d records", n)
	}
	wantEqual(t, "equal with one seed", slices.Equal(sample, collected(t, rdd.Sample(numbers, 0.1, 7))), true)
	wantEqual(t, "equal with two seeds", slices.Equal(sample, collected(t, rdd.Sample(numbers, 0.1, 8))), false)
	wantCount(t, rdd.Sample(numbers, 0, 7), 0)
}

func TestKeysAreEqualByContent(t *testing.T) {
	type key struct {
		bytes  []byte
		number float64
		at     time.Time
	}
	now := time.Unix(1e9, 0)
	wantCount(t, rdd.Distinct(rdd.Parallelize(sessionFor(t, rdd.Config{}), []key{
		{[]byte("a"), 0, now}, {[]byte("a"), math.Copysign(0, -1), now.In(time.FixedZone("", 3600))},
		{nil, math.NaN(), now}, {[]byte{}, -math.NaN(), now},
	})), 2)
}

func TestFunctionsMayChangeWhatTheyAreHanded(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	source := rdd.Parallelize(s, [][]int{{1}})
	for _, d := range []*rdd.Dataset[[]int]{source, rdd.Cache(rdd.Coalesce(source, 1)), rdd.Repartition(source, 1)} {
		for range 2 {
			wantEqual(t, "records", collected(t, rdd.Map(d, func(list []int) int { list[0]++; return list[0] })), []int{2})
		}
	}
}

func TestFilesGiveTheSameRecordsWhateverTheSplitSize(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	dir := folderOf(t, map[string]string{"a": "one\r\n\n" + long + "\ntwo", "b": "", "c": "three\n", "_hidden": "no\n"})
	for _, size := range []int64{0, 7, 4000} {
		s := sessionFor(t, rdd.Config{SplitSize: size})
		wantEqual(t, "lines", collected(t, rdd.TextFile(s, dir)), []string{"one", "", long, "two", "three"})
		sizes := rdd.Map(rdd.WholeFiles(s, dir), func(file rdd.Pair[string, []byte]) string {
			return fmt.Sprint(file.Key[len(file.Key)-1:], len(file.Value))
		})
		wantEqual(t, "files", collected(t, sizes), []string{"a10010", "b0", "c6"})
	}
}

func TestOperatorsTakeAnInputWithNoPartitions(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	none := rdd.MapToPair(rdd.TextFile(s, folderOf(t, map[string]string{"_SUCCESS": ""})), func(line string) (string, int) { return line, 0 })
	wantCount(t, must(rdd.Checkpoint(t.Context(), none, t.TempDir()+"/kept")), 0)
	for _, op := range slices.Concat(narrowOperators, keyedOperators, sortingOperators, twoSidedOperators) {
		for _, n := range []int{0, 7} {
			if got, err := rdd.Count(t.Context(), op.real(none, none, n)); got != 0 || err != nil {
				t.Errorf("%s: got %d records, %v", op.name, got, err)
			}
		}
	}
}

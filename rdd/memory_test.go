package rdd_test

import (
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/rdd/records"
)

// A gauge finds the most that is live on the Go heap while records pass.
type gauge struct {
	before, peak atomic.Int64
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// gauged measures the heap at every so many records of d.
func gauged[T any](g *gauge, d *rdd.Dataset[T], every int64) *rdd.Dataset[T] {
	var seen atomic.Int64
	return rdd.Filter(d, func(T) bool {
		if seen.Add(1)%every == 0 {
			g.peak.Store(max(g.peak.Load(), liveHeap()))
		}
		return true
	})
}

// withinBudget runs a job that moves several times its budget.
func withinBudget(t *testing.T, name string, job func(t *testing.T, s *rdd.Session, g *gauge)) {
	t.Run(name, func(t *testing.T) {
		const budget = 16 * megabyte
		s, g := sessionFor(t, rdd.Config{Memory: budget}), new(gauge)
		g.before.Store(liveHeap())
		job(t, s, g)
		_, buffers := rdd.MemoryOf(s)
		heap := g.peak.Load() - g.before.Load()
		if t.Logf("%d KB of buffers, %d KB of heap", buffers>>10, heap>>10); g.peak.Load() == 0 || buffers > budget*5/4 || heap > budget/2 {
			t.Error("that is past the budget, or was not measured")
		}
	})
}

func TestHotKeysStayWithinTheBudget(t *testing.T) {
	const records = 40_000
	hot := func(s *rdd.Session) *rdd.Dataset[rdd.Pair[int, kilobyte]] {
		return rdd.MapToPair(generate(s, records, 3), func(n int) (int, kilobyte) { return 0, noise(n) })
	}
	size := func(group iter.Seq[kilobyte]) (n int) {
		for range group {
			n++
		}
		return n
	}
	withinBudget(t, "left", func(t *testing.T, s *rdd.Session, g *gauge) {
		wantCount(t, gauged(g, rdd.Join(hot(s), byRemainder(generate(s, 2, 1), 1)), records/4), 2*records)
	})
	withinBudget(t, "right", func(t *testing.T, s *rdd.Session, g *gauge) {
		wantCount(t, gauged(g, rdd.Join(byRemainder(generate(s, 2, 1), 1), hot(s)), records/4), 2*records)
	})
	withinBudget(t, "ordered group", func(t *testing.T, s *rdd.Session, g *gauge) {
		groups := rdd.GroupByKey(hot(s), rdd.OrderValuesBy(func(k kilobyte) uint64 { return k[0] }))
		var last uint64
		values := rdd.FlatMap(rdd.Values(groups), func(group iter.Seq[kilobyte]) iter.Seq[kilobyte] { return group })
		rising := rdd.Filter(values, func(k kilobyte) bool { ok := k[0] > last; last = k[0]; return ok })
		wantCount(t, gauged(g, rising, records/4), records)
	})
	withinBudget(t, "both sides", func(t *testing.T, s *rdd.Session, g *gauge) {
		sizes := rdd.MapValues(gauged(g, rdd.CoGroup(hot(s), hot(s)), 1), func(s rdd.Sides[iter.Seq[kilobyte], iter.Seq[kilobyte]]) int {
			return size(s.Left) + size(s.Right) + size(s.Left)
		})
		wantEqual(t, "sizes", collected(t, sizes), []intPair{{0, 3 * records}})
	})
}

func TestCombinersStayWithinTheBudget(t *testing.T) {
	const keys = 1000
	numbers := func(s *rdd.Session, g *gauge, n int) *rdd.Dataset[intPair] {
		return gauged(g, byRemainder(generate(s, n, 1), keys), int64(n/13))
	}
	withinBudget(t, "strings", func(t *testing.T, s *rdd.Session, g *gauge) {
		texts := rdd.MapValues(numbers(s, g, 30_000), func(n int) string { return fmt.Sprintf("%1000d", n) })
		wantCount(t, rdd.ReduceByKey(texts, func(a, b string) string { return a + b }), keys)
	})
	withinBudget(t, "slices that outgrow their values", func(t *testing.T, s *rdd.Session, g *gauge) {
		add := func(list []kilobyte, n int) []kilobyte { return append(list, noise(n)) }
		merge := func(a, b []kilobyte) []kilobyte { return append(a, b...) }
		wantCount(t, rdd.AggregateByKey(numbers(s, g, 40_000), func() []kilobyte { return nil }, add, merge), keys)
	})
	withinBudget(t, "maps", func(t *testing.T, s *rdd.Session, g *gauge) {
		type set = map[int]bool
		add := func(s set, n int) set { s[n] = true; return s }
		merge := func(a, b set) set { maps.Copy(a, b); return a }
		wantCount(t, rdd.AggregateByKey(numbers(s, g, 1_000_000), func() set { return set{} }, add, merge), keys)
	})
	withinBudget(t, "short pieces of long lines", func(t *testing.T, s *rdd.Session, g *gauge) {
		var text strings.Builder
		for i := range 30_000 {
			fmt.Fprintf(&text, "%-999d\n", i)
		}
		lines := gauged(g, rdd.TextFile(s, folderOf(t, map[string]string{"in": text.String()})), 2300)
		pieces := rdd.MapToPair(lines, func(line string) (string, string) { return line[:8], line[:1] })
		wantCount(t, rdd.ReduceByKey(pieces, func(a, _ string) string { return a }), 30_000)
	})
}

func TestAReduceOfStructsCountsTheTextsThatItsStatesHoldOnTo(t *testing.T) {
	type row struct {
		Key     int
		A, B, C string
	}
	withinBudget(t, "one row in five", func(t *testing.T, s *rdd.Session, g *gauge) {
		const rows = 40_000
		text := []byte("key,a,b,c\n")
		for i := range rows {
			text = fmt.Appendf(text, "%d,%0200d,%0200[2]d,%0200[2]d\n", i/5, i)
		}
		in := records.CSVFile[row](s, records.CSVOptions{}, folderOf(t, map[string]string{"in.csv": string(text)}))
		pieces := rdd.MapToPair(gauged(g, rdd.Coalesce(in, 1), rows/13), func(r row) (int, row) { return r.Key, row{0, r.A[:1], r.B[:1], r.C[:1]} })
		wantCount(t, rdd.ReduceByKey(pieces, func(a, _ row) row { return a }), rows/5)
	})
}

func TestNothingIsAllocatedPerRecord(t *testing.T) {
	type cell struct {
		x, y int32
		name string
	}
	type stats struct{ sum, most float64 }
	names := make([]string, 1000)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	t.Run("numbers", allocatesLittle(func(n int) (int, float64) { return n / 2, 1 }, func(a, b float64) float64 { return a + b }))
	t.Run("strings", allocatesLittle(func(n int) (string, string) { return names[n%1000], names[n%7] }, func(a, b string) string { return max(a, b) }))
	t.Run("structs", allocatesLittle(func(n int) (cell, stats) { return cell{int32(n / 2), 1, names[n%3]}, stats{1, 1} },
		func(a, b stats) stats { return stats{a.sum + b.sum, max(a.most, b.most)} }))
}

func allocatesLittle[K, V any](pair func(int) (K, V), merge func(V, V) V) func(*testing.T) {
	return func(t *testing.T) {
		const records = 300_000
		s := sessionFor(t, rdd.Config{})
		allocations := testing.AllocsPerRun(1, func() {
			numbers := rdd.Filter(rdd.Map(generate(s, records, 2), func(n int) int { return n + 1 }), func(n int) bool { return n > 1 })
			wantEqual(t, "the error", countError(t, rdd.ReduceByKey(rdd.MapToPair(numbers, pair), merge)), nil)
		})
		if allocations > records/100 {
			t.Errorf("%v allocations for %d records", allocations, records)
		}
	}
}

func TestCollectingLeavesAllButTheMemoryOfTextsAsItWas(t *testing.T) {
	type family struct {
		name   string
		words  []string
		none   []string
		at     time.Time
		parent *family
	}
	root, zone := new(family), time.FixedZone("CET", 3600)
	root.parent = root
	var text strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&text, "%d %3999d\n", i, i)
	}
	s, before := sessionFor(t, rdd.Config{}), liveHeap()
	got := collected(t, rdd.Map(rdd.TextFile(s, folderOf(t, map[string]string{"in": text.String()})), func(line string) family {
		return family{line[:1], strings.Fields(line), strings.Fields(line)[:0], time.Unix(0, 0).In(zone), root}
	}))
	if held := liveHeap() - before; held > int64(text.Len()/4) {
		t.Errorf("%d short texts hold on to %d KB", len(got), held>>10)
	}
	if last := got[2999]; last.name != "2" || !slices.Equal(last.words, []string{"2999", "2999"}) || last.at.Location() != zone || last.parent != root {
		t.Errorf("the last record is %v", last)
	}
}

package table

import (
	"runtime"
	"slices"
	"testing"
)

func TestASieveDropsOnlyRowsThatAreBeaten(t *testing.T) {
	const rows = 600_000
	for name, test := range map[string]struct {
		key    func(row int) int
		memory int64
		most   int64
	}{
		"thousands of keys":     {among(10_000), 256 << 20, rows / 10},
		"far apart":             {func(row int) int { return among(10_000)(row) << 30 }, 256 << 20, rows / 10},
		"keys that come and go": {func(row int) int { return row / 7 }, 256 << 20, rows / 3},
		"too many to know":      {among(200_000), 256 << 20, rows},
		"too many for the room": {among(60_000), 16 << 20, rows},
	} {
		in := keyed(newSession(t, 1, test.memory), rows, 1, test.key)
		firstTwo := func(t Table) Table {
			return keepSome(t, []int{0}, []Order{up(1)}, reach{}, func(f *frame, row int) bool { return f.numbers[row] <= 2 })
		}
		sieved, passed := counting(Leading(in, []int{0}, []Order{up(1)}, 2))
		if !slices.Equal(digest(t, firstTwo(sieved), nil), digest(t, firstTwo(in), nil)) || passed.Load() > test.most {
			t.Errorf("%s: other rows come first, or %d passed", name, passed.Load())
		}
	}
}

func TestAWideSieveKeepsTheBestRows(t *testing.T) {
	rows := stored(newSession(t, 2, 256<<20), randomRows(5, 30_000, 20), 2)
	for _, n := range []int{1, 2, 33, 700} {
		for _, order := range [][]Order{{down(price)}, {up(note)}, {up(small), down(moment)}} {
			firstN := func(t Table) Table {
				return keepSome(t, []int{word}, order, reach{}, func(f *frame, row int) bool { return f.numbers[row] <= int64(n) })
			}
			sieved, passed := counting(Leading(rows, []int{word}, order, int64(n)))
			if !slices.Equal(digest(t, firstN(sieved), nil), digest(t, firstN(rows), nil)) || passed.Load() >= 30_000 {
				t.Errorf("the first %d by %v differ, or %d rows passed", n, order, passed.Load())
			}
		}
	}
}

func TestAWideSieveOfManyKeysTakesLittleMemory(t *testing.T) {
	in := keyed(newSession(t, 1, 8<<30), 100_000, 1, among(30_000))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	digest(t, Leading(in, []int{0}, []Order{up(1)}, 1000), nil)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 100<<20 {
		t.Errorf("it took %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

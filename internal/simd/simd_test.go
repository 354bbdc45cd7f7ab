package simd

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// rounds calls check with lengths around those of the steps, and far beyond.
func rounds(check func(random *rand.Rand, n int)) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		check(random, random.IntN(1<<random.IntN(10)))
	}
}

func made[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// somePlaces lie below size: anywhere, or rising by small or large steps.
func somePlaces(random *rand.Rand, n, size int) []uint32 {
	places := made(n, func(int) uint32 { return random.Uint32N(uint32(size)) })
	if random.IntN(2) == 0 {
		slices.Sort(places)
	}
	return places
}

// spoil now and then puts one place out of range, and reports whether it did.
func spoil(random *rand.Rand, places []uint32, size int) bool {
	if len(places) == 0 || random.IntN(8) > 0 {
		return false
	}
	places[random.IntN(len(places))] = []uint32{uint32(size), 1 << 31, math.MaxUint32}[random.IntN(3)]
	return true
}

// filled returns what fill writes to n values, and fails if it writes past them.
func filled[T comparable](t *testing.T, n int, fill func(dst []T)) []T {
	t.Helper()
	dst := make([]T, n+64)
	if fill(dst[:n]); !slices.Equal(dst[n:], make([]T, 64)) {
		t.Fatalf("more than %d values were written", n)
	}
	return dst[:n]
}

func mustEqual[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func checkGather[T Word](t *testing.T, value func(*rand.Rand) T) {
	rounds(func(random *rand.Rand, n int) {
		src := made(1+random.IntN(1<<random.IntN(11)), func(int) T { return value(random) })
		places := somePlaces(random, n, len(src))
		spoiled, ok := spoil(random, places, len(src)), false
		got := filled(t, n, func(dst []T) { ok = Gather(dst, src, places) })
		if ok == spoiled {
			t.Fatalf("%v passed for places below %d: %v", places, len(src), ok)
		} else if ok {
			mustEqual(t, got, made(n, func(i int) T { return src[places[i]] }))
		}
	})
}

func TestGather(t *testing.T) {
	checkGather(t, (*rand.Rand).Uint32)
	checkGather(t, (*rand.Rand).Int64)
	checkGather(t, func(random *rand.Rand) [2]uint32 { return [2]uint32{random.Uint32(), random.Uint32()} })
}

func TestPick(t *testing.T) {
	rounds(func(random *rand.Rand, n int) {
		src := made(1+random.IntN(1+8*n), func(int) int32 { return random.Int32() })
		rows := somePlaces(random, n, len(src))
		mustEqual(t, filled(t, n, func(dst []int32) { Pick(dst, src, rows) }), made(n, func(i int) int32 { return src[rows[i]] }))
	})
}

func TestKeep(t *testing.T) {
	rounds(func(random *rand.Rand, n int) {
		size := 1 + random.IntN(1<<random.IntN(16))
		set, members := make(Bits, BitWords(size)), make([]bool, size)
		for _, member := range somePlaces(random, random.IntN(size+1), size) {
			set.Add(member)
			members[member] = true
		}
		rows, places := somePlaces(random, n, 1<<31), somePlaces(random, n, size)
		var want []uint32
		for i, place := range places {
			if members[place] {
				want = append(want, rows[i])
			}
		}
		spoiled, kept := spoil(random, places, size), 0
		got := filled(t, n, func(dst []uint32) { kept = Keep(dst, rows, places, set, size) })
		if kept < 0 != spoiled {
			t.Fatalf("%d are kept of %v, with a size of %d", kept, places, size)
		} else if !spoiled {
			mustEqual(t, got[:kept], want)
		}
	})
}

func TestArithmetic(t *testing.T) {
	rounds(func(random *rand.Rand, n int) {
		base, small := int64(random.Uint64()), random.Uint32()>>random.IntN(32)
		numbers := made(n, func(int) int64 { return base + int64(random.Uint64())>>random.IntN(64) })
		bounds := made(2*n, func(int) uint32 { return random.Uint32() })
		total := 0
		for i := range n {
			slices.Sort(bounds[2*i:][:2])
			total += int(bounds[2*i+1]) - int(bounds[2*i])
		}
		if got := TotalLength(bounds); got != total {
			t.Fatalf("the lengths come to %d, not %d", got, total)
		}
		mustEqual(t, filled(t, n, func(dst []uint32) { Places(dst, numbers, base, small) }),
			made(n, func(i int) uint32 { return uint32(min(uint64(numbers[i]-base), uint64(small))) }))
		mustEqual(t, filled(t, n, func(dst []int64) { Widen(dst, bounds[:n], base) }),
			made(n, func(i int) int64 { return base + int64(bounds[i]) }))
		mustEqual(t, filled(t, n, func(dst []int64) { copy(dst, numbers); AddStarts(dst, bounds, small) }),
			made(n, func(i int) int64 { return numbers[i] + int64(small)*int64(Pairs(bounds)[i][0]) }))
	})
}

func TestSumsAndCountsByKey(t *testing.T) {
	rounds(func(random *rand.Rand, n int) {
		keys, wanted := somePlaces(random, n, 6), [4]uint32(somePlaces(random, 4, 7))
		values := made(n, func(int) int64 { return []int64{math.MinInt64, math.MaxInt64, -1, random.Int64()}[random.IntN(4)] })
		sums, counts := [7]Sum{}, [7]int{}
		for i, key := range keys {
			sums[key], counts[key] = sums[key].Plus(values[i]), counts[key]+1
		}
		for k, sum := range SumByKey(wanted, keys, values) {
			if key := wanted[k]; sum != sums[key] || Count(keys, key) != counts[key] {
				t.Fatalf("%d rows come to %v, not %d to %v", Count(keys, key), sum, counts[key], sums[key])
			}
		}
		flip := -random.Int64N(2)
		mustEqual(t, new(LeastByKey(wanted, keys, values, flip))[:], made(4, func(k int) int64 {
			least := int64(math.MaxInt64)
			for i, key := range keys {
				if key == wanted[k] {
					least = min(least, values[i]^flip)
				}
			}
			return least
		}))
		floats, floatSums := made(n, func(int) float64 { return float64(random.IntN(4000)-2000) / 4 }), [7]float64{}
		for i, key := range keys {
			if key == 0 {
				floats[i] = math.Inf(1)
			}
			floatSums[key] += floats[i]
		}
		got := SumFloatsByKey(wanted, keys, floats)
		mustEqual(t, got[:], made(4, func(k int) float64 { return floatSums[wanted[k]] }))
	})
}

func TestSelectTexts(t *testing.T) {
	looked := 0
	rounds(func(random *rand.Rand, n int) {
		data, bounds := made(400, func(int) byte { return byte(random.IntN(8) / 7) }), make([]uint32, 2*n)
		var rows, want []uint32
		length, unequal, gaps := random.IntN(9), random.IntN(2) == 0, random.IntN(2)
		for row := range uint32(n) {
			bounds[2*row] = random.Uint32N(394) // a few are too near the end
			if bounds[2*row+1] = min(bounds[2*row]+uint32(length)+random.Uint32N(4)/3, 400); gaps*random.IntN(4) < 3 {
				rows = append(rows, row)
			}
		}
		var word [8]byte
		copy(word[:], data[:length])
		got := make([]uint32, len(rows))
		done, kept := SelectTexts(got, rows, bounds, data, binary.LittleEndian.Uint64(word[:]), length, unequal)
		for _, row := range rows[:done] {
			if slices.Equal(data[bounds[2*row]:bounds[2*row+1]], data[:length]) != unequal {
				want = append(want, row)
			}
		}
		mustEqual(t, got[:kept], want)
		looked += done
	})
	if Available && looked == 0 {
		t.Error("no text was looked at")
	}
}

func TestFlags(t *testing.T) {
	rounds(func(random *rand.Rand, n int) {
		levels, limit := made(n, func(int) int32 { return random.Int32N(9) }), random.Int32N(10)
		count, others, numbers := 0, made(n, func(int) bool { return random.IntN(3) == 0 }), somePlaces(random, n, 1<<31)
		flags := filled(t, n, func(dst []bool) { count = Below(dst, levels, limit) })
		mustEqual(t, flags, made(n, func(i int) bool { return levels[i] < limit }))
		mustEqual(t, filled(t, n, func(dst []bool) { copy(dst, others); Or(dst, flags) }), made(n, func(i int) bool { return flags[i] || others[i] }))
		sparse := made(n, func(int) int64 { return random.Int64N(2) << random.IntN(64) })
		mustEqual(t, filled(t, n, func(dst []bool) { copy(dst, others); OrZeros(dst, sparse) }), made(n, func(i int) bool { return sparse[i] == 0 || others[i] }))
		zeroed, present := make([]uint32, n), []int64(nil)
		for i, flag := range flags {
			if !flag {
				zeroed[i], present = numbers[i], append(present, int64(numbers[i]))
			}
		}
		mustEqual(t, filled(t, n, func(dst []uint32) { ZeroWhere(dst, numbers, flags) }), zeroed)
		mustEqual(t, filled(t, n, func(dst []int64) { copy(dst, present); Spread(dst, n-count, flags) }),
			made(n, func(i int) int64 { return int64(zeroed[i]) }))
	})
}

// checkSelect takes rising values, of which the last is never a limit.
func checkSelect[T int64 | float64](t *testing.T, rising ...T) {
	rounds(func(random *rand.Rand, n int) {
		ranks, limit, wanted := somePlaces(random, n, len(rising)), random.Uint32N(uint32(len(rising)-1)), Outcomes(random.IntN(8))
		oneIn := 1 + random.IntN(3)
		rows := slices.DeleteFunc(made(n, func(i int) uint32 { return uint32(i) }), func(uint32) bool { return random.IntN(oneIn) > 0 })
		var done, kept int
		got := filled(t, len(rows), func(dst []uint32) {
			done, kept = Select(dst, rows, made(n, func(i int) T { return rising[ranks[i]] }), rising[limit], wanted)
		})
		if Available && len(rows)-done >= 16 {
			t.Fatalf("it stopped after %d of %d rows", done, len(rows))
		}
		mustEqual(t, got[:kept], slices.DeleteFunc(rows[:done], func(row uint32) bool { return wanted&(Less<<(1+cmp.Compare(ranks[row], limit))) == 0 }))
	})
}

func TestSelect(t *testing.T) {
	checkSelect[int64](t, math.MinInt64, -1, 0, 1, 1<<32, math.MaxInt64)
	checkSelect(t, math.Inf(-1), -1.5, 0, 5e-324, math.Inf(1), math.NaN())
}

// appendRun encodes a random run, a bit at a time.
func appendRun(random *rand.Rand, data []byte, numbers []int32, width int) ([]byte, []int32) {
	count, packed := random.IntN(1<<random.IntN(7)), random.IntN(2)
	stored := made(max(8*count*packed, 1-packed), func(int) int32 { return random.Int32N(1 << width) })
	body := make([]byte, (len(stored)*width+7)/8)
	for bit := range len(stored) * width {
		body[bit/8] |= byte(stored[bit/width]>>(bit%width)&1) << (bit % 8)
	}
	if packed == 0 {
		stored = slices.Repeat(stored, count)
	}
	return append(append(data, byte(count<<1|packed)), body...), append(numbers, stored...)
}

func TestDecodeRuns(t *testing.T) {
	decoded := 0
	rounds(func(random *rand.Rand, n int) {
		width, data, want, ends := random.IntN(mostRunBits+3), []byte(nil), []int32(nil), map[int]int{0: 0}
		for range random.IntN(20) {
			data, want = appendRun(random, data, want, width)
			ends[len(data)] = len(want)
		}
		var written, read int
		got := filled(t, n, func(dst []int32) { written, read = DecodeRuns(dst, data, width) })
		if end, ok := ends[read]; !ok || end != written {
			t.Fatalf("%d bytes gave %d numbers of %d bits", read, written, width)
		}
		mustEqual(t, got[:written], want[:written])
		decoded += written
	})
	if Available && decoded < 10_000 {
		t.Errorf("only %d numbers were decoded", decoded)
	}
}

func checkStretch[T Number](t *testing.T, value func(*rand.Rand) T) {
	rounds(func(random *rand.Rand, n int) {
		values := made(n+1, func(int) T { return value(random) })
		least, greatest, hasNaN := Stretch(values[0], values[0], values)
		if want := slices.Max(values); hasNaN != math.IsNaN(float64(want)) || !hasNaN && (least != slices.Min(values) || greatest != want) {
			t.Fatalf("got %v, %v and %v for %v", least, greatest, hasNaN, values)
		}
	})
}

func TestStretch(t *testing.T) {
	checkStretch(t, func(random *rand.Rand) int32 { return int32(random.Uint32()) })
	checkStretch(t, func(random *rand.Rand) int32 { return -1 - random.Int32() })
	checkStretch(t, (*rand.Rand).Int32)
	checkStretch(t, func(random *rand.Rand) int64 { return int64(random.Uint64()) })
	checkStretch(t, (*rand.Rand).Uint64)
	checkStretch(t, func(random *rand.Rand) float64 { return math.Float64frombits(random.Uint64()) })
}

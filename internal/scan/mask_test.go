package scan

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestMasksAgreeWithTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	set := NewSet(0, 1, 200)
	for range 500 {
		data, spread := make([]byte, random.IntN(1<<random.IntN(15))), 1+random.IntN(256)
		var want []uint32
		for i := range data {
			if data[i] = byte(random.IntN(spread)); set.member[data[i]] == 1 {
				want = append(want, uint32(i))
			}
		}
		mask := set.Mask(slices.Repeat(Mask{1}, 300), data)
		twin, indexes := make(Mask, len(mask)), make([]uint32, len(data))
		set.maskBytes(twin, data)
		if !slices.Equal(mask, twin) || !slices.Equal(mask.Indexes(nil), want) || !slices.Equal(indexes[:indexBits(indexes, mask, 0)], want) {
			t.Fatalf("wrong mask or indexes for %v", data)
		}
		if whole := len(data) / 64; hasWide && whole > 0 { // which keeps Mask and Indexes from AVX2
			maskVectors(&set.nibbles, twin, data[:64*whole])
			indexes = make([]uint32, len(data)+overrun)
			if !slices.Equal(mask, twin) || !slices.Equal(indexes[:indexVectors(indexes, mask, 0)], want) {
				t.Fatalf("AVX2 gives a wrong mask or indexes for %v", data)
			}
		}
		at := random.IntN(len(data) + 1)
		if got, want := mask.From(uint(at)), set.Mask(nil, data[at:])[0]; (got^want)<<(64-Reach) != 0 {
			t.Fatalf("From(%d) = %x, want %x", at, got, want)
		}
		if IsASCII(data) == slices.ContainsFunc(data, func(b byte) bool { return b > 127 }) {
			t.Fatalf("IsASCII is wrong for %v", data)
		}
	}
}

// randomTexts returns texts of up to so many characters of an alphabet.
func randomTexts(alphabet string, longest int) (data []byte, bounds []uint32) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 100000 {
		bounds = append(bounds, uint32(len(data)))
		for range random.IntN(longest + 1) {
			data = append(data, alphabet[random.IntN(len(alphabet))])
		}
		bounds = append(bounds, uint32(len(data)))
	}
	return data, bounds
}

func TestIntegers(t *testing.T) {
	data, bounds := randomTexts(strings.Repeat("0123456789", 6)+"--./:\xb0", 19)
	data, bounds = append(data, strings.Repeat("1", 258)...), append(bounds, uint32(len(data)), uint32(len(data)+258), 0, 0, 0, 0, 0, 0)
	got := make([]int64, len(bounds)/2)
	others := Integers(got, slices.Grow(data, 16), bounds, nil)
	for i := range got {
		text := string(data[bounds[2*i]:bounds[2*i+1]])
		want, err := strconv.ParseInt(text, 10, 64)
		_, other := slices.BinarySearch(others, uint32(i))
		if other != (err != nil || len(text) > 16 || !hasVectors) || !other && got[i] != want {
			t.Fatalf("%q gives %d, and is left out: %v", text, got[i], other)
		}
	}
}

func TestNumbers(t *testing.T) {
	pattern := regexp.MustCompile(`^(-?)(\d*)\.?(\d*)$`)
	for _, c := range []struct {
		alphabet       string
		longest, reach int
	}{
		{strings.Repeat("0123456789", 3) + "....--/:\xb0", 9, 8},
		{strings.Repeat("0123456789", 9) + ".......--/:\xb0", 24, 32},
		{strings.Repeat("0", 30) + "19..-", 36, 32},
	} {
		data, bounds := randomTexts(c.alphabet, c.longest)
		bounds = append(bounds, 7, 3, 1<<31, 1<<31+4, 0, 1<<32-1, 0, 0) // as those of nulls may be
		numbers := Numbers(nil, slices.Grow(data, 8), bounds, '.')
		if !hasVectors {
			continue
		}
		for i, got := range numbers[:len(bounds)/2-4] {
			text, want := string(data[bounds[2*i]:bounds[2*i+1]]), Number{Other: true}
			if parts := pattern.FindStringSubmatch(text); parts != nil && len(text) <= c.reach && (c.reach == 8 || bounds[2*i+1] >= lookBack) {
				digits, err := strconv.ParseUint(parts[2]+parts[3], 10, 64)
				want = Number{digits, uint16(len(parts[3])), uint8(len(parts[1])), err != nil || digits >= 1e19 || len(parts[3]) > mostDigits}
			}
			if got != want && (!got.Other || !want.Other) {
				t.Fatalf("%q gives %+v, want %+v", text, got, want)
			}
		}
	}
}

package scan

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomBytes(random *rand.Rand, alphabet string) []byte {
	data, kinds := make([]byte, random.IntN(1<<random.IntN(15))), 1+random.IntN(len(alphabet))
	for i := range data {
		data[i] = alphabet[random.IntN(kinds)]
	}
	return data
}

func TestSeparatorsAndTheTextsBetween(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 500 {
		data := randomBytes(random, "\n;abcdefghijklmnopqrstuvwxyz\r'\xe9")
		var want []uint32
		var wantTally Tally
		for i, b := range data {
			if b == ';' || b == '\n' {
				want = append(want, uint32(i))
			}
			if wantTally.High = wantTally.High || b > 127; b == '\n' || b == '\r' || b == '\'' {
				wantTally.Specials++
			}
		}
		marks, tally := Separators(nil, data, ';', '\'')
		if !slices.Equal(marks, want) || tally != wantTally {
			t.Fatalf("%q gives %v and %+v", data, marks, tally)
		}
		if some := data[:min(len(data)&^63, stride)]; hasWide && len(some) > 0 { // which keeps Separators from AVX2
			got, twin := make([]uint32, len(some)+overrun), make([]uint32, len(some))
			n, specials, high := separateVectors(got, some, 5, ';', '\'')
			m, twinSpecials, twinHigh := separateBytes(twin, some, 5, ';', '\'')
			if !slices.Equal(got[:n], twin[:m]) || specials != twinSpecials || high != twinHigh {
				t.Fatalf("AVX2 is wrong for %q", some)
			}
		}

		var chosen []uint32
		for at := random.IntN(9); at+1 < len(marks) && len(chosen) < len(marks)%40; at += 1 + random.IntN(9) {
			chosen = append(chosen, uint32(at))
		}
		got, twin := make([]uint32, 2*len(chosen)), make([]uint32, 2*len(chosen))
		if Between(got, marks, chosen) != betweenEach(twin, marks, chosen) || !slices.Equal(got, twin) {
			t.Fatalf("between %v of %v: got %v, want %v", chosen, marks, got, twin)
		}
	}
}

func TestSqueezing(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	var s Squeezed
	for range 500 {
		data := randomBytes(random, "a-bcdefghijklmnopqrstuvwxyz")
		var want []byte
		var places, wantPlaces []uint32
		for i, b := range data {
			if places, wantPlaces = append(places, uint32(i)), append(wantPlaces, uint32(len(want))); b != '-' {
				want = append(want, b)
			}
		}
		s.Fill(data, NewSet('-').Mask(nil, data))
		if s.Move(places); !slices.Equal(s.Data, want) || !slices.Equal(places, wantPlaces) {
			t.Fatalf("%q gives %q", data, s.Data)
		}
	}
}

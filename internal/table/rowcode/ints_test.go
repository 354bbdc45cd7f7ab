package rowcode

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestColumnsOfIntsAgreeWithTheirTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		numbers, flip := make([]int64, 1+random.IntN(300)), -int64(round%2)
		var bounds, places []uint32
		for i := range numbers {
			numbers[i] = int64(random.Uint64()) >> random.IntN(65)
			bounds, places = append(bounds, uint32(IntBytes*i), uint32(IntBytes*i)), append(places, uint32(IntBytes*i))
		}
		data, twinData, twinBounds := make([]byte, IntBytes*len(numbers)), make([]byte, IntBytes*len(numbers)), slices.Clone(bounds)
		PutInts(data, bounds, numbers, flip)
		if putEachInt(twinData, twinBounds, numbers, flip); !slices.Equal(data, twinData) || !slices.Equal(bounds, twinBounds) {
			t.Fatalf("%v is written as %x, want %x", numbers, data, twinData)
		}

		null := random.IntN(2 * len(numbers))
		if null < len(numbers) {
			data[IntBytes*null] = nullLast
		}
		got := make([]int64, 3*len(numbers))
		if done := GetInts(got, 3, data, places, flip); done != min(null, len(numbers)) {
			t.Fatalf("read %d of %d numbers, with a null at %d", done, len(numbers), null)
		}
		for i, want := range numbers[:min(null, len(numbers))] {
			if got[3*i] != want || places[i] != bounds[2*i+1] {
				t.Fatalf("%d is read as %d", want, got[3*i])
			}
		}
	}
}

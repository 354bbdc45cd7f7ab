package shuffle

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomBatch(random *rand.Rand, n int) *Batch {
	b, longest := new(Batch), []int{1, 17, 70, 130}[random.IntN(4)]
	for range n {
		s := make([]byte, random.IntN(longest))
		for i := range s {
			s[i] = byte(random.Uint32())
		}
		b.Append(s)
	}
	b.Data = slices.Clip(append(b.Data, make([]byte, random.IntN(2*moveBytes))...))
	return b
}

func TestScatterAgreesWithItsPortableTwin(t *testing.T) {
	const guard = 0xee
	total := 0
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		places, room := make([]uint32, random.IntN(step)), random.IntN(4000)
		for i := range places {
			places[i] = random.Uint32N(3)
		}
		keys, values := randomBatch(random, len(places)), randomBatch(random, len(places))
		var got, want [3]tail
		for i := range got {
			got[i].chunk, want[i].chunk = bytes.Repeat([]byte{guard}, room+moveBytes)[:room], make([]byte, room)
		}
		done := scatter(got[:], places, keys, values)
		if wanted := scatterPortably(want[:], places, keys, values); done != wanted {
			t.Fatalf("seed %d: did %d records, want %d", seed, done, wanted)
		}
		for i, g := range got {
			if w := want[i]; g.records != w.records || !bytes.Equal(g.chunk[:g.used], w.chunk[:w.used]) {
				t.Fatalf("seed %d: bucket %d differs", seed, i)
			}
			if bytes.Count(g.chunk[room:room+moveBytes], []byte{guard}) != moveBytes {
				t.Fatalf("seed %d: bucket %d was written past its end", seed, i)
			}
		}
		total += done
	}
	if total < 10_000 {
		t.Errorf("only %d records took the short way", total)
	}
}

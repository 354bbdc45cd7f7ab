package scan

import (
	"math/rand/v2"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory/memorytest"
)

func TestMayContainLooksForThreeBytes(t *testing.T) {
	random, room := rand.New(rand.NewPCG(7, 8)), memorytest.Guarded(t, 300)
	for range 2000 {
		data, letters := memorytest.Last(room, make([]byte, random.IntN(300))), 2+random.IntN(6)
		part := make([]byte, 1+random.IntN(40)>>random.IntN(5))
		for _, text := range [][]byte{data, part} {
			for i := range text {
				text[i] = byte(0x7e + random.IntN(letters))
			}
		}
		got, bounds := make([]int64, random.IntN(10)), []uint32{}
		for range got {
			start := random.IntN(len(data) + 1)
			bounds = append(bounds, uint32(start), uint32(start+random.IntN(len(data)-start+1)))
		}
		MayContain(got, data, bounds, part)
		for i, answer := range got {
			text, middle, last := data[bounds[2*i]:bounds[2*i+1]], len(part)/2, len(part)-1
			want := !hasVectors || cap(text) < len(text)+32
			for at := range len(text) - last {
				want = want || text[at] == part[0] && text[at+middle] == part[middle] && text[at+last] == part[last]
			}
			if answer != 0 && answer != 1 || want != (answer == 1) {
				t.Fatalf("%x in %x gives %d", part, text, answer)
			}
		}
	}
}

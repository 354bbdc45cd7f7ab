package rdd_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestTextIsAsFmtPrintsIt(t *testing.T) {
	type label string
	type plain struct {
		Name   label
		small  int8
		Count  uint64
		shares [2]float32
		Mean   float64
		Inner  struct{ ok bool }
		None   struct{}
		Bytes  [2]byte
	}
	type timed struct{ Took, hidden time.Duration }
	type record = rdd.Pair[rdd.Pair[int, string], rdd.Pair[plain, timed]]

	random := rand.New(rand.NewPCG(1, 2))
	floats := []float64{0, math.Copysign(0, -1), 0.1, 1e-5, 1e6, 1e20, 1e21, math.Inf(1), math.Inf(-1), math.NaN()}
	records, want := make([]record, 500), make([]string, 500)
	for i := range records {
		n, x := int(random.Uint64())>>random.IntN(64), floats[i%len(floats)]
		p := plain{Name: label(fmt.Sprint(i)), small: int8(n), Count: uint64(n), shares: [2]float32{float32(x), random.Float32()}, Mean: x}
		p.Inner.ok, p.Bytes[1] = n > 0, byte(n)
		key, took := rdd.Pair[int, string]{n, "some text"[:i%10]}, timed{time.Duration(n), time.Second}
		records[i], want[i] = record{key, rdd.Pair[plain, timed]{p, took}}, fmt.Sprintf("%v\t%v\t%v\t%v", key.Key, key.Value, p, took)
	}
	s, out := sessionFor(t, rdd.Config{}), t.TempDir()+"/out"
	wantEqual(t, "the lines", collected(t, must(rdd.TextFile(s, out), rdd.SaveText(t.Context(), rdd.Parallelize(s, records), out))), want)
}

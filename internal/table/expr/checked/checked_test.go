package checked

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestWhatIsDoneIsExactAndInRange(t *testing.T) {
	const limit = 1e18 - 1
	edges := []int64{math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32, math.MinInt32 - 1, math.MaxInt32 + 1, 1e9, -1e9, 1 << 62, -1 << 62}
	for name, op := range map[string]struct {
		quick func(out, xs, ys []int64) int
		exact func(z, x, y *big.Int) *big.Int
	}{
		"+": {Add, (*big.Int).Add}, "-": {Subtract, (*big.Int).Sub},
		"*": {func(out, xs, ys []int64) int { return Multiply(out, xs, ys, limit) }, (*big.Int).Mul},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		for range 5000 {
			n := 1 + random.IntN(20)
			xs, ys, out := make([]int64, n), make([]int64, n), make([]int64, n)
			for i := range n {
				xs[i], ys[i] = random.Int64N(2000)-1000, random.Int64N(2000)-1000
			}
			hard := random.IntN(n)
			xs[hard], ys[hard] = edges[random.IntN(len(edges))], edges[random.IntN(len(edges))]
			done := op.quick(out, xs, ys)
			if hasVectors && done < hard&^3 {
				t.Fatalf("%s stopped at %d, before %d", name, done, hard)
			}
			for i, got := range out[:done] {
				if want := op.exact(new(big.Int), big.NewInt(xs[i]), big.NewInt(ys[i])); want.Cmp(big.NewInt(got)) != 0 || name == "*" && max(got, -got) > limit {
					t.Fatalf("%d %s %d gave %d", xs[i], name, ys[i], got)
				}
			}
		}
	}
}

func TestFloatsThatAreDoneAreRightAndFinite(t *testing.T) {
	random, edges := rand.New(rand.NewPCG(3, 4)), []float64{0, math.MaxFloat64, -math.MaxFloat64, 5e-324, math.Inf(1), math.NaN()}
	for range 5000 {
		n, op := 1+random.IntN(20), "+-*/"[random.IntN(4)]
		xs, ys, out := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range n {
			xs[i], ys[i] = random.NormFloat64(), random.NormFloat64()
		}
		hard := random.IntN(n)
		xs[hard], ys[hard] = edges[random.IntN(len(edges))], edges[random.IntN(len(edges))]
		done := Floats(op, out, xs, ys)
		if hasVectors && done < hard&^3 {
			t.Fatalf("%c stopped at %d, before %d", op, done, hard)
		}
		for i, got := range out[:done] {
			x, y := xs[i], ys[i]
			if got != map[byte]float64{'+': x + y, '-': x - y, '*': x * y, '/': x / y}[op] || math.IsInf(got, 0) {
				t.Fatalf("%v %c %v gave %v", x, op, y, got)
			}
		}
	}
}

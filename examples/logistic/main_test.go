package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/rddbatch/rddbatch/examples/internal/exampletest"
	"github.com/rddbatch/rddbatch/rdd"
)

func TestMain(m *testing.M) {
	rdd.Init()
	m.Run()
}

// The two points mirror each other, so each round adds the same multiple of the first.
func TestLogistic(t *testing.T) {
	var weight float64
	for range rounds {
		weight += 1 - 1/(1+math.Exp(-5*weight))
	}
	want := []string{fmt.Sprintf("0\t%.6f", weight), fmt.Sprintf("1\t%.6f", -2*weight)}
	for i := 2; i < len(vector{}); i++ {
		want = append(want, fmt.Sprintf("%d\t0.000000", i))
	}
	exampletest.Check(t, run, "1 1 -2 0 0 0 0 0 0 0 0\n0 -1 2 0 0 0 0 0 0 0 0\n", want...)
}

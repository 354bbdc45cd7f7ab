package main

import (
	"fmt"
	"testing"

	"github.com/rddbatch/rddbatch/examples/internal/exampletest"
)

func TestPagerank(t *testing.T) {
	a, b, c := 1.0, 1.0, 1.0
	for range rounds {
		a, b, c = 0.15+0.85*c, 0.15+0.85*a/2, 0.15+0.85*(a/2+b)
	}
	exampletest.Check(t, run, "1\t2\n1\t3\n2\t3\n3\t1\n",
		fmt.Sprintf("1\t%.6f", a), fmt.Sprintf("2\t%.6f", b), fmt.Sprintf("3\t%.6f", c))
}

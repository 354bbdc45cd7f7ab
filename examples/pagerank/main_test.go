package main

import (
	"context"
	"fmt"
	"testing"

	"github.com/rddbatch/rddbatch/examples/internal/exampletest"
	"github.com/rddbatch/rddbatch/rdd"
)

func TestMain(m *testing.M) {
	rdd.Init()
	m.Run()
}

func TestPagerank(t *testing.T) {
	a, b, c := 1.0, 1.0, 1.0
	for range rounds {
		a, b, c = 0.15+0.85*c, 0.15+0.85*a/2, 0.15+0.85*(a/2+b)
	}
	checkpointing := func(ctx context.Context, config rdd.Config, in, out string) error {
		return run(ctx, config, in, out, t.TempDir()+"/ranks")
	}
	exampletest.Check(t, checkpointing, "1\t2\n1\t3\n2\t3\n3\t1\n",
		fmt.Sprintf("1\t%.6f", a), fmt.Sprintf("2\t%.6f", b), fmt.Sprintf("3\t%.6f", c))
}

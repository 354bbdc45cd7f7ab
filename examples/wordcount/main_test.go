package main

import (
	"testing"

	"github.com/rddbatch/rddbatch/examples/internal/exampletest"
	"github.com/rddbatch/rddbatch/rdd"
)

func TestMain(m *testing.M) {
	rdd.Init()
	m.Run()
}

func TestWordcount(t *testing.T) {
	exampletest.Check(t, run, "to be or\nnot to  be\n", "be\t2", "not\t1", "or\t1", "to\t2")
}

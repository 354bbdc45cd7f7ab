package rdd_test

import (
	"os"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestMain(m *testing.M) {
	if os.Getenv("TEST_EXIT_BEFORE_INIT") != "" {
		os.Exit(2)
	}
	rdd.Init()
	m.Run()
}

package rdd_test

import (
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestMain(m *testing.M) {
	rdd.Init()
	m.Run()
}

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

func TestSessions(t *testing.T) {
	const log = `2026-03-01T11:00:01Z ada /c
2026-03-01T10:00:00Z ada /a
2026-03-01T12:10:00+02:00 bob /a
2026-03-01T10:30:00Z ada /b
`
	exampletest.Check(t, run, log,
		"ada\t2026-03-01T10:00:00Z\t1800\t2", "ada\t2026-03-01T11:00:01Z\t0\t1", "bob\t2026-03-01T10:10:00Z\t0\t1")
}

package main

import (
	"testing"

	"github.com/rddbatch/rddbatch/examples/internal/exampletest"
)

func TestCustomSource(t *testing.T) {
	const readings = "\x00\x00\x00\x01\x00\x00\x00\x05" + "\x00\x00\x00\x02\xff\xff\xff\xff" + "\x00\x00\x00\x01\x00\x00\x01\x00"
	exampletest.CheckLocal(t, run, readings, "1\t256", "2\t-1")
	if err := run(t.Context(), exampletest.Folder(t, readings[1:]), t.TempDir()+"/out"); err == nil {
		t.Error("a file that is cut short was read")
	}
}

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestMain(m *testing.M) {
	rdd.Init()
	m.Run()
}

func TestWorkersWriteWhatOneProcessDoes(t *testing.T) {
	dir := t.TempDir()
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintln(&text, i*7919%1009, i%13)
	}
	in := filepath.Join(dir, "in.txt")
	writeFile(t, in, text.String())
	for _, job := range [][]string{{"wordcount"}, {"sort", "-k", "1,1n"}} {
		here, there := filepath.Join(dir, job[0]), filepath.Join(dir, job[0]+"-workers")
		succeed(t, append(job, in, here)...)
		succeed(t, append(job, in, there, "--workers", "2", "--split-size", "30KB")...)
		if joinedParts(t, here) != joinedParts(t, there) {
			t.Errorf("%s gives another result on workers", job[0])
		}
	}
}

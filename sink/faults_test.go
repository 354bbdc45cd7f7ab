package sink_test

import (
	"crypto/rand"
	"os"
	"testing"

	"github.com/rddbatch/rddbatch/sink/sinktest"
)

func TestFaultsOnLocalDisk(t *testing.T) {
	// Thousands of jobs flush to disk, so they do it in memory where they can.
	if _, err := os.Stat("/dev/shm"); err == nil {
		t.Setenv("GOTMPDIR", "/dev/shm")
	}
	sinktest.Run(t, sinktest.Place{Resolver: &world{}, Root: (*testing.T).TempDir})
}

func TestFaultsOnObjectStore(t *testing.T) {
	w := &world{}
	sinktest.Run(t, sinktest.Place{
		Resolver:    w,
		Root:        func(*testing.T) string { return "mem:///" + rand.Text() },
		OpenUploads: func(_ *testing.T, url string) []string { return w.bucket(url).openUploads() },
	})
}

package sink_test

import (
	"crypto/rand"
	"os"
	"testing"

	"github.com/rddbatch/rddbatch/sink/sinktest"
)

// TestMain keeps the files in memory where it can, as thousands of jobs flush them.
func TestMain(m *testing.M) {
	if dir, err := os.MkdirTemp("/dev/shm", "sink"); err == nil {
		defer os.RemoveAll(dir)
		os.Setenv("GOTMPDIR", dir)
	}
	m.Run()
}

func TestFaultsOnLocalDisk(t *testing.T) {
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

package scratch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAbandonedFoldersAreRemoved(t *testing.T) {
	parent := t.TempDir()
	var paths []string
	for i := range 3 {
		f, err := New(parent, "test-")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = f.Remove() })
		readOnly := filepath.Join(f.Path, "read-only")
		if err := os.MkdirAll(filepath.Join(readOnly, "inner"), 0o700); err != nil || os.Chmod(readOnly, 0o500) != nil {
			t.Fatal("cannot fill the folder:", err)
		}
		if paths = append(paths, f.Path); i == 1 {
			f.lock.Close() // as a kill would
		}
	}
	for i, path := range paths {
		if _, err := os.Stat(path); (err != nil) != (i == 1) {
			t.Errorf("folder %d: %v", i, err)
		}
	}
}

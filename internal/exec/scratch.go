package exec

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rddbatch/rddbatch/source"
)

const scratchPrefix = "rddbatch-shuffle-"

// A Scratch is a private folder for the map outputs of workers on this host. It
// is locked while its process lives, by which others know when to delete it.
type Scratch struct {
	Path string
	lock *os.File
}

// NewScratch makes a folder in dir, and deletes those of dead processes.
func NewScratch(dir string) (*Scratch, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(dir) // one that cannot be listed may still be written to
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			if abandoned, err := lockScratch(filepath.Join(dir, entry.Name())); err == nil {
				_ = abandoned.Remove() // the next run tries again
			}
		}
	}
	// Until a new folder is locked, another process may take it for abandoned.
	for range 10 {
		var path string
		if path, err = os.MkdirTemp(dir, scratchPrefix); err != nil {
			break
		}
		var s *Scratch
		if s, err = lockScratch(path); err == nil {
			return s, nil
		}
		_ = os.Remove(path)
	}
	return nil, fmt.Errorf("making a temporary folder: %w", err)
}

func lockScratch(path string) (*Scratch, error) {
	lock, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return &Scratch{path, lock}, nil
}

// Remove deletes the folder.
func (s *Scratch) Remove() error {
	defer s.lock.Close()
	return os.RemoveAll(s.Path)
}

// A scratchFile is a local file that need not outlast a power cut, and so does
// not wait for the disk.
type scratchFile struct{ *os.File }

func createScratch(_ context.Context, name string) (source.Writer, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return scratchFile{file}, err
}

func (f scratchFile) Abort() {
	if f.Close() == nil { // it was still open
		_ = os.Remove(f.Name())
	}
}

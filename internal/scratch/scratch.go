// Package scratch makes private temporary folders that do not outlast their
// process for long. A folder is locked while its process lives. One that nobody has
// locked was left by a killed process, and the next to make one deletes it.
package scratch

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A Folder is a locked temporary folder.
type Folder struct {
	Path string // absolute
	lock *os.File
}

// New makes a folder in dir, and deletes the abandoned ones with the same prefix.
func New(dir, prefix string) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(dir) // one that cannot be listed may still be written to
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			if abandoned, err := lock(filepath.Join(dir, entry.Name())); err == nil {
				_ = abandoned.Remove() // the next run tries again
			}
		}
	}
	// Until a new folder is locked, another process may take it for abandoned.
	for range 10 {
		var path string
		if path, err = os.MkdirTemp(dir, prefix); err != nil {
			break
		}
		var f *Folder
		if f, err = lock(path); err == nil {
			return f, nil
		}
		_ = os.Remove(path)
	}
	return nil, fmt.Errorf("making a temporary folder: %w", err)
}

// lock locks a folder that is this user's, and is still there.
func lock(path string) (*Folder, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	var stat syscall.Stat_t
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		err = syscall.Lstat(path, &stat)
	}
	if err == nil && int(stat.Uid) != os.Geteuid() {
		err = fs.ErrPermission
	}
	if err != nil {
		file.Close()
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return &Folder{path, file}, nil
}

// Remove deletes the folder.
func (f *Folder) Remove() error {
	defer f.lock.Close()
	return RemoveAll(f.Path)
}

// RemoveAll deletes a folder, even if a script has made parts of it read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

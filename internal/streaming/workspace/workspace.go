// Package workspace gives tasks their folders: a private one each, with links to
// the job's side files and archives, which a process fetches once.
//
// All of it lies in one locked folder. One that nobody has locked was left by a
// killed process, and the next to start removes it.
package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/rddbatch/rddbatch/source"
)

const (
	livePrefix = "rddbatch-streaming-"
	newPrefix  = "rddbatch-new-"
)

// A File is something that appears in each task's folder. It is plain data.
type File struct {
	URL, Name string
	Archive   bool

	// InPlace says that URL is a local path, to be linked to and not copied.
	InPlace bool
}

// A Workspace is one process's folder for one job. It is safe for concurrent use.
type Workspace struct {
	parent string
	stores source.Resolver
	files  []File

	mu   sync.Mutex
	root *os.File // locked; nil until a task needs it
}

// New returns a workspace in the folder parent. It touches nothing yet.
func New(parent string, stores source.Resolver, files []File) *Workspace {
	return &Workspace{parent: parent, stores: stores, files: files}
}

// Close removes the workspace. No task may be running.
func (w *Workspace) Close() {
	if w.root != nil {
		Remove(w.root.Name())
		w.root.Close()
		w.root = nil
	}
}

// A Folder is where one attempt works.
type Folder struct {
	Root string // holds the others, and is the attempt's to remove
	Work string // with the links
	Temp string
}

// NewFolder makes a folder for an attempt.
func (w *Workspace) NewFolder(ctx context.Context) (Folder, error) {
	root, err := w.prepare(ctx)
	if err != nil {
		return Folder{}, err
	}
	own, err := os.MkdirTemp(root, "task-")
	if err != nil {
		return Folder{}, err
	}
	f := Folder{Root: own, Work: filepath.Join(own, "work"), Temp: filepath.Join(own, "work", "tmp")}
	err = os.Mkdir(f.Work, 0o700)
	for _, file := range w.files {
		target := filepath.Join(root, "files", file.Name)
		if file.InPlace {
			target = file.URL
		}
		if file.Name == "tmp" {
			f.Temp = filepath.Join(own, "tmp")
		}
		err = cmp.Or(err, os.Symlink(target, filepath.Join(f.Work, file.Name)))
	}
	return f, cmp.Or(err, os.Mkdir(f.Temp, 0o700))
}

// prepare fetches the files, unless that is done. After a failure the next
// attempt starts afresh.
func (w *Workspace) prepare(ctx context.Context) (root string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.root != nil {
		return w.root.Name(), nil
	}
	parent, err := filepath.Abs(w.parent)
	if err == nil {
		removeAbandoned(parent)
		w.root, err = createLocked(parent)
	}
	if err != nil {
		return "", fmt.Errorf("making the tasks' folder: %w", err)
	}
	if err := w.fetchAll(ctx); err != nil {
		w.Close()
		return "", err
	}
	return w.root.Name(), nil
}

// createLocked gives the folder its lasting name only once it is locked.
func createLocked(parent string) (*os.File, error) {
	fresh, err := os.MkdirTemp(parent, newPrefix)
	if err != nil {
		return nil, err
	}
	name := filepath.Join(parent, livePrefix+strings.TrimPrefix(filepath.Base(fresh), newPrefix))
	fd, err := lock(fresh)
	if err != nil {
		Remove(fresh)
		return nil, err
	}
	locked := os.NewFile(uintptr(fd), name)
	if err := os.Rename(fresh, name); err != nil {
		Remove(fresh)
		locked.Close()
		return nil, err
	}
	return locked, nil
}

func lock(dir string) (fd int, err error) {
	if fd, err = syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0); err != nil {
		return 0, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	if err := syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		syscall.Close(fd)
		return 0, &fs.PathError{Op: "lock", Path: dir, Err: err}
	}
	return fd, nil
}

func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent) // making our own folder reports what is wrong
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), livePrefix) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if fd, err := lock(dir); err == nil {
			var stat syscall.Stat_t
			if syscall.Fstat(fd, &stat) == nil && int(stat.Uid) == os.Geteuid() {
				Remove(dir)
			}
			syscall.Close(fd)
		}
	}
}

// Remove removes a folder, even if a script has made parts of it read-only. What
// still stays is left for the next run.
func Remove(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

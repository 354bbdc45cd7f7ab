// Package workspace gives tasks their folders: a private one each, with links to
// the job's side files and archives, which a process fetches once.
package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/rddbatch/rddbatch/internal/scratch"
	"github.com/rddbatch/rddbatch/source"
)

const prefix = "rddbatch-streaming-"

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
	root *scratch.Folder // nil until a task needs it

	discarding sync.WaitGroup
}

// New returns a workspace in the folder parent. It touches nothing yet.
func New(parent string, stores source.Resolver, files []File) *Workspace {
	return &Workspace{parent: parent, stores: stores, files: files}
}

// Close removes the workspace. No task may be running.
func (w *Workspace) Close() {
	w.discarding.Wait()
	if w.root != nil {
		_ = w.root.Remove() // what stays is left for the next run
		w.root = nil
	}
}

// A Folder is where one attempt works.
type Folder struct {
	Root string // holds the others, and is the attempt's to discard
	Work string // with the links
	Temp string
}

// Discard removes a folder while the next task runs, since the disk may be slow
// to. What stays goes with the workspace.
func (w *Workspace) Discard(f Folder) {
	if f.Root != "" {
		w.discarding.Go(func() { _ = scratch.RemoveAll(f.Root) })
	}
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
		return w.root.Path, nil
	}
	if w.root, err = scratch.New(w.parent, prefix); err != nil {
		return "", err
	}
	if err := w.fetchAll(ctx); err != nil {
		w.Close()
		return "", err
	}
	return w.root.Path, nil
}

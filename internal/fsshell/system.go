package fsshell

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/hdfs"
	"github.com/rddbatch/rddbatch/source/local"
	"github.com/rddbatch/rddbatch/source/s3"
)

// A fileSystem is a store with what Hadoop's FileSystem has besides. A store that
// keeps no owners, modes, times or replicas ignores changes to them, as there.
type fileSystem interface {
	source.Store

	status(path string) (status, error)
	children(dir string) ([]status, error) // by name
	summarize(status) (summary, error)
	capacity(path string) (size, used, available int64, err error)
	allows(path string, access uint32) (bool, error)

	// write makes a file appear whole, or not at all. Unless replace is set it spares
	// one that has come meanwhile, on the stores that can rename.
	write(path string, replace bool, fill func(io.Writer) error) error
	append(path string, r io.Reader) error
	mkdirAll(dir string) error
	rename(from status, to string) error

	// remove deletes a file or a folder, which must be empty unless all is set.
	remove(target status, all bool) error

	chmod(path string, mode uint32) error
	chown(path, owner, group string) error                    // "" keeps one
	setTimes(path string, modified, accessed time.Time) error // zero keeps one
	setReplication(path string, replicas int) error

	enforcesTrash() (bool, error)
}

// A status is what -ls and -stat show. Its File cannot be opened.
type status struct {
	source.File
	mode           uint32 // as in chmod
	owner, group   string
	replicas       int
	accessed       time.Time
	hasACL, isLink bool

	// unsized marks a local file that is read once, to its end: a pipe, or one of /proc.
	unsized bool
}

const (
	sticky = 0o1000

	// nominalBlockSize is what Hadoop reports of stores that have no blocks.
	nominalBlockSize = 32 << 20

	// draftSuffix marks a file that is being written.
	draftSuffix = "._COPYING_"
)

// A summary is the totals of a file or a folder. A quota is negative if unset.
type summary struct {
	folders, files, bytes, stored int64
	nameQuota, spaceQuota         int64
}

func (s *shell) systemOf(store source.Store) fileSystem {
	switch store := store.(type) {
	case *hdfs.Store:
		return hdfsSystem{store, s.ctx}
	case *s3.Store:
		return s3System{store, s.ctx}
	}
	return localSystem{local.Store{}, s.ctx}
}

// uriOf spells a path in full.
func uriOf(system fileSystem, path string) string {
	url := system.URL(path)
	if strings.HasPrefix(url, "/") {
		return "file://" + url
	}
	return url
}

// addUp makes a summary by walking.
func addUp(system fileSystem, top status) (summary, error) {
	total := summary{nameQuota: -1, spaceQuota: -1}
	for pending := []status{top}; len(pending) > 0; pending = pending[1:] {
		if next := pending[0]; !next.IsDir {
			total.files++
			total.bytes += next.Size
		} else if total.folders++; !next.isLink {
			children, err := system.children(next.Path)
			if err != nil {
				return summary{}, err
			}
			pending = append(pending, children...)
		}
	}
	total.stored = total.bytes
	return total, nil
}

// create writes a file in place, and leaves none if that fails.
func create(ctx context.Context, store source.Store, path string, fill func(io.Writer) error) error {
	w, err := store.Create(ctx, path)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := fill(w); err != nil {
		return err
	}
	return w.Close()
}

// createByDraft writes a file under another name, and has move give it its own.
func createByDraft(ctx context.Context, store source.Store, path string, fill func(io.Writer) error, move func(from, to string) error) error {
	err := create(ctx, store, path+draftSuffix, fill)
	if err != nil {
		return err
	}
	if err = move(path+draftSuffix, path); err != nil {
		_ = store.RemoveAll(ctx, path+draftSuffix) // the first failure says more
	}
	return err
}

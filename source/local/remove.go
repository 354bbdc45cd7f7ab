package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rddbatch/rddbatch/internal/dirsync"
)

// RemoveAll deletes name and all below it. It deletes links, not their targets.
func (Store) RemoveAll(ctx context.Context, name string) error {
	if err := context.Cause(ctx); err != nil {
		return pathError("remove", name, err)
	}
	if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if path.IsAbs(name) && name == path.Clean(name) { // or it might lead through a link
		empty(unix.AT_FDCWD, name)
	}
	if err := os.RemoveAll(name); err != nil {
		return pathError("remove", name, err)
	}
	return pathError("remove", name, dirsync.Sync(ctx, path.Dir(name)))
}

// empty deletes what is in a folder, with several cores if that is much. It follows
// no link, and passes over failures, which [os.RemoveAll] then meets and reports.
func empty(parent int, name string) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	folder := os.NewFile(uintptr(fd), name)
	defer folder.Close()
	children, _ := folder.Readdirnames(-1)
	_ = inSpans(len(children), func(first, end int) error {
		for _, child := range children[first:end] {
			if unix.Unlinkat(fd, child, 0) != nil {
				empty(fd, child)
				_ = unix.Unlinkat(fd, child, unix.AT_REMOVEDIR)
			}
		}
		return nil
	})
}

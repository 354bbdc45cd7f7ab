package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/rddbatch/rddbatch/internal/dirsync"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/internal/access"
)

var (
	_ source.Renamer = Store{}
	_ source.Linker  = Store{}
)

// CreateExclusive writes data under a longer name and then gives it its own.
func (s Store) CreateExclusive(ctx context.Context, name string, data []byte) error {
	draft := name + "." + rand.Text()
	file, err := createEmpty(ctx, draft)
	if err != nil {
		return pathError("create", name, err)
	}
	defer os.Remove(draft)
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return pathError("create", name, err)
	}
	// A link is exclusive on NFS too, where a rename is not.
	err = syscall.Link(draft, name)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EPERM) {
		return s.Rename(ctx, draft, name)
	}
	if err == nil {
		err = dirsync.Sync(ctx, path.Dir(name))
	}
	return pathError("create", name, err)
}

// Touch makes an empty file, without waiting for the disk.
func (Store) Touch(ctx context.Context, name string) error {
	file, err := createEmpty(ctx, name)
	if err == nil {
		err = file.Close()
	}
	return pathError("create", name, err)
}

func createEmpty(ctx context.Context, name string) (*os.File, error) {
	if err := cmp.Or(context.Cause(ctx), makeFolders(ctx, path.Dir(name))); err != nil {
		return nil, err
	}
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
}

// Remove deletes a file or an empty folder, without waiting for the disk.
func (Store) Remove(ctx context.Context, name string) error {
	err := context.Cause(ctx)
	if err == nil {
		err = os.Remove(name)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) { // the latter is "not empty"
		return nil
	}
	return pathError("remove", name, err)
}

// CopyAccess copies the mode and the group. Some file systems keep neither, and
// only a member may give a file to a group.
func (Store) CopyAccess(ctx context.Context, model, name string) error {
	from, fromErr := os.Stat(model)
	to, toErr := os.Stat(name)
	if err := cmp.Or(context.Cause(ctx), fromErr, toErr); err != nil {
		return pathError("chmod", name, err)
	}
	_ = os.Chown(name, -1, int(from.Sys().(*syscall.Stat_t).Gid))
	err := os.Chmod(name, access.Like(from.Mode(), to.IsDir()))
	if errors.Is(err, syscall.EPERM) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return pathError("chmod", name, err)
}

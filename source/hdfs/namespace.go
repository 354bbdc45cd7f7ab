package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"syscall"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// Fields of the requests to delete, rename2 and mkdirs, and of FsPermissionProto.
const (
	deleteRecursive = 2

	renameTarget    = 2
	renameOverwrite = 3

	mkdirsMasked   = 2
	mkdirsParents  = 3
	mkdirsUnmasked = 4

	permissionBits = 1
)

func permission(mode fs.FileMode) wire.Message {
	return wire.Message{}.Uint(permissionBits, uint64(mode))
}

// RemoveAll deletes path and all below it, bypassing the trash.
func (s *Store) RemoveAll(ctx context.Context, path string) error {
	if path == "/" { // the NameNode would answer as it does for a missing path
		return s.fail("remove", path, fs.ErrPermission)
	}
	_, err := s.call(ctx, "delete", about(path).Bool(deleteRecursive, true))
	if isMissing(err) {
		return nil
	}
	return s.fail("remove", path, err)
}

// MkdirAll makes the folder dir and those above it. It refuses a folder in which
// Create would refuse to write.
func (s *Store) MkdirAll(ctx context.Context, dir string) error {
	err := s.checkFolder(ctx, dir)
	if err == nil {
		// The unmasked mode takes effect under a default ACL.
		_, err = s.call(ctx, "mkdirs", about(dir).Bool(mkdirsParents, true).
			Bytes(mkdirsMasked, permission(fs.ModePerm&^s.settings.umask)).Bytes(mkdirsUnmasked, permission(fs.ModePerm)))
	}
	return s.fail("mkdir", dir, err)
}

// checkFolder checks the layout that new files in dir would inherit, from dir or
// from the nearest folder above it that exists.
func (s *Store) checkFolder(ctx context.Context, dir string) error {
	status, err := s.status(ctx, dir)
	switch {
	case isMissing(err) && dir != path.Dir(dir):
		return s.checkFolder(ctx, path.Dir(dir))
	case err != nil:
		return err
	case !isFolder(status):
		return retry.Permanent(syscall.ENOTDIR)
	}
	return checkLayout(status)
}

// Rename moves a file or a folder atomically. The folder that is to hold it must
// exist. If to exists, Rename changes nothing and fails with fs.ErrExist.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	moved, err := s.status(ctx, from)
	if err != nil {
		return s.fail("rename", from, err)
	}
	_, err = s.call(ctx, "rename2", about(from).Text(renameTarget, to).Bool(renameOverwrite, false))
	// A NameNode without a retry cache fails the repeat of a rename that worked.
	if remote, ok := errors.AsType[*rpc.RemoteError](err); ok && remote.Repeated {
		if found, err := s.status(ctx, to); err == nil && found.GetFileId() == moved.GetFileId() {
			return nil
		}
	}
	if errors.Is(explain(err), fs.ErrExist) {
		return s.fail("rename", to, err)
	}
	// A file and a folder in each other's way raise a bare IOException.
	if remote, ok := errors.AsType[*rpc.RemoteError](err); ok && remote.Exception() == "IOException" {
		if _, err := s.status(ctx, to); err == nil {
			return s.fail("rename", to, retry.Permanent(fs.ErrExist))
		}
	}
	return s.fail("rename", from, err)
}

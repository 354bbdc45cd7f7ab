package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/internal/access"
)

var _ source.Renamer = (*Store)(nil)

// CreateExclusive writes data under a longer name and then gives it its own.
// HDFS's exclusive create would show the file while it is still empty.
func (s *Store) CreateExclusive(ctx context.Context, path string, data []byte) error {
	draft := path + "." + rand.Text()
	if err := s.writeFile(ctx, draft, data); err != nil {
		return err
	}
	err := s.Rename(ctx, draft, path)
	if err != nil {
		_ = s.Remove(ctx, draft) // else it goes with the run's other files
	}
	return err
}

// Touch makes an empty file, which needs no DataNode.
func (s *Store) Touch(ctx context.Context, path string) error { return s.writeFile(ctx, path, nil) }

func (s *Store) writeFile(ctx context.Context, path string, data []byte) error {
	w, err := s.Create(ctx, path)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Close()
}

// Remove deletes a file or an empty folder.
func (s *Store) Remove(ctx context.Context, path string) error {
	_, err := s.call(ctx, "delete", about(path).Bool(deleteRecursive, false))
	if remote, ok := errors.AsType[*rpc.RemoteError](err); isMissing(err) || ok && remote.Exception() == "PathIsNotEmptyDirectoryException" {
		return nil
	}
	return s.fail("remove", path, err)
}

// Fields of the requests to setPermission and setOwner.
const (
	setPermissionMode = 2
	setOwnerGroup     = 3
)

// CopyAccess copies the mode and the group, but not an ACL.
func (s *Store) CopyAccess(ctx context.Context, model, path string) error {
	from, err := s.status(ctx, model)
	if err != nil {
		return s.fail("stat", model, err)
	}
	to, err := s.status(ctx, path)
	if err != nil {
		return s.fail("stat", path, err)
	}
	if from.GetGroup() != to.GetGroup() {
		_, _ = s.call(ctx, "setOwner", about(path).Text(setOwnerGroup, from.GetGroup())) // only a member may
	}
	mode := fs.FileMode(from.GetPermission().GetPerm()).Perm()
	if isFolder(from) {
		mode |= fs.ModeDir
	}
	_, err = s.call(ctx, "setPermission", about(path).Bytes(setPermissionMode, permission(access.Like(mode, isFolder(to)))))
	return s.fail("chmod", path, err)
}

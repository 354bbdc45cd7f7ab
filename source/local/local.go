// Package local is the [source.Store] for the machine's own file systems.
//
// Symbolic links are followed. Only regular files can be read, since a job
// splits its input by size and may read a part of it twice. What is written is
// on disk, name and all, by the time that the call returns.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/dirsync"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// Store is the local file system. Its zero value is ready to use.
type Store struct{}

var _ source.Store = Store{}

var errNotRegular = retry.Permanent(errors.New("a pipe, socket or device is not supported; use a regular file"))

// URL returns name itself.
func (Store) URL(name string) string { return name }

// Stat describes the file or folder at name, and refuses anything else.
func (Store) Stat(ctx context.Context, name string) (source.File, error) {
	if err := context.Cause(ctx); err != nil {
		return source.File{}, pathError("stat", name, err)
	}
	info, err := os.Stat(name)
	if err == nil && !isFileOrFolder(info) {
		err = errNotRegular
	}
	if err != nil {
		return source.File{}, pathError("stat", name, err)
	}
	return describe(name, info), nil
}

// List describes the children of dir. A child that cannot be read, such as a
// pipe or a dangling link, is listed as a file of one byte that fails to open:
// it harms no job that ignores it, and none takes it for an empty file.
func (Store) List(ctx context.Context, dir string) ([]source.File, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, pathError("list", dir, err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, pathError("list", dir, err)
	}
	files := make([]source.File, len(entries))
	err = inSpans(len(entries), func(first, end int) error { return describeAll(ctx, dir, entries[first:end], files[first:]) })
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(files, func(file source.File) bool { return file.Path == "" }), nil
}

// inSpans shares the files of a large folder out among the cores.
func inSpans(files int, do func(first, end int) error) error {
	const span = 256 // files that are worth a goroutine
	if files <= span {
		return do(0, files)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for first := 0; first < files; first += span {
		group.Go(func() error { return do(first, min(first+span, files)) })
	}
	return group.Wait()
}

// describeAll leaves blank the files that have just been deleted.
func describeAll(ctx context.Context, dir string, entries []fs.DirEntry, files []source.File) error {
	for i, entry := range entries {
		if err := context.Cause(ctx); err != nil {
			return pathError("list", dir, err)
		}
		name := path.Join(dir, entry.Name())
		info, err := os.Stat(name)
		switch {
		case err == nil && isFileOrFolder(info):
			files[i] = describe(name, info)
		case err == nil || entry.Type()&fs.ModeSymlink != 0:
			files[i] = source.File{Path: name, Size: 1}
		case !errors.Is(err, fs.ErrNotExist):
			return pathError("stat", name, err)
		}
	}
	return nil
}

// MkdirAll makes the folder dir and those above it.
func (Store) MkdirAll(ctx context.Context, dir string) error {
	if err := context.Cause(ctx); err != nil {
		return pathError("mkdir", dir, err)
	}
	return pathError("mkdir", dir, makeFolders(ctx, dir))
}

// Rename moves a file or a folder in one step, into a folder that exists. It
// fails with fs.ErrExist if there is anything at to.
func (Store) Rename(ctx context.Context, from, to string) error {
	err := context.Cause(ctx)
	if err == nil {
		err = renameExclusive(from, to)
	}
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = renameIfAbsent(from, to)
	}
	if err == nil {
		err = dirsync.Sync(ctx, path.Dir(to))
	}
	if err == nil && path.Dir(from) != path.Dir(to) {
		err = dirsync.Sync(ctx, path.Dir(from))
	}
	return pathError("rename "+from+" to", to, err)
}

// renameIfAbsent serves file systems, such as NFS, that cannot be told to keep
// an existing target. It is safe only against writers that share a lock.
func renameIfAbsent(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return syscall.EEXIST
	}
	return syscall.Rename(from, to)
}

func makeFolders(ctx context.Context, dir string) error {
	if info, err := os.Stat(dir); err == nil {
		if !info.IsDir() {
			return syscall.ENOTDIR
		}
		return nil
	}
	if parent := path.Dir(dir); parent != dir {
		if err := makeFolders(ctx, parent); err != nil {
			return err
		}
	}
	// MkdirAll, unlike Mkdir, lets another task win the race.
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return dirsync.Sync(ctx, path.Dir(dir))
}

func isFileOrFolder(info fs.FileInfo) bool { return info.Mode().IsRegular() || info.IsDir() }

func describe(name string, info fs.FileInfo) source.File {
	file := source.File{Path: name, IsDir: info.IsDir(), ModTime: info.ModTime()}
	if !file.IsDir {
		file.Size = info.Size()
		version := strconv.AppendUint(make([]byte, 0, 64), info.Sys().(*syscall.Stat_t).Ino, 16)
		version = strconv.AppendInt(append(version, '-'), file.Size, 16)
		file.Version = string(strconv.AppendInt(append(version, '-'), file.ModTime.UnixNano(), 16))
	}
	return file
}

// pathError names the operation and the file once, and passes nil through.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok && inner.Path == name {
		err = inner.Err
	}
	if errors.Is(err, syscall.ENOTDIR) {
		err = belowFileError{err}
	} else if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = fmt.Errorf("%w; free some space there, or write to another disk", err)
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// A belowFileError makes a path below a file missing, as in the other stores.
type belowFileError struct{ error }

func (e belowFileError) Unwrap() []error { return []error{e.error, fs.ErrNotExist} }

package fsshell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"path"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/s3"
)

// An s3System keeps a folder in being with a marker, an empty object whose key
// ends in a slash, as Hadoop's S3A does.
type s3System struct {
	*s3.Store
	ctx context.Context
}

func (b s3System) status(name string) (status, error) {
	file, err := b.Stat(b.ctx, name)
	return describeObject(file), err
}

func (b s3System) children(dir string) ([]status, error) {
	files, err := b.List(b.ctx, dir)
	found := make([]status, len(files))
	for i, file := range files {
		found[i] = describeObject(file)
	}
	return found, err
}

// describeObject makes up what S3A does.
func describeObject(file source.File) status {
	found := status{File: file, mode: 0o666, owner: conf.UserName(), replicas: 1, accessed: time.UnixMilli(0)}
	found.group, found.BlockSize = found.owner, nominalBlockSize
	if file.IsDir {
		found.mode, found.ModTime = 0o777, time.Now()
	}
	return found
}

func (b s3System) summarize(top status) (summary, error) { return addUp(b, top) }

func (s3System) capacity(string) (size, used, available int64, err error) {
	return math.MaxInt64, 0, math.MaxInt64, nil
}

func (b s3System) write(name string, _ bool, fill func(io.Writer) error) error {
	return create(b.ctx, b.Store, name, fill)
}

func (s3System) append(string, io.Reader) error { return reason("S3 cannot append") }

func (b s3System) mkdirAll(dir string) error {
	for above := dir; ; above = path.Dir(above) {
		switch found, err := b.status(above); {
		case errors.Is(err, fs.ErrNotExist) && above != "/":
		case err != nil:
			return err
		case !found.IsDir:
			return errNotFolder
		case above == dir:
			return nil
		default:
			return b.Touch(b.ctx, dir+"/")
		}
	}
}

// rename copies and then deletes, so a failure loses nothing. It deletes only
// what it copied, and so spares what arrives meanwhile.
func (b s3System) rename(from status, to string) error {
	keys, err := b.keysOf(from)
	if err != nil {
		return err
	}
	err = b.inParallel(keys, func(ctx context.Context, key string) error {
		target := to + key[len(from.Path):]
		if key[len(key)-1] == '/' {
			return b.Touch(ctx, target)
		}
		return b.Copy(ctx, key, target)
	})
	if err == nil {
		err = b.inParallel(keys, b.Remove)
	}
	if err != nil {
		return err
	}
	return b.keepParent(from.Path)
}

// keysOf returns the paths of all objects in top, and of the markers that its
// folders may have.
func (b s3System) keysOf(top status) ([]string, error) {
	if !top.IsDir {
		return []string{top.Path}, nil
	}
	children, err := b.children(top.Path)
	if err != nil {
		return nil, err
	}
	keys := []string{top.Path + "/"}
	for _, child := range children {
		below, err := b.keysOf(child)
		if err != nil {
			return nil, err
		}
		keys = append(keys, below...)
	}
	return keys, nil
}

func (b s3System) inParallel(keys []string, do func(ctx context.Context, key string) error) error {
	group, ctx := errgroup.WithContext(b.ctx)
	group.SetLimit(16)
	for _, key := range keys {
		group.Go(func() error { return do(ctx, key) })
	}
	return group.Wait()
}

func (b s3System) remove(target status, all bool) (err error) {
	switch {
	case !target.IsDir:
		err = b.Remove(b.ctx, target.Path)
	case all:
		err = b.RemoveAll(b.ctx, target.Path)
	default:
		err = b.Remove(b.ctx, target.Path+"/")
	}
	if err != nil {
		return err
	}
	return b.keepParent(target.Path)
}

// keepParent marks the folder of what has gone, which may have been its last key.
// A policy may forbid that.
func (b s3System) keepParent(gone string) error {
	if err := b.mkdirAll(path.Dir(gone)); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func (s3System) allows(string, uint32) (bool, error)         { return true, nil }
func (s3System) chmod(string, uint32) error                  { return nil }
func (s3System) chown(string, string, string) error          { return nil }
func (s3System) setTimes(string, time.Time, time.Time) error { return nil }
func (s3System) setReplication(string, int) error            { return nil }
func (s3System) enforcesTrash() (bool, error)                { return false, nil }

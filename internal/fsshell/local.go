package fsshell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/local"
)

type localSystem struct {
	local.Store
	ctx context.Context
}

func (localSystem) status(name string) (status, error) {
	var info unix.Stat_t
	if err := unix.Stat(name, &info); errors.Is(err, syscall.ENOTDIR) {
		return status{}, fs.ErrNotExist
	} else if err != nil {
		return status{}, err
	}
	found := describeLocal(name, &info)
	// A pipe is read only if it is named. One met in a folder might never end.
	found.unsized = found.unsized || !found.IsDir && info.Mode&unix.S_IFMT != unix.S_IFREG
	return found, nil
}

func (localSystem) children(dir string) ([]status, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	found := make([]status, 0, len(entries))
	for _, entry := range entries {
		var info unix.Stat_t
		name := path.Join(dir, entry.Name())
		if err = unix.Stat(name, &info); err != nil {
			err = unix.Lstat(name, &info) // a link that leads nowhere
		}
		if err == nil {
			child := describeLocal(name, &info)
			child.isLink = entry.Type() == fs.ModeSymlink
			found = append(found, child)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return found, nil
}

func describeLocal(name string, info *unix.Stat_t) status {
	return status{
		File: source.File{
			Path: name, IsDir: info.Mode&unix.S_IFMT == unix.S_IFDIR, Size: info.Size,
			ModTime: time.Unix(info.Mtim.Unix()), BlockSize: nominalBlockSize,
		},
		mode:  uint32(info.Mode) & (sticky | 0o777), //nolint:unconvert // it is narrower on macOS
		owner: users.nameOf(info.Uid), group: groups.nameOf(info.Gid),
		replicas: 1, accessed: time.Unix(info.Atim.Unix()),
		unsized: info.Mode&unix.S_IFMT == unix.S_IFREG && info.Size == 0,
	}
}

// An idNames remembers the names of users or of groups.
type idNames struct {
	known  sync.Map
	lookUp func(id string) string
}

var users = idNames{lookUp: func(id string) string {
	if found, err := user.LookupId(id); err == nil {
		return found.Username
	}
	return id
}}

var groups = idNames{lookUp: func(id string) string {
	if found, err := user.LookupGroupId(id); err == nil {
		return found.Name
	}
	return id
}}

func (n *idNames) nameOf(id uint32) string {
	name, ok := n.known.Load(id)
	if !ok {
		name = n.lookUp(strconv.FormatUint(uint64(id), 10))
		n.known.Store(id, name)
	}
	return name.(string)
}

func (l localSystem) summarize(top status) (summary, error) { return addUp(l, top) }

func (localSystem) capacity(name string) (size, used, available int64, err error) {
	var info unix.Statfs_t
	err = unix.Statfs(name, &info)
	bytes := func(blocks uint64) int64 { return int64(blocks * uint64(info.Bsize)) }
	return bytes(info.Blocks), bytes(info.Blocks - info.Bfree), bytes(info.Bavail), err
}

func (localSystem) allows(name string, access uint32) (bool, error) {
	return unix.Access(name, access) == nil, nil
}

func (l localSystem) write(name string, replace bool, fill func(io.Writer) error) error {
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return l.writeThrough(name, fill)
	}
	return createByDraft(l.ctx, l.Store, name, fill, func(from, to string) error {
		if !replace {
			return l.Rename(l.ctx, from, to)
		}
		return os.Rename(from, to)
	})
}

// writeThrough writes to where a link or a device leads, such as /dev/stdout,
// and leaves the name itself alone.
func (l localSystem) writeThrough(name string, fill func(io.Writer) error) error {
	if target, err := l.RealPath(name); err == nil && target != name {
		if info, err := os.Lstat(target); err == nil && info.Mode().IsRegular() {
			return l.write(target, true, fill)
		}
	}
	return openAndFill(name, os.O_CREATE|os.O_TRUNC, fill)
}

func (localSystem) append(name string, r io.Reader) error {
	return openAndFill(name, os.O_APPEND, from(r))
}

func openAndFill(name string, flags int, fill func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|flags, 0o666)
	if err != nil {
		return err
	}
	return cmp.Or(fill(file), file.Close())
}

func (l localSystem) mkdirAll(dir string) error { return l.MkdirAll(l.ctx, dir) }

func (l localSystem) rename(from status, to string) error { return l.Rename(l.ctx, from.Path, to) }

func (l localSystem) remove(target status, all bool) error {
	if all {
		return l.RemoveAll(l.ctx, target.Path)
	}
	return os.Remove(target.Path)
}

func (localSystem) chmod(name string, mode uint32) error { return unix.Chmod(name, mode) }

const errNoSuchOwner reason = "No such user or group"

func (localSystem) chown(name, owner, group string) error {
	if found, err := user.Lookup(owner); err == nil {
		owner = found.Uid
	}
	if found, err := user.LookupGroup(group); err == nil {
		group = found.Gid
	}
	uid, userErr := strconv.Atoi(cmp.Or(owner, "-1"))
	gid, groupErr := strconv.Atoi(cmp.Or(group, "-1"))
	if userErr != nil || groupErr != nil {
		return errNoSuchOwner
	}
	return os.Chown(name, uid, gid)
}

func (localSystem) setTimes(name string, modified, accessed time.Time) error {
	return os.Chtimes(name, accessed, modified)
}

func (localSystem) setReplication(string, int) error { return nil }
func (localSystem) enforcesTrash() (bool, error)     { return false, nil }

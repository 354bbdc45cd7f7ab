package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// RealPath follows the links in name, so that an output is replaced where it
// lies and has one lock. It refuses a mount point, which cannot be renamed.
func (Store) RealPath(name string) (string, error) {
	resolved, err := followLinks(name)
	if err != nil {
		return "", pathError("resolve", name, err)
	}
	if isMountRoot(resolved) || startsDevice(resolved) {
		return "", pathError("write", name, fmt.Errorf("a mount point cannot be an output; name a folder inside it, such as %s", path.Join(name, "result")))
	}
	return resolved, nil
}

func startsDevice(dir string) bool {
	var own, parent syscall.Stat_t
	return syscall.Stat(dir, &own) == nil && syscall.Stat(path.Dir(dir), &parent) == nil &&
		own.Mode&syscall.S_IFMT == syscall.S_IFDIR && own.Dev != parent.Dev
}

// followLinks also follows a link whose target is missing, as that of an output
// is in the middle of being replaced.
func followLinks(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	parent, err := followLinks(path.Dir(name))
	if err != nil {
		return "", err
	}
	resolved = path.Join(parent, path.Base(name))
	if target, err := os.Readlink(resolved); err == nil {
		if !path.IsAbs(target) {
			target = path.Join(parent, target)
		}
		return followLinks(path.Clean(target))
	}
	return resolved, nil
}

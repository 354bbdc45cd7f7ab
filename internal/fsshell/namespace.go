package fsshell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"time"
)

func (s *shell) mkdir(names []string) error {
	return s.eachName(names, func(it item) error {
		switch {
		case it.exists && !it.IsDir:
			return errNotFolder
		case it.exists && !s.has("-p"):
			return errExists
		case it.exists:
			return nil
		case !s.has("-p"):
			if parent, err := it.at("..").lookUp(); err != nil {
				return err
			} else if !parent.exists {
				return blame(parent.uri(), errMissing)
			}
		}
		return it.system.mkdirAll(it.Path)
	})
}

func (s *shell) touchz(names []string) error {
	return s.eachName(names, func(it item) error {
		switch {
		case it.IsDir:
			return errIsFolder
		case it.Size > 0:
			return reason("Not a zero-length file")
		}
		return createEmpty(it)
	})
}

func createEmpty(it item) error {
	if err := it.needParent(); err != nil {
		return err
	}
	if err := it.system.write(it.Path, it.exists, func(io.Writer) error { return nil }); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // it has come meanwhile
}

func (s *shell) rmdir(names []string) error {
	return s.each(names, func(it item) error {
		if !it.IsDir {
			return errNotFolder
		}
		switch children, err := it.children(); {
		case err != nil:
			return err
		case len(children) == 0:
			return it.system.remove(it.status, false)
		case s.has("--ignore-fail-on-non-empty"):
			return nil
		}
		return reason("Directory is not empty")
	})
}

func (s *shell) rm(names []string) error {
	return s.each(names, func(it item) error {
		switch {
		case it.IsDir && !s.has("-r", "-R"):
			return errIsFolder
		case it.Path == "/":
			return reason("The root cannot be deleted")
		}
		if moved, err := s.moveToTrash(it); moved || err != nil {
			return err
		}
		err := it.system.remove(it.status, it.IsDir)
		if err == nil {
			s.printf("Deleted %s\n", it.name)
		}
		return err
	})
}

// usesTrash follows the NameNode's setting, and else the client's.
func (s *shell) usesTrash(system fileSystem) (bool, error) {
	if s.has("-skipTrash") {
		return false, nil
	}
	if setting := s.config.Get("fs.trash.interval"); setting != "" {
		if minutes, err := strconv.ParseFloat(setting, 64); err != nil {
			return false, fmt.Errorf("fs.trash.interval is %q, and not a number of minutes", setting)
		} else if minutes > 0 {
			return true, nil
		}
	}
	return system.enforcesTrash()
}

func (s *shell) moveToTrash(it item) (moved bool, _ error) {
	if uses, err := s.usesTrash(it.system); !uses || err != nil {
		return false, err
	}
	home, err := s.homeOn(it.system)
	if err != nil {
		return false, err
	}
	trash := item{name: path.Join(home, ".Trash"), system: it.system}
	trash.Path = trash.name
	if trash.contains(it) {
		return false, nil
	}
	const advice = ". Consider using -skipTrash option"
	if it.contains(trash) {
		return false, whole(`Cannot move "` + it.uri() + `" to the trash, as it contains the trash` + advice)
	}
	place, err := placeInTrash(trash.at(".."), ".Trash/Current"+it.Path)
	if err == nil {
		err = it.system.rename(it.status, place.Path)
	}
	if err != nil {
		// The cause is flattened, so that -f cannot take it for a missing path.
		return false, whole("Failed to move to trash: " + it.uri() + ": " + err.Error() + advice)
	}
	now := time.Now().Format("2006-01-02 15:04:05,000")
	fmt.Fprintf(s.stderr, "%s INFO fs.TrashPolicyDefault: Moved: '%s' to trash at: %s\n", now, it.uri(), place.uri())
	return true, nil
}

func (s *shell) homeOn(system fileSystem) (string, error) {
	if _, isLocal := system.(localSystem); isLocal {
		return os.UserHomeDir()
	}
	return s.config.Home(), nil
}

// placeInTrash returns a free place below home, and makes private folders above
// it. A name that is in the way gets the time added.
func placeInTrash(home item, relative string) (place item, err error) {
	names := strings.Split(relative, "/")
	place = home
	for i, name := range names {
		parent, isLast := place, i == len(names)-1
		place, err = parent.at(name).lookUp()
		for err == nil && place.exists && (isLast || !place.IsDir) {
			place, err = parent.at(fmt.Sprint(name, time.Now().UnixMilli())).lookUp()
		}
		if err == nil && !place.exists && !isLast {
			if err = place.system.mkdirAll(place.Path); err == nil {
				err = place.system.chmod(place.Path, 0o700)
			}
		}
		if err != nil {
			return item{}, err
		}
	}
	return place, nil
}

package fsshell

import (
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"time"
)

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

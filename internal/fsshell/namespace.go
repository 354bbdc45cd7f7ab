package fsshell

import (
	"errors"
	"io"
	"io/fs"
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

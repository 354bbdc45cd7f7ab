package report

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// CheckReportPath says, before any work is done, why a report could not be
// written at path.
func CheckReportPath(path string) error {
	if formatOf(path) == nil {
		return fmt.Errorf("%s must end in .json or .html", path)
	}
	return CheckPath(path)
}

// CheckPath says why no file could be written at path.
func CheckPath(path string) error {
	if scheme, _, ok := strings.Cut(path, "://"); ok {
		return fmt.Errorf("it must be a local file, not on %s", scheme)
	}
	path, _, err := target(path)
	if err != nil {
		return err
	}
	if err := unix.Access(filepath.Dir(path)+"/", unix.W_OK); err != nil {
		return fmt.Errorf("cannot write in the folder %s: %w", filepath.Dir(path), err)
	}
	return nil
}

func formatOf(path string) func(*Report) []byte {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		return (*Report).json
	case ".html":
		return (*Report).html
	}
	return nil
}

// Write writes the report at a path that has passed [CheckReportPath].
func (r *Report) Write(path string) error { return replaceFile(path, formatOf(path)(r)) }

func (r *Report) json() []byte {
	encoded, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		panic(err) // a report is plain data, and its numbers are finite
	}
	// JSON lets some characters through that a terminal would act on.
	var out []byte
	for _, c := range string(encoded) {
		if c != '\n' && isCommand(c) {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = utf8.AppendRune(out, c)
		}
	}
	return append(out, '\n')
}

// target follows links, and returns the file that is there, if any.
func target(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, nil, nil
	case err != nil:
		return "", nil, err
	case !info.Mode().IsRegular():
		return "", nil, fmt.Errorf("%s is not a regular file", path)
	}
	path, err = filepath.EvalSymlinks(path)
	return path, info, err
}

// replaceFile lets a reader see the old contents or the new, and never a part.
// The file keeps its permissions; a new one gets those that the umask leaves,
// since a collector usually runs as another user.
func replaceFile(path string, contents []byte) error {
	path, old, err := target(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".rddbatch-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(contents)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

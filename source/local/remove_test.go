package local_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rddbatch/rddbatch/source/local"
)

func TestRemovingALargeFolderFollowsNoLink(t *testing.T) {
	doomed, spared, link := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "link")
	kept, inner := filepath.Join(spared, "kept"), filepath.Join(doomed, "inner")
	err := errors.Join(os.WriteFile(kept, nil, 0o600), os.Mkdir(inner, 0o700), os.Symlink(spared, filepath.Join(inner, "link")), os.Symlink(spared, link))
	for i := range 600 {
		err = errors.Join(err, os.WriteFile(filepath.Join(inner, strconv.Itoa(i)), nil, 0o600))
	}
	if err = errors.Join(err, local.Store{}.RemoveAll(t.Context(), doomed), local.Store{}.RemoveAll(t.Context(), link)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]error{doomed: fs.ErrNotExist, link: fs.ErrNotExist, kept: nil} {
		if _, err := os.Lstat(name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

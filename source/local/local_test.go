package local

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/storetest"
)

func TestContract(t *testing.T) { storetest.Run(t, Store{}, t.TempDir()) }

func TestChangeDuringRead(t *testing.T) {
	for name, change := range map[string]func(string) error{
		"shrinks": func(name string) error { return os.Truncate(name, 2) },
		"grows":   func(name string) error { return os.Truncate(name, 99) },
		"touched": func(name string) error { return os.Chtimes(name, time.Time{}, time.Unix(1, 0)) },
	} {
		t.Run(name, func(t *testing.T) {
			name := t.TempDir() + "/f"
			noErrors(t, os.WriteFile(name, []byte("0123456789"), 0o666))
			file, err := Store{}.Stat(t.Context(), name)
			noErrors(t, err)
			r, err := Store{}.Open(t.Context(), file, 0, file.Size)
			noErrors(t, err, change(name))
			defer r.Close()
			if _, err := io.ReadFull(r, make([]byte, 5)); !errors.Is(err, source.ErrChanged) {
				t.Errorf("got %v, want ErrChanged", err)
			}
		})
	}
}

func TestLinksAndPipes(t *testing.T) {
	dir := t.TempDir()
	noErrors(t, os.WriteFile(dir+"/target", []byte("text"), 0o666), os.Symlink("target", dir+"/link"),
		os.Symlink("nowhere", dir+"/dangling"), syscall.Mkfifo(dir+"/pipe", 0o666))
	files, err := Store{}.List(t.Context(), dir)
	noErrors(t, err)
	for i, want := range []error{fs.ErrNotExist, nil, errNotRegular, nil} {
		r, err := Store{}.Open(t.Context(), files[i], 0, files[i].Size)
		if !errors.Is(err, want) || files[i].Size == 0 || err == nil && files[i].Size != 4 {
			t.Errorf("%+v: got %v, want %v", files[i], err, want)
		}
		if err == nil {
			r.Close()
		}
	}
	_, statErr := Store{}.Stat(t.Context(), dir+"/pipe")
	_, createErr := Store{}.Create(t.Context(), dir+"/pipe")
	if !errors.Is(statErr, errNotRegular) || !errors.Is(createErr, errNotRegular) {
		t.Errorf("a pipe gave %v and %v", statErr, createErr)
	}
}

func TestRenameNeverOverwrites(t *testing.T) {
	for _, rename := range []func(from, to string) error{
		func(from, to string) error { return Store{}.Rename(t.Context(), from, to) },
		renameIfAbsent,
	} {
		dir := t.TempDir()
		noErrors(t, Store{}.MkdirAll(t.Context(), dir+"/a/child"), Store{}.MkdirAll(t.Context(), dir+"/empty"),
			os.WriteFile(dir+"/f", nil, 0o666), os.WriteFile(dir+"/g", nil, 0o666))
		for from, to := range map[string]string{"/a": "/empty", "/f": "/g"} {
			if err := rename(dir+from, dir+to); !errors.Is(err, fs.ErrExist) {
				t.Errorf("renaming %s to %s: got %v, want ErrExist", from, to, err)
			}
		}
		noErrors(t, rename(dir+"/a", dir+"/empty/b"), os.Remove(dir+"/empty/b/child"))
	}
}

func noErrors(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

package inputsplit_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/source"
)

// enterTree makes files in a working directory whose own name looks like a glob.
func enterTree(t *testing.T) {
	root := filepath.Join(t.TempDir(), "[w]{a/b}")
	for name := range strings.FieldsSeq(`
		d/a1 d/a2 d/b1 d/_SUCCESS d/.a1.crc d/sub/c d/_tmp/x d.x/a1 e/a1 _h/a1 empty/_SUCCESS
		odd/x[1] odd/y[1] odd/y1 odd/{z odd/* odd/é+% odd/back\slash`) {
		name = filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(root)
}

func list(t *testing.T, patterns string, opts inputsplit.ListOptions) (string, error) {
	files, err := inputsplit.List(t.Context(), stores.New(), strings.Fields(patterns), opts)
	var names []string
	for _, file := range files {
		_, name, _ := strings.Cut(file.URL, "b}/")
		names = append(names, name)
	}
	return strings.Join(names, " "), err
}

func TestList(t *testing.T) {
	enterTree(t)
	for patterns, want := range map[string]string{
		"d":                "d/a1 d/a2 d/b1 d/sub/c",
		"e d/b1 e/":        "e/a1 d/b1 e/a1",
		"empty":            "",
		"d/*":              "d/a1 d/a2 d/b1 d/sub/c",
		"*/a1":             "_h/a1 d/a1 d.x/a1 e/a1",
		"_h/a1":            "_h/a1",
		"d/?1":             "d/a1 d/b1",
		"d/[a-b][!1]":      "d/a2",
		"d/[^a]1":          "d/b1",
		"d/{b1,a{1,9},*1}": "d/a1 d/b1",
		"{e/a1,d/{b,q}1}":  "d/b1 e/a1",
		"d/**1":            "d/a1 d/b1",
		"odd/x[1]":         "odd/x[1]",
		"odd/y[1]":         "odd/y1",
		`odd/y\[1]`:        "odd/y[1]",
		`odd/\*`:           "odd/*",
		"odd/{z":           "odd/{z",
		"odd/?+%":          "odd/é+%",
		`odd/back\slash`:   `odd/back\slash`,
	} {
		if got, err := list(t, patterns, inputsplit.ListOptions{}); err != nil || got != want {
			t.Errorf("%s gave %q, want %q: %v", patterns, got, want, err)
		}
	}
}

func TestNoMatch(t *testing.T) {
	enterTree(t)
	for _, pattern := range []string{"missing", "d/z*", "missing/*", "d/a1/*", "d/a1/x", "d/_SUCCESS", "_h", "empty/*", "d/[a", "*c"} {
		_, err := list(t, "d "+pattern, inputsplit.ListOptions{})
		if !errors.Is(err, inputsplit.ErrNoMatch) || !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), pattern) {
			t.Errorf("%s gave %v", pattern, err)
		}
	}
	if _, err := list(t, strings.Repeat("{a/,b/}", 40), inputsplit.ListOptions{}); err == nil || !strings.Contains(err.Error(), "more than") {
		t.Errorf("too many alternatives gave %v", err)
	}
}

func TestSubfolders(t *testing.T) {
	enterTree(t)
	if got, err := list(t, "d", inputsplit.ListOptions{Subfolders: inputsplit.Ignore}); err != nil || got != "d/a1 d/a2 d/b1" {
		t.Errorf("ignoring gave %q: %v", got, err)
	}
	refuse := inputsplit.ListOptions{Subfolders: inputsplit.Refuse}
	if _, err := list(t, "d", refuse); !errors.Is(err, inputsplit.ErrSubfolder) || !strings.Contains(err.Error(), "d/sub") {
		t.Errorf("refusing gave %v", err)
	}
	if got, err := list(t, "d/s*", refuse); err != nil || got != "d/sub/c" {
		t.Errorf("a matched folder gave %q: %v", got, err)
	}
}

func TestCheckSeesHiddenChildren(t *testing.T) {
	enterTree(t)
	unfinished := errors.New("unfinished")
	opts := inputsplit.ListOptions{Check: func(_ context.Context, _ source.Store, dir string, children []source.File) error {
		if slices.ContainsFunc(children, func(f source.File) bool { return f.Path == dir+"/_tmp" }) {
			return unfinished
		}
		return nil
	}}
	for pattern, want := range map[string]error{".": unfinished, "d": unfinished, "d/a*": unfinished, "e": nil} {
		if _, err := list(t, pattern, opts); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", pattern, err, want)
		}
	}
}

package main

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/format/compress"
)

// invoke runs a command line in this process.
func invoke(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	code = execute(t.Context(), newRootCommand(), args, &out, &errs)
	return code, out.String(), errs.String()
}

func succeed(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	code, stdout, stderr := invoke(t, args...)
	if code != 0 {
		t.Fatalf("%q: exit code %d: %s", args, code, stderr)
	}
	return stdout, stderr
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeFile compresses as the name's suffix says.
func writeFile(t *testing.T, name, contents string) {
	t.Helper()
	data := []byte(contents)
	if codec := compress.BySuffix(name); codec != nil {
		var packed bytes.Buffer
		w := codec.NewWriter(&packed)
		_, err := w.Write(data)
		check(t, err)
		check(t, w.Close())
		data = packed.Bytes()
	}
	check(t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(t, os.WriteFile(name, data, 0o644))
}

// joinedParts returns a published folder's parts, decompressed, in name order.
func joinedParts(t *testing.T, dir string) string {
	t.Helper()
	_, err := os.Stat(filepath.Join(dir, "_SUCCESS"))
	check(t, err)
	names, err := fs.Glob(os.DirFS(dir), "part-*")
	check(t, err)
	var joined strings.Builder
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		check(t, err)
		var r io.Reader = bytes.NewReader(data)
		if codec := compress.BySuffix(name); codec != nil {
			r = codec.NewReader(r)
		}
		_, err = io.Copy(&joined, r)
		check(t, err)
	}
	return joined.String()
}

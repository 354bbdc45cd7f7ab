// Package exampletest runs an example on a small input, and checks its output.
package exampletest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

// Check is [CheckLocal] in one process, and then with workers.
func Check(t *testing.T, run func(ctx context.Context, config rdd.Config, in, out string) error, input string, want ...string) {
	t.Helper()
	for _, config := range []rdd.Config{{}, {Workers: 2, SplitSize: 16}} {
		CheckLocal(t, func(ctx context.Context, in, out string) error { return run(ctx, config, in, out) }, input, want...)
	}
}

// CheckLocal compares the lines that run writes, once sorted, with want.
func CheckLocal(t *testing.T, run func(ctx context.Context, in, out string) error, input string, want ...string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	if err := run(t.Context(), Folder(t, input), out); err != nil {
		t.Fatal(err)
	}
	parts, _ := filepath.Glob(out + "/part-*")
	var got []string
	for _, part := range parts {
		text, err := os.ReadFile(part)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })...)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Folder returns a new folder with one file.
func Folder(t *testing.T, contents string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "input"), []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

package inputsplit

import (
	"path"
	"strings"
	"testing"
	"unicode/utf8"

	hadoopglob "github.com/rddbatch/rddbatch/internal/hadoop/glob"
)

// FuzzGlob holds globs to path.Match where the two languages agree.
func FuzzGlob(f *testing.F) {
	f.Add(`a*[^b-d]?\*`, "axez*")
	f.Add("{a/b,{c,d}}[", "c")
	f.Fuzz(func(t *testing.T, glob, name string) {
		if expanded, err := expandBraces(glob); err == nil && len(expanded) == 0 {
			t.Fatalf("%q expands to nothing", glob)
		}
		pattern, err := hadoopglob.Compile(glob)
		want, wantErr := path.Match(glob, name)
		if err != nil || wantErr != nil || strings.ContainsAny(glob+name, "{!/") || utf8.RuneCountInString(glob+name) != len(glob+name) || !utf8.ValidString(glob+name) {
			return
		}
		if got := pattern.MatchString(name); got != want {
			t.Fatalf("%q matches %q: %v, want %v", glob, name, got, want)
		}
	})
}

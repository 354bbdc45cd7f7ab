package input

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/source/local"
)

// readSplits returns the records of each split of a file, as lines of a part.
func readSplits(t *testing.T, f Format, contents string) (parts []string) {
	name, resolver := filepath.Join(t.TempDir(), "in"), stores.New()
	err := os.WriteFile(name, []byte(contents), 0o600)
	files, listErr := inputsplit.List(t.Context(), resolver, []string{name}, inputsplit.ListOptions{})
	splits, planErr := f.Plan(t.Context(), resolver, files)
	if err != nil || listErr != nil || planErr != nil {
		t.Fatal(err, listErr, planErr)
	}
	slices.SortFunc(splits, func(a, b inputsplit.Split) int { return int(a.Pieces[0].Offset - b.Pieces[0].Offset) })
	for _, split := range splits {
		var lines []byte
		err := f.Read(t.Context(), local.Store{}, split.Pieces[0], func(b *record.Batch) error {
			lines = b.AppendLines(lines, "=")
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, string(lines))
	}
	return parts
}

func FuzzMarkedRecords(f *testing.F) {
	f.Add("<<p>1<</p></p><p></p>x<p>", uint8(4))
	f.Add(strings.Repeat(".", 128<<10-1)+"<p>"+strings.Repeat("<", 300<<10)+"</p>", uint8(0))
	marked := regexp.MustCompile(`(?s)<p>.*?</p>`)
	f.Fuzz(func(t *testing.T, contents string, maps uint8) {
		var want string
		for _, match := range marked.FindAllString(contents, -1) {
			if want += match + "=\n"; strings.Count(match, "<p>") > 1 {
				maps = 0 // a split cannot know that it starts inside a record
			}
		}
		format := Format{Kind: XML, Begin: "<p>", End: "</p>", Splitting: inputsplit.HadoopOptions{Maps: int(maps)}}
		if got := strings.Join(readSplits(t, format, contents), ""); got != want {
			t.Errorf("got %.100q, want %.100q", got, want)
		}
	})
}

func FuzzLinesPerMap(f *testing.F) {
	f.Add("\n\na\r\n\rb", uint8(0))
	f.Add("one\ntwo\r\nthree\n\nfive\n", uint8(1))
	line := regexp.MustCompile(`([^\r\n]*)(\r\n|\r|\n)|([^\r\n]+)`)
	f.Fuzz(func(t *testing.T, contents string, more uint8) {
		if strings.HasPrefix(contents, "\ufeff") {
			return
		}
		var want []string
		for group := range slices.Chunk(line.FindAllStringIndex(contents, -1), 1+int(more)) {
			var part strings.Builder
			for _, at := range group {
				fmt.Fprintf(&part, "%d=%s\n", at[0], strings.TrimRight(contents[at[0]:at[1]], "\r\n"))
			}
			want = append(want, part.String())
		}
		if got := readSplits(t, Format{Kind: NLine, LinesPerMap: 1 + int(more)}, contents); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

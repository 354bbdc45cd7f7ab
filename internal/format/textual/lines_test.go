package textual_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/format/textual/textualtest"
)

var line = textualtest.Schema("line", column.String)

func TestLinesPassAnyBytesThrough(t *testing.T) {
	text := "\xff\xff\x00\n\n" + strings.Repeat("a \"b\"\n", 50000)
	if got := textualtest.Convert(t, textual.Lines{}, formattest.NewStore("in", []byte(text)), line, textual.Lines{}); string(got) != text {
		t.Errorf("got %.40q", got)
	}
}

func TestEveryLineIsLocated(t *testing.T) {
	s := formattest.NewStore("in", []byte(strings.Repeat("a\r\nbb\r\r\nc\n", 30000)))
	read := textualtest.Read(t, textual.Lines{}, s, line, 70001)
	var located []string
	err := textual.Lines{}.Locate(t.Context(), s, s.File, read.Positions, func(line int64, text []byte) {
		if located = append(located, `"`+string(text)+`"`); line != int64(len(located)) {
			t.Fatalf("row %d is on line %d", len(located), line)
		}
	})
	if err != nil || len(located) != 120000 || !slices.Equal(located, read.Rows) {
		t.Errorf("located %d of %d rows: %v", len(located), len(read.Rows), err)
	}
	s = formattest.NewStore("in", []byte(strings.Repeat("a\r\n", 200000)+"last"))
	err = textual.Lines{}.Locate(t.Context(), s, s.File, []int64{600000}, func(line int64, text []byte) {
		if line != 200001 || string(text) != "last" {
			t.Errorf("got line %d, %q", line, text)
		}
	})
	if err != nil {
		t.Error(err)
	}
}

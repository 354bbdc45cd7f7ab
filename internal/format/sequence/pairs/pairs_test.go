package pairs

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/jsonl"
	"github.com/rddbatch/rddbatch/internal/format/textual/textualtest"
)

func TestTypesSurvive(t *testing.T) {
	lines, _ := jsonl.New(jsonl.Options{})
	for value, as := range map[string]*column.Type{
		`"é"`: column.Of(column.String), `"\\xFF"`: column.Of(column.Bytes), "-7": {Kind: column.Int, Form: column.Int32}, "true": column.Of(column.Bool),
		"1.5": {Kind: column.Float, Form: column.Float32}, "0.1": column.Of(column.Float), `"2026-03-01"`: column.Of(column.Date), "1.50": column.DecimalOf(5, 2),
	} {
		columns := textualtest.Schema("value", as, "key", column.Int)
		written := textualtest.Convert(t, lines, formattest.NewStore("in", []byte(`{"key":1,"value":`+value+"}")), columns, Format{})
		if got := textualtest.Read(t, Format{}, formattest.NewStore("out", written), columns, 0).String(); got != value+",1" {
			t.Errorf("%s as %s comes back as %s", value, as, got)
		}
	}
}

func TestRangesNumberTheirRecords(t *testing.T) {
	lines, _ := jsonl.New(jsonl.Options{})
	text := strings.Repeat(`{"value":"12345"}`+"\n", 30000) + `{"value":"x"}`
	s := formattest.NewStore("out", textualtest.Convert(t, lines, formattest.NewStore("in", []byte(text)), textualtest.Schema("value", column.String), Format{}))
	for _, size := range []int64{0, 700, 50001} {
		got := textualtest.Read(t, Format{}, s, textualtest.Schema("value", column.Int), size)
		if len(got.Rows) != 30000 || fmt.Sprint(got.Bad) != `[30001: value: cannot read "x" as int: ]` || !slices.IsSorted(got.Positions) {
			t.Errorf("ranges of %d give %d rows, %v, %v", size, len(got.Rows), got.Bad, got.Err)
		}
	}
}

func TestMergingHadoopsFiles(t *testing.T) {
	codec, _ := compress.ByName("zstd")
	for _, s := range formattest.Samples(t, "seq*/*.seq") {
		columns, err := Format{}.Columns(t.Context(), s, s.File)
		if err != nil {
			t.Fatal(err)
		}
		var merged bytes.Buffer
		m, want := Format{Codec: codec}.NewMerger(t.Context(), &merged), textualtest.Read(t, Format{}, s, columns, 3000).Rows
		for range 2 {
			if rows, err := m.Append(s, s.File); err != nil || rows != int64(len(want)) {
				t.Fatalf("%s: %d of %d rows, %v", s.File.Path, rows, len(want), err)
			}
		}
		err = m.Close()
		if got := textualtest.Read(t, Format{}, formattest.NewStore("out", merged.Bytes()), columns, 0); err != nil || !slices.Equal(got.Rows, slices.Repeat(want, 2)) {
			t.Errorf("%s: %d rows for twice %d, %v", s.File.Path, len(got.Rows), len(want), err)
		}
	}
}

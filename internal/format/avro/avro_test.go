package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed/typedtest"
	"github.com/rddbatch/rddbatch/internal/memory"
)

func compressed(compression string) *Format {
	format, err := New(Options{Compression: compression})
	if err != nil {
		panic(err)
	}
	return format
}

var plain = compressed("none")

func TestContract(t *testing.T) { typedtest.CheckContract(t, plain) }

func TestSamples(t *testing.T) { typedtest.CheckSamples(t, compressed(""), "tables/*.avro") }

func TestRandomTablesComeBack(t *testing.T) {
	for seed, rows := range []int{0, 1, 7, 300, 2048, 3000, 4000, 5000} {
		format := compressed([]string{"none", "deflate", "zstd", "snappy"}[seed%4])
		table := typedtest.RandomTable(uint64(seed), typedtest.CommonScalars, rows)
		s := table.Write(t, format, memory.MinimumShare)
		r := typedtest.Whole(t, format, s)
		typedtest.MustRead(t, format, r, s.File.Size/7).MustEqual(t, table)

		last := len(table.Schema) - 1 // reached by skipping all the others
		r.Columns, table.Schema, table.Batch.Columns = r.Columns[last:], table.Schema[last:], table.Batch.Columns[last:]
		typedtest.MustRead(t, format, r, s.File.Size).MustEqual(t, table)
	}
}

func TestTypesThatAvroLacksAreWidened(t *testing.T) {
	var narrow []*column.Type
	for form := column.Int8; form <= column.Uint64; form++ {
		narrow = append(narrow, &column.Type{Kind: column.Int, Form: form})
	}
	table := typedtest.RandomTable(1, narrow, 500)
	r := typedtest.Whole(t, plain, table.Write(t, plain, memory.MinimumShare))
	r.Columns = table.Schema
	typedtest.MustRead(t, plain, r, r.File.Size).MustEqual(t, table)
}

func TestFastavroReadsAndRewrites(t *testing.T) {
	table, folder := typedtest.RandomTable(9, typedtest.CommonScalars, 500), t.TempDir()
	typedtest.Python(t, "fastavro", "testdata/rewrite.py", typedtest.Save(t, table.Write(t, compressed("deflate"), memory.MinimumShare)), folder)
	for _, codec := range []string{"null", "deflate", "bzip2"} {
		typedtest.ReadAll(t, plain, typedtest.Load(t, filepath.Join(folder, codec))).MustEqual(t, table)
	}
}

// container returns a file with a block for each record. An int in one is a
// varint, and a string is counted.
func container(schema string, records ...[]any) *formattest.Store {
	var file bytes.Buffer
	w := newBlockWriter(&file, map[string][]byte{schemaKey: []byte(schema)})
	for _, record := range records {
		for _, value := range record {
			if text, ok := value.(string); ok {
				w.records = appendCounted(w.records, []byte(text))
			} else {
				w.records = binary.AppendVarint(w.records, int64(value.(int)))
			}
		}
		w.rows = 1
		_ = w.flush() // a buffer takes everything
	}
	return formattest.NewStore("made", file.Bytes())
}

const chain = `{"type":"record","name":"a.Link","fields":[{"name":"n","type":["int","long"]},{"name":"next","type":["null","Link"]}]}`

func TestUnusualSchemas(t *testing.T) {
	for _, c := range []struct {
		schema string
		record []any
		want   string
	}{
		{`"string"`, []any{"x"}, `{"value":"x"}`},
		{`{"type":"long","logicalType":"unheard-of"}`, []any{3}, `{"value":3}`},
		{`{"type":"array","items":"int"}`, []any{-2, 2, 7, 8, 1, 9, 0}, `{"value":[7,8,9]}`},
		{`["null","int",{"type":"array","items":"string"}]`, []any{2, 1, "x", 0}, `{"value":["x"]}`},
		{chain, []any{0, 1, 1, 1, 2, 1, 0, 3, 0}, `{"n":1,"next":{"n":2,"next":{"n":3,"next":null}}}`},
	} {
		if got := typedtest.ReadAll(t, plain, container(c.schema, c.record)).String(); got != c.want+"\n" {
			t.Errorf("%s gave %s, want %s", c.schema, got, c.want)
		}
	}
}

func TestEveryRangeSizeGivesEachBlockOnce(t *testing.T) {
	s := container(`"int"`, []any{1}, []any{2}, []any{3})
	for step := range s.File.Size {
		got := typedtest.MustRead(t, plain, typedtest.Whole(t, plain, s), step+1).Batch.Columns[0].Ints
		if fmt.Sprint(got) != "[1 2 3]" {
			t.Fatalf("ranges of %d gave %v", step+1, got)
		}
	}
}

func TestBombsAreRefused(t *testing.T) {
	doubling := `"int"`
	for i := range 40 {
		second := fmt.Sprintf(`"r%d"`, i-1)
		if i == 0 {
			second = `"int"`
		}
		doubling = fmt.Sprintf(`{"type":"record","name":"r%d","fields":[{"name":"a","type":%s},{"name":"b","type":%s}]}`, i, doubling, second)
	}
	for want, s := range map[string]*formattest.Store{
		"more than 100000 fields": container(doubling, nil),
		"runs past the end":       container(`{"type":"array","items":"null"}`, []any{1 << 40, 0}),
		"nested in itself":        container(`{"type":"record","name":"r","fields":[{"name":"a","type":"r"},{"name":"value","type":"r"}]}`, nil),
	} {
		_, err := typedtest.Read(t.Context(), plain, tabular.Request{Store: s, File: s.File}, s.File.Size)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBlocksLargerThanTheFirstBuffer(t *testing.T) {
	table := typedtest.Table{Schema: column.Schema{{Name: "text", Type: column.Of(column.String)}}}
	table.Batch = column.NewBatch(table.Schema)
	table.Batch.Len = 1
	table.Batch.Columns[0].AppendBytes(bytes.Repeat([]byte("0123456"), 100_000))
	for _, format := range []*Format{compressed("deflate"), compressed("zstd")} {
		typedtest.ReadAll(t, format, table.Write(t, format, memory.MinimumShare)).MustEqual(t, table)
	}
}

func TestNamesThatAvroForbids(t *testing.T) {
	for _, name := range []string{"", "1st", "unit price", "größe"} {
		if _, err := plain.NewWriter(t.Context(), io.Discard, column.Schema{{Name: name, Type: column.Of(column.Int)}}); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func FuzzRead(f *testing.F) {
	for seed, compression := range []string{"none", "none", "none", "snappy", "deflate", "zstd"} {
		f.Add(typedtest.RandomTable(uint64(seed), typedtest.CommonScalars[3*seed:][:3], 5).Write(f, compressed(compression), memory.MinimumShare).Data)
	}
	f.Add(container(chain, []any{0, 1, 1, 1, 2, 0}).Data)
	f.Fuzz(func(t *testing.T, data []byte) { typedtest.ReadAnything(t, plain, data) })
}

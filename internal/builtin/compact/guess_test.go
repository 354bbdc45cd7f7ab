package compact

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/rdd"
)

// oneRow returns a file with one column of that name.
func oneRow(t *testing.T, kind *registry.Kind, name string) []byte {
	format, err := kind.New(registry.Options{})
	check(t, err)
	schema := column.Schema{{Name: name, Type: column.Of(column.Int)}}
	var file bytes.Buffer
	w, err := format.NewWriter(t.Context(), &file, schema)
	check(t, err)
	batch := column.NewBatch(schema)
	batch.Len = 1
	batch.Columns[0].AppendInt(7)
	check(t, w.Write(batch))
	check(t, w.Close())
	return file.Bytes()
}

func TestAFileThatIsUnlikeItsNeighboursIsFoundWhereverItIs(t *testing.T) {
	const files = 2*stride + 5
	for _, suffix := range []string{".parquet", ".avro"} {
		kind := registry.BySuffix(suffix)
		usual, odd := oneRow(t, kind, "a"), oneRow(t, kind, "b")
		for _, c := range []struct {
			at       int
			contents []byte
			config   rdd.Config
			after    int
		}{
			{at: -1, after: 1},
			{at: stride, contents: odd, after: 3},
			{at: stride + 3, contents: odd, after: 3},
			{at: 5, contents: odd, config: rdd.Config{Workers: 1}, after: 3},
			{at: 5, contents: nil, after: 3},
		} {
			dir := t.TempDir()
			name := func(i int) string { return filepath.Join(dir, fmt.Sprintf("%03d%s", i, suffix)) }
			for i := range files {
				check(t, os.WriteFile(name(i), usual, 0o600))
			}
			if c.at >= 0 {
				check(t, os.WriteFile(name(c.at), c.contents, 0o600))
			}
			s, err := rdd.NewSession(c.config)
			check(t, err)
			result, err := Run(t.Context(), s, dir, Options{FileSize: 1 << 20})
			s.Close()
			check(t, err)
			left, err := os.ReadDir(dir)
			check(t, err)
			if kept, _ := os.ReadFile(name(c.at)); result.After != c.after || len(left) != c.after || !bytes.Equal(kept, c.contents) {
				t.Errorf("%s with file %d odd: %+v, leaving %v", suffix, c.at, result, left)
			}
		}
	}
}

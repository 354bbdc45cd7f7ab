package parquet_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/parquet"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed/typedtest"
	"github.com/rddbatch/rddbatch/internal/memory"
)

var scalars = append(slices.Clone(typedtest.CommonScalars),
	form(column.Int8), form(column.Int16), form(column.Uint8), form(column.Uint16), form(column.Uint32), form(column.Uint64))

func form(f column.Form) *column.Type { return &column.Type{Kind: column.Int, Form: f} }

func newFormat(t testing.TB, compression string) *parquet.Format {
	format, err := parquet.New(parquet.Options{Compression: compression})
	typedtest.Check(t, err)
	return format
}

func TestContract(t *testing.T) { typedtest.CheckContract(t, newFormat(t, "")) }

func TestSamples(t *testing.T) { typedtest.CheckSamples(t, newFormat(t, ""), "tables/*.parquet") }

func TestPartitionedSamples(t *testing.T) {
	rows := 0
	for _, sample := range formattest.Samples(t, "tables/partitioned/*/*/part*.parquet") {
		rows += typedtest.ReadAll(t, newFormat(t, ""), sample).Batch.Len
	}
	want := formattest.Samples(t, "tables/partitioned.jsonl")[0].Data
	if lines := len(slices.DeleteFunc(want, func(b byte) bool { return b != '\n' })); rows != lines {
		t.Errorf("got %d rows, want %d", rows, lines)
	}
}

func TestRandomTablesComeBack(t *testing.T) {
	all := append(slices.Clone(scalars), column.Of(column.Null), form(column.NanosOfDay))
	for seed, rows := range []int{0, 1, 7, 300, 2048, 5000, 9000, 20_000} {
		format := newFormat(t, []string{"none", "gzip", "zstd", "snappy"}[seed%4])
		table := typedtest.RandomTable(uint64(seed), all, rows)
		s := table.Write(t, format, []int64{1 << 20, 8 << 20, 256 << 20}[seed%3])
		typedtest.MustRead(t, format, typedtest.Whole(t, format, s), s.File.Size/3).MustEqual(t, table)
	}
}

func TestPyArrowReadsAndRewrites(t *testing.T) {
	format, folder := newFormat(t, ""), t.TempDir()
	table := typedtest.RandomTable(11, scalars, 5000)
	typedtest.Python(t, "pyarrow", "testdata/rewrite.py", typedtest.Save(t, table.Write(t, format, 4<<20)), folder)
	variants, err := os.ReadDir(folder)
	if len(variants) == 0 {
		t.Fatal("nothing was written", err)
	}
	for _, variant := range variants {
		t.Run(variant.Name(), func(t *testing.T) {
			s := typedtest.Load(t, filepath.Join(folder, variant.Name()))
			typedtest.ReadAll(t, format, s).MustEqual(t, table)
			typedtest.ReadAll(t, format, typedtest.Merge(t, format, s)).MustEqual(t, table)
		})
	}
}

// Our own files' checksums would stop the damage before it reached the decoders.
func TestDamagedPagesWithNoChecksum(t *testing.T) {
	format, folder := newFormat(t, ""), t.TempDir()
	table := typedtest.RandomTable(12, scalars[:4], 300)
	typedtest.Python(t, "pyarrow", "testdata/rewrite.py", typedtest.Save(t, table.Write(t, format, 4<<20)), folder)
	for _, variant := range []string{"none", "snappy", "lz4"} {
		typedtest.FlipBits(t, format, typedtest.Load(t, filepath.Join(folder, variant)).Data)
	}
}

func TestDuckDBReadsAndRewrites(t *testing.T) {
	db := duckdbtest.Open(t)
	// DuckDB writes every time in microseconds or finer.
	kept := slices.DeleteFunc(slices.Clone(scalars), func(t *column.Type) bool { return t.Form == column.Millis })
	for seed, compression := range []string{"snappy", "zstd", "gzip", "none"} {
		format := newFormat(t, compression)
		table := typedtest.RandomTable(uint64(20+seed), kept, 5000)
		ours := typedtest.Save(t, table.Write(t, format, 4<<20))
		db.Query(fmt.Sprintf("copy (from read_parquet(%s)) to %s (format parquet, parquet_version v%d)",
			duckdbtest.Quote(ours), duckdbtest.Quote(ours+"2"), 1+seed%2))
		typedtest.ReadAll(t, format, typedtest.Load(t, ours+"2")).MustEqual(t, table)

		// DuckDB skips row groups by our statistics, so a wrong one loses an extreme.
		db.Query("create or replace table t as from read_parquet(" + duckdbtest.Quote(ours) + ")")
		for _, f := range table.Schema[:len(kept)] {
			for _, extreme := range []string{"min", "max"} {
				count := fmt.Sprintf("select count(*) from %%s where %s = getvariable('v')", f.Name)
				db.Query(fmt.Sprintf("set variable v = (select %s(%s) from t)", extreme, f.Name))
				got, want := db.Query(fmt.Sprintf(count, "read_parquet("+duckdbtest.Quote(ours)+")")), db.Query(fmt.Sprintf(count, "t"))
				if got[0][0] != want[0][0] {
					t.Errorf("%s of %s %s: DuckDB found %v rows, want %v", extreme, f.Name, f.Type, got, want)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	format := newFormat(f, "none")
	for seed := range uint64(len(scalars)) {
		table := typedtest.RandomTable(seed, scalars[seed:seed+1], 20)
		table.Schema, table.Batch.Columns = table.Schema[:2], table.Batch.Columns[:2]
		f.Add(table.Write(f, format, memory.MinimumShare).Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { typedtest.ReadAnything(t, format, data) })
}

func TestForksMergeInOrder(t *testing.T) {
	format, table := newFormat(t, ""), typedtest.RandomTable(13, scalars[:5], 3000)
	files := []*formattest.Store{table.Write(t, format, 1<<20)}
	for rows := range uint32(3) {
		few := typedtest.Table{Schema: table.Schema, Batch: new(column.BatchSelection).Of(table.Batch, []uint32{2, 1, 0}[rows:])}
		files = append(files, few.Write(t, format, 1<<20))
	}
	ctx, _ := typedtest.Task(t, memory.MinimumShare)
	var merged bytes.Buffer
	mergers := []tabular.Forker{format.NewMerger(ctx, &merged).(tabular.Forker)}
	for i, s := range files {
		if i > 0 {
			mergers = append(mergers, mergers[i-1].Fork())
		}
		_, err := mergers[i].Append(s, s.File)
		typedtest.Check(t, err)
	}
	var group errgroup.Group
	for _, merger := range slices.Backward(mergers) {
		group.Go(merger.Close)
	}
	typedtest.Check(t, group.Wait())
	want := typedtest.ReadAll(t, format, typedtest.Merge(t, format, files...))
	typedtest.ReadAll(t, format, formattest.NewStore("merged", merged.Bytes())).MustEqual(t, want)
}

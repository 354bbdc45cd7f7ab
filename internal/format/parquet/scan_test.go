package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed/typedtest"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/source"
)

func limits(v *column.Vector, least, greatest int) *column.Vector {
	limits := column.NewVector(v.Type)
	for _, row := range []int{least, greatest} {
		if row < 0 {
			limits.AppendNull()
		} else {
			limits.AppendFrom(v, row)
		}
	}
	return limits
}

func countWithin(v, limits *column.Vector) (n int) {
	for i := range v.Len {
		if !v.IsNull(i) && (limits.IsNull(0) || column.Compare(v, i, limits, 0) >= 0) && column.Compare(v, i, limits, 1) <= 0 {
			n++
		}
	}
	return n
}

// checkBounds bounds each column by some of its own values, and returns the
// columns for which that spared some rows.
func checkBounds(t *testing.T, s *formattest.Store) (spared []string) {
	format := newFormat(t, "")
	whole := typedtest.ReadAll(t, format, s)
	for c, v := range whole.Batch.Columns {
		if v.Type.Kind >= column.List {
			continue
		}
		r := tabular.Request{Store: s, File: s.File, Columns: whole.Schema[c : c+1]}
		for row := 0; row < v.Len; row += 1 + 2*row {
			for _, bound := range []*column.Vector{limits(v, row, row), limits(v, row, -1), limits(v, -1, row)} {
				r.Bounds = []tabular.Bound{{Limits: bound}}
				read := typedtest.MustRead(t, format, r, s.File.Size).Batch.Columns[0]
				if got, want := countWithin(read, bound), countWithin(v, bound); got != want {
					t.Fatalf("%s, %s, bounded by row %d: %d rows match, want %d", s.File.Path, r.Columns[0].Name, row, got, want)
				}
				if read.Len < v.Len {
					spared = append(spared, r.Columns[0].Name)
				}
			}
		}
	}
	return slices.Compact(spared)
}

func TestBoundsLoseNoRow(t *testing.T) {
	table := typedtest.RandomTable(5, scalars, 1500)
	table.Schema, table.Batch.Columns = table.Schema[:len(scalars)], table.Batch.Columns[:len(scalars)]
	var want []string
	for c, v := range table.Batch.Columns {
		order := make([]uint32, v.Len)
		for i := range order {
			order[i] = uint32(i)
		}
		slices.SortFunc(order, func(a, b uint32) int { return column.Compare(v, int(a), v, int(b)) })
		table.Batch.Columns[c] = new(column.Selection).Of(v, order)
		// Each column whose first and last row groups share no value can be pruned.
		early, late := int(order[400]), int(order[1100])
		if column.Compare(v, early, v, late) != 0 && v.Type.Kind != column.Bool && v.Type.Form != column.UUID && v.Type.Kind != column.Float {
			want = append(want, table.Schema[c].Name)
		}
	}
	spared := checkBounds(t, table.Write(t, newFormat(t, ""), 4<<10))
	if len(want) < 10 || slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(spared, name) }) {
		t.Errorf("row groups were skipped for %v, want %v", spared, want)
	}
}

func TestBoundsLoseNoRowOfSamples(t *testing.T) {
	for _, glob := range []string{"flat.spark-gzip-groups", "flat.duckdb", "flat.polars", "unsigned.*"} {
		for _, sample := range formattest.Samples(t, "tables/"+glob+".parquet") {
			if spared := checkBounds(t, sample); glob == "flat.spark-gzip-groups" && !slices.Contains(spared, "id") {
				t.Errorf("row groups were skipped only for %v", spared)
			}
		}
	}
}

func TestALowerBoundKeepsNaN(t *testing.T) {
	path := t.TempDir() + "/nan"
	typedtest.Python(t, "pyarrow", "-c", "import sys, pyarrow as a, pyarrow.parquet as p; p.write_table(a.table({'x': [1.0, float('nan')]}), sys.argv[1])", path)
	format := newFormat(t, "")
	r := typedtest.Whole(t, format, typedtest.Load(t, path))
	for greatest, want := range map[float64]int{math.NaN(): 2, math.Inf(1): 0} {
		r.Bounds = []tabular.Bound{{Limits: &column.Vector{Type: column.Of(column.Float), Len: 2, Floats: []float64{5, greatest}}}}
		if got := typedtest.MustRead(t, format, r, r.File.Size).Batch.Len; got != want {
			t.Errorf("from 5 to %v read %d rows, want %d", greatest, got, want)
		}
	}
}

// A remoteStore counts requests, and can hold them until several are under way.
type remoteStore struct {
	*formattest.Store
	requests, bytes atomic.Int64
	arrive          func()
}

func (s *remoteStore) URL(path string) string { return "s3://bucket" + path }

func (s *remoteStore) Open(_ context.Context, _ source.File, offset, length int64) (io.ReadCloser, error) {
	s.requests.Add(1)
	if s.bytes.Add(length); s.arrive != nil {
		s.arrive()
	}
	return io.NopCloser(bytes.NewReader(s.Data[offset : offset+length])), nil
}

// wideTable has 8 columns of 2 MB that do not compress.
func wideTable() typedtest.Table {
	var table typedtest.Table
	for c := range 8 {
		table.Schema = append(table.Schema, column.Field{Name: fmt.Sprint("c", c), Type: column.Of(column.Int)})
	}
	table.Batch = column.NewBatch(table.Schema)
	table.Batch.Len = 256 << 10
	for c, v := range table.Batch.Columns {
		for i := range table.Batch.Len {
			v.AppendInt(int64(uint64(8*i+c) * 0x9e3779b97f4a7c15))
		}
	}
	return table
}

func TestRemoteReads(t *testing.T) {
	format, table := newFormat(t, ""), wideTable()
	s := &remoteStore{Store: table.Write(t, format, 256<<20)}
	s.File.Version = "1"
	schema, err := format.Columns(t.Context(), s, s.File)
	typedtest.Check(t, err)
	r := tabular.Request{Store: s, File: s.File, Columns: schema}

	t.Run("a row group larger than memory", func(t *testing.T) {
		const share = 8 << 20
		ctx, budget := typedtest.Task(t, share)
		got, err := typedtest.Read(ctx, format, r, s.File.Size)
		typedtest.Check(t, err)
		got.MustEqual(t, table)
		if _, peak := budget.Used(); peak > share {
			t.Errorf("it took %d bytes", peak)
		}
	})
	t.Run("only wanted columns, at the same time", func(t *testing.T) {
		r.Columns = column.Schema{schema[1], schema[3], schema[5]}
		var together sync.WaitGroup
		together.Add(len(r.Columns))
		s.arrive = func() { together.Done(); together.Wait() }
		s.bytes.Store(0)
		ctx, _ := typedtest.Task(t, 256<<20)
		_, err := typedtest.Read(ctx, format, r, s.File.Size)
		if typedtest.Check(t, err); s.bytes.Load() > s.File.Size*3/8 {
			t.Errorf("it fetched %d of %d bytes", s.bytes.Load(), s.File.Size)
		}
	})
}

func TestRangesDivideARowGroupOnlyIfItIsLocalAndTooMuchForACore(t *testing.T) {
	format, table := newFormat(t, ""), typedtest.RandomTable(4, scalars[:3], 9001)
	local := table.Write(t, format, 256<<20)
	size := local.File.Size
	for _, test := range []struct {
		store     source.Store
		coreShare int64
		want      []int
	}{
		{local, size / 3, []int{3001, 3000, 3000}},
		{local, size, []int{0, 9001, 0}},
		{local, 0, []int{0, 9001, 0}},
		{&remoteStore{Store: local}, size / 3, []int{0, 9001, 0}},
	} {
		got := make([]int, 3)
		for i := range got {
			r := tabular.Request{Store: test.store, File: local.File, Offset: int64(i) * size / 3, Length: size / 3, CoreShare: test.coreShare, Columns: table.Schema}
			_, err := format.Read(t.Context(), r, func(b *column.Batch) bool { got[i] += b.Len; return true })
			typedtest.Check(t, err)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("with %d of %d bytes for a core, the thirds had %v rows", test.coreShare, size, got)
		}
	}
}

func TestSmallChunksShareARequest(t *testing.T) {
	format, table := newFormat(t, ""), typedtest.RandomTable(3, scalars, 20_000)
	s := &remoteStore{Store: table.Write(t, format, 1<<20)}
	ctx, _ := typedtest.Task(t, 1<<30)
	got, err := typedtest.Read(ctx, format, tabular.Request{Store: s, File: s.File, Columns: table.Schema}, s.File.Size)
	typedtest.Check(t, err)
	if got.MustEqual(t, table); s.requests.Load() > 3+s.File.Size>>20 {
		t.Errorf("%d bytes took %d requests", s.File.Size, s.requests.Load())
	}
}

func TestTheWriterKeepsToItsShare(t *testing.T) {
	table := wideTable()
	ctx, budget := typedtest.Task(t, memory.MinimumShare)
	var file bytes.Buffer
	w, err := newFormat(t, "").NewWriter(ctx, &file, table.Schema)
	typedtest.Check(t, err)
	var selection column.BatchSelection
	rows := make([]uint32, column.BatchRows)
	for first := 0; first < table.Batch.Len; first += len(rows) {
		for i := range rows {
			rows[i] = uint32(first + i)
		}
		typedtest.Check(t, w.Write(selection.Of(table.Batch, rows)))
	}
	foreseen := int64(file.Len()) + w.Buffered()
	typedtest.Check(t, w.Close())
	if size := int64(file.Len()); foreseen < size*9/10 || foreseen > size*11/10 {
		t.Errorf("Buffered foresaw %d bytes of %d", foreseen, size)
	}
	if _, peak := budget.Used(); peak > memory.MinimumShare/2 {
		t.Errorf("it took %d bytes", peak)
	}
}

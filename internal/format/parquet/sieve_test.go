package parquet_test

import (
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed/typedtest"
)

// oneIn passes about one in so many of the distinct values.
func oneIn(n uint32) func(*column.Batch) []uint32 {
	printer := spelling.NewPrinter(nil)
	return func(b *column.Batch) (rows []uint32) {
		for row := range b.Len {
			var text []byte
			for _, v := range b.Columns {
				if !v.IsNull(row) {
					text = printer.Append(text, v, row)
				}
			}
			if crc32.ChecksumIEEE(text)%n == n/2 {
				rows = append(rows, uint32(row))
			}
		}
		return rows
	}
}

// checkSieves compares reading through random sieves, half of the time in ranges that
// divide the row groups, with filtering afterwards.
func checkSieves(t *testing.T, s *formattest.Store, rounds int) {
	format, random := newFormat(t, ""), rand.New(rand.NewPCG(uint64(s.File.Size), 1))
	all := typedtest.Whole(t, format, s).Columns
	for range rounds {
		r := tabular.Request{Store: s, File: s.File, Positions: true}
		for _, c := range random.Perm(len(all))[:5] {
			r.Columns = append(r.Columns, all[c])
		}
		want := typedtest.MustRead(t, format, r, s.File.Size)
		rows := want.Batch.Len
		r.Sieve = &tabular.Sieve{Spare: make([]bool, len(r.Columns))}
		for range 1 + random.IntN(2) {
			test := tabular.Test{Columns: random.Perm(3)[:1+random.IntN(4)/3], Select: oneIn([]uint32{1, 2, 3, 3000}[random.IntN(4)])}
			tested := &column.Batch{Len: want.Batch.Len}
			for _, c := range test.Columns {
				tested.Columns = append(tested.Columns, want.Batch.Columns[c])
			}
			want.Batch = new(column.BatchSelection).Of(want.Batch, test.Select(tested))
			r.Sieve.Tests = append(r.Sieve.Tests, test)
		}
		step := s.File.Size
		if random.IntN(2) == 0 {
			r.CoreShare, step = 1+s.File.Size>>random.IntN(12), 1+s.File.Size/(1+random.Int64N(7))
		}
		typedtest.MustRead(t, format, r, step).MustEqual(t, want)
		if !r.Sieve.Taken || r.Sieve.Dropped != int64(rows-want.Batch.Len) {
			t.Fatalf("it dropped %d of %d rows, and kept %d", r.Sieve.Dropped, rows, want.Batch.Len)
		}
	}
}

func TestASieveKeepsJustTheRowsThatPass(t *testing.T) {
	table := typedtest.RandomTable(7, scalars, 12_000)
	for _, share := range []int64{1 << 20, 256 << 20} {
		checkSieves(t, table.Write(t, newFormat(t, ""), share), 40)
	}
}

func TestASieveOnAnotherWritersPages(t *testing.T) {
	folder, table := t.TempDir(), typedtest.RandomTable(8, scalars[:7], 9000)
	typedtest.Python(t, "pyarrow", "testdata/rewrite.py", typedtest.Save(t, table.Write(t, newFormat(t, ""), 64<<20)), folder)
	variants, err := os.ReadDir(folder)
	typedtest.Check(t, err)
	for _, variant := range variants {
		checkSieves(t, typedtest.Load(t, filepath.Join(folder, variant.Name())), 5)
	}
}

func TestASieveIsDeclinedIfARowCouldBeBad(t *testing.T) {
	format := newFormat(t, "")
	r := typedtest.Whole(t, format, typedtest.RandomTable(9, scalars[1:2], 100).Write(t, format, 1<<20))
	r.Columns = slices.Clone(r.Columns[:1])
	r.Columns[0].Type, r.BadRow = form(column.Int8), func(int64, error) error { return nil }
	r.Sieve = &tabular.Sieve{Spare: []bool{false}, Tests: []tabular.Test{{Columns: []int{0}, Select: oneIn(2)}}}
	if typedtest.MustRead(t, format, r, r.File.Size); r.Sieve.Taken || r.Sieve.Dropped > 0 {
		t.Error("it was taken")
	}
}

// A column that no later row of its row group needs is left in the middle of a page.
func TestAListThatIsLeftHalfRead(t *testing.T) {
	schema := column.Schema{{Name: "id", Type: column.Of(column.Int)}, {Name: "list", Type: column.ListOf(column.Of(column.Int))}}
	table, random := typedtest.Table{Schema: schema, Batch: column.NewBatch(schema)}, rand.New(rand.NewPCG(1, 2))
	ids, lists := table.Batch.Columns[0], table.Batch.Columns[1]
	for ; table.Batch.Len < 200_000; table.Batch.Len++ {
		ids.AppendInt(int64(table.Batch.Len))
		elements := lists.Children[0]
		start := elements.Len
		for range random.IntN(4) {
			elements.AppendInt(random.Int64N(1000))
		}
		lists.AppendRange(start, elements.Len)
	}
	format := newFormat(t, "")
	r := typedtest.Whole(t, format, table.Write(t, format, 1<<20))
	rare := oneIn(10_000)
	table.Batch = new(column.BatchSelection).Of(table.Batch, rare(&column.Batch{Len: ids.Len, Columns: []*column.Vector{ids}}))
	r.Sieve = &tabular.Sieve{Spare: make([]bool, 2), Tests: []tabular.Test{{Columns: []int{0}, Select: rare}}}
	typedtest.MustRead(t, format, r, r.File.Size).MustEqual(t, table)
}

package parquet_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed/typedtest"
)

func extremesOf(table typedtest.Table) typedtest.Table {
	v, least, greatest := table.Batch.Columns[0], 0, 0
	for row := range v.Len {
		if v.IsNull(least) || !v.IsNull(row) && column.Compare(v, row, v, least) < 0 {
			least = row
		}
		if v.IsNull(greatest) || !v.IsNull(row) && column.Compare(v, row, v, greatest) > 0 {
			greatest = row
		}
	}
	table.Batch = new(column.BatchSelection).Of(table.Batch, []uint32{uint32(least), uint32(greatest)})
	return table
}

// checkSummaries compares each column's summary with its rows.
func checkSummaries(t *testing.T, s *formattest.Store) {
	format, random := newFormat(t, ""), rand.New(rand.NewPCG(uint64(s.File.Size), 2))
	for _, field := range typedtest.Whole(t, format, s).Columns {
		r := tabular.Request{Store: s, File: s.File, Columns: column.Schema{field}}
		all := typedtest.MustRead(t, format, r, s.File.Size)
		if field.Type.Kind >= column.List || all.Batch.Len == 0 {
			continue
		}
		r.OnlyExtremes, r.CoreShare = true, 1+s.File.Size>>random.IntN(12)
		summary := typedtest.MustRead(t, format, r, 1+s.File.Size/(1+random.Int64N(7)))
		if extremesOf(summary).MustEqual(t, extremesOf(all)); summary.Batch.Len != all.Batch.Len {
			t.Errorf("%s, %s: got %d rows, want %d", s.File.Path, field.Name, summary.Batch.Len, all.Batch.Len)
		}
	}
}

func TestASummaryHasTheCountAndTheExtremes(t *testing.T) {
	for seed, rows := range []int{1, 2, 3, 2049, 9000} {
		checkSummaries(t, typedtest.RandomTable(uint64(seed), scalars, rows).Write(t, newFormat(t, ""), 1<<20))
	}
}

func TestSummariesOfSamples(t *testing.T) {
	for _, glob := range []string{"flat.*", "unsigned.*"} {
		for _, sample := range formattest.Samples(t, "tables/"+glob+".parquet") {
			checkSummaries(t, sample)
		}
	}
}

func TestASummaryTakesOnlyStatisticsThatAreExact(t *testing.T) {
	schema := column.Schema{{Name: "n", Type: column.Of(column.Int)}}
	values := &column.Vector{Type: schema[0].Type, Len: 3, Ints: []int64{2, 3, 1}}
	format := newFormat(t, "none")
	file := typedtest.Table{Schema: schema, Batch: &column.Batch{Len: 3, Columns: []*column.Vector{values}}}.Write(t, format, 1<<20).Data
	// In Thrift's compact encoding: the old maximum and minimum, no nulls, and the new ones.
	const three, one = "\x08\x03\x00\x00\x00\x00\x00\x00\x00", "\x08\x01\x00\x00\x00\x00\x00\x00\x00"
	const both, newer = "\x18" + three + "\x18" + one + "\x16\x00\x28" + three + "\x18" + one, "\x58" + three + "\x18" + one
	const yes, no = "\x11", "\x12"
	for statistics, exact := range map[string]bool{both: true, newer + yes + yes: true, newer: false, newer + yes + no: false, newer + no + yes: false} {
		data := bytes.Replace(file, []byte(both), []byte(statistics), 1)
		data[len(data)-8] -= byte(len(both) - len(statistics)) // the footer's length
		r := typedtest.Whole(t, format, formattest.NewStore("file", data))
		r.OnlyExtremes = true
		if got := typedtest.MustRead(t, format, r, r.File.Size).Batch.Columns[0].Ints; slices.Equal(got, values.Ints) == exact {
			t.Errorf("with the statistics %q it gave %v", statistics, got)
		}
	}
}

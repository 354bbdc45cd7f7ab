package typedtest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// A Format is Parquet or Avro.
type Format interface {
	tabular.Format
	tabular.Mergeable
}

// CheckContract tests what a request can ask, and how faults are reported.
func CheckContract(t *testing.T, format Format) {
	t.Run("projection", func(t *testing.T) { checkProjection(t, format) })
	t.Run("bad rows", func(t *testing.T) { checkBadRows(t, format) })
	t.Run("faults", func(t *testing.T) { checkFaults(t, format) })
	t.Run("damage", func(t *testing.T) { checkDamage(t, format) })
	t.Run("merging", func(t *testing.T) { checkMerging(t, format) })
	t.Run("text", func(t *testing.T) { checkText(t, format) })
}

// orders has the columns id, and order with the fields note and amounts.
func orders(rows int) Table {
	number := column.Of(column.Int)
	order := column.StructOf(column.Schema{{Name: "note", Type: column.Of(column.String)}, {Name: "amounts", Type: column.ListOf(number)}})
	table := Table{Schema: column.Schema{{Name: "id", Type: number}, {Name: "order", Type: order}}}
	table.Batch = column.NewBatch(table.Schema)
	table.Batch.Len = rows
	for i := range rows {
		table.Batch.Columns[0].AppendInt(int64(i))
		v := table.Batch.Columns[1]
		if i%2 == 1 {
			v.AppendNull()
			continue
		}
		v.Children[0].AppendBytes(fmt.Append(nil, "note ", i))
		v.Children[1].Children[0].AppendInt(int64(i))
		v.Children[1].AppendRange(i/2, i/2+1)
		v.Added()
	}
	return table
}

func oneField(name string, t *column.Type) *column.Type {
	return column.StructOf(column.Schema{{Name: name, Type: t}})
}

func checkProjection(t *testing.T, format Format) {
	r := Whole(t, format, orders(2).Write(t, format, memory.MinimumShare))
	text := column.Of(column.String)
	for want, columns := range map[string]column.Schema{
		`{} {} []`: {},
		`{"no":null,"ID":0.0} {"no":null,"ID":1.0} [false true]`: {{Name: "no", Type: text}, {Name: "ID", Type: column.Of(column.Float)}},
		`{"order":{"no":null}} {"order":null} [true]`:            {{Name: "order", Type: oneField("no", text)}},
		`{"order":{"amounts":[0.00]}} {"order":null} [true]`:     {{Name: "order", Type: oneField("amounts", column.ListOf(column.DecimalOf(20, 2)))}},
	} {
		r.Columns, r.Present = columns, make([]bool, len(columns))
		if got := strings.ReplaceAll(MustRead(t, format, r, 100).String(), "\n", " ") + fmt.Sprint(r.Present); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	r.Columns, r.Present = column.Schema{{Name: "order", Type: oneField("note", column.Of(column.Int))}}, nil
	_, err := Read(t.Context(), format, r, r.File.Size)
	mustRefuse(t, err, "memory:/table: column order: note: the file has string where int is wanted")
}

func mustRefuse(t testing.TB, err error, text string) {
	t.Helper()
	if !retry.IsPermanent(err) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want a permanent error with %q", err, text)
	}
}

func checkBadRows(t *testing.T, format Format) {
	const rows, fitting = 20_000, 10_000
	r := Whole(t, format, orders(rows).Write(t, format, 1<<19))
	r.Columns, r.Positions = column.Schema{{Name: "order", Type: oneField("amounts", column.ListOf(column.DecimalOf(4, 0)))}}, true
	_, err := Read(t.Context(), format, r, 50_000)
	mustRefuse(t, err, "row 10001: column order: amounts: element: 10000 does not fit decimal(4,0)")

	var bad, wantBad, wantGood []int64
	r.BadRow = func(position int64, _ error) error { bad = append(bad, position); return nil }
	good := MustRead(t, format, r, 50_000).Batch.Columns[1].Ints
	for i := range int64(rows) {
		if i >= fitting && i%2 == 0 {
			wantBad = append(wantBad, i+1)
		} else {
			wantGood = append(wantGood, i+1)
		}
	}
	locate := func(positions []int64) (lines []int64) {
		Check(t, format.Locate(t.Context(), r.Store, r.File, positions, func(line int64, _ []byte) { lines = append(lines, line) }))
		return lines
	}
	if !slices.Equal(locate(bad), wantBad) || !slices.Equal(locate(good), wantGood) {
		t.Errorf("%d bad and %d good rows are not the expected ones", len(bad), len(good))
	}
}

func checkFaults(t *testing.T, format Format) {
	s := orders(100_000).Write(t, format, 1<<20)
	r := Whole(t, format, s)
	ctx, _ := Task(t, memory.MinimumShare)
	batches := 0
	_, err := format.Read(ctx, r, func(*column.Batch) bool { batches++; return false })
	if err != nil || batches != 1 {
		t.Errorf("stopping at once gave %d batches and %v", batches, err)
	}
	fault := errors.New("connection reset")
	s.FailAfter(50_000, fault)
	if _, err := Read(ctx, format, r, s.File.Size); !errors.Is(err, fault) || retry.IsPermanent(err) {
		t.Errorf("a store's fault gave %v", err)
	}
}

func checkDamage(t *testing.T, format Format) {
	data := RandomTable(1, CommonScalars, 40).Write(t, format, memory.MinimumShare).Data
	r := Whole(t, format, formattest.NewStore("cut", data))
	for _, size := range []int{1, 11, len(data) / 2, len(data) - 1} {
		cut := formattest.NewStore("cut", data[:size])
		r.Store, r.File = cut, cut.File
		_, err := Read(t.Context(), format, r, cut.File.Size)
		mustRefuse(t, err, "memory:/cut: ")
	}
	FlipBits(t, format, data)
}

// FlipBits calls [ReadAnything] with copies of a file that each have one bit wrong.
func FlipBits(t *testing.T, format Format, data []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		damaged := slices.Clone(data)
		damaged[random.IntN(len(data))] ^= 1 << random.IntN(8)
		ReadAnything(t, format, damaged)
	}
}

// ReadAnything reads a file that may be damaged, which must give sound batches or
// a permanent error that names it.
func ReadAnything(t *testing.T, format Format, data []byte) {
	s := formattest.NewStore("damaged", data)
	schema, err := format.Columns(t.Context(), s, s.File)
	if err == nil {
		ctx, _ := Task(t, memory.MinimumShare)
		copies, batches := column.NewBatch(schema), 0
		_, err = format.Read(ctx, tabular.Request{Store: s, File: s.File, Length: s.File.Size, Columns: schema}, func(batch *column.Batch) bool {
			copies.Reset()
			for c, v := range batch.Columns {
				for i := range batch.Len {
					copies.Columns[c].AppendFrom(v, i)
				}
			}
			batches++
			return batches < 20
		})
	}
	if err != nil {
		mustRefuse(t, err, "memory:/damaged: ")
	}
}

// Merge joins files, and checks that the result has their signature.
func Merge(t *testing.T, format Format, files ...*formattest.Store) *formattest.Store {
	t.Helper()
	ctx, _ := Task(t, memory.MinimumShare)
	var joined bytes.Buffer
	merger := format.NewMerger(ctx, &joined)
	for _, s := range files {
		rows, err := merger.Append(s, s.File)
		if Check(t, err); int(rows) != ReadAll(t, format, s).Batch.Len {
			t.Fatalf("Append counted %d rows", rows)
		}
	}
	Check(t, merger.Close())
	merged := formattest.NewStore("merged", joined.Bytes())
	before, err := format.Signature(ctx, files[0], files[0].File)
	Check(t, err)
	if after, err := format.Signature(ctx, merged, merged.File); err != nil || after != before {
		t.Fatalf("the signature went from %s to %s (%v)", before, after, err)
	}
	return merged
}

func checkMerging(t *testing.T, format Format) {
	first, other := orders(3), orders(3)
	other.Schema[0].Name = "key"
	a, b := first.Write(t, format, memory.MinimumShare), other.Write(t, format, memory.MinimumShare)
	if got := ReadAll(t, format, Merge(t, format, a, a, a)).String(); got != strings.Repeat(first.String(), 3) {
		t.Errorf("merged into %s", got)
	}
	merger := format.NewMerger(t.Context(), new(bytes.Buffer))
	_, err := merger.Append(a, a.File)
	Check(t, err)
	if _, err := merger.Append(b, b.File); !errors.Is(err, typed.ErrOtherSchema) {
		t.Errorf("another schema gave %v", err)
	}
	Check(t, merger.Close())
}

func checkText(t *testing.T, format Format) {
	table := orders(1)
	table.Batch.Columns[1].Children[0].Data[0] = 0xff
	w, err := format.NewWriter(t.Context(), new(bytes.Buffer), table.Schema)
	Check(t, err)
	mustRefuse(t, errors.Join(w.Write(table.Batch), w.Close()), `note: "\xffote 0" is not UTF-8`)
}

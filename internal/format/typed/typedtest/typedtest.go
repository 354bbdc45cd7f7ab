// Package typedtest holds the tests that Parquet and Avro both pass, and the
// tables in memory that they are made of.
package typedtest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// A Table is rows in memory.
type Table struct {
	Schema column.Schema
	Batch  *column.Batch
}

// Task returns a context with an account of the given share, and checks at the
// end of the test that all was given back.
func Task(t testing.TB, share int64) (context.Context, *memory.Budget) {
	budget := memory.NewBudget(share)
	t.Cleanup(func() {
		if used, _ := budget.Used(); used != 0 {
			t.Errorf("%d bytes were not given back", used)
		}
		budget.Trim()
	})
	return memory.WithAccount(t.Context(), budget.Open(share)), budget
}

// Write returns the table as a file. A small share gives small pages and row groups.
func (table Table) Write(t testing.TB, format tabular.Format, share int64) *formattest.Store {
	t.Helper()
	ctx, _ := Task(t, share)
	var file bytes.Buffer
	w, err := format.NewWriter(ctx, &file, table.Schema)
	Check(t, err)
	all := make([]uint32, table.Batch.Len)
	for i := range all {
		all[i] = uint32(i)
	}
	var selection column.BatchSelection
	for rows := range slices.Chunk(all, 333) {
		Check(t, w.Write(withoutIdleNulls(selection.Of(table.Batch, rows))))
	}
	Check(t, w.Close())
	return formattest.NewStore("table", file.Bytes())
}

// withoutIdleNulls makes batches with and without Nulls take turns.
func withoutIdleNulls(batch *column.Batch) *column.Batch {
	for _, v := range batch.Columns {
		if !slices.Contains(v.Nulls, true) {
			v.Nulls = v.Nulls[:0]
		}
	}
	return batch
}

// Whole returns a request for all of a file.
func Whole(t testing.TB, format tabular.Format, s *formattest.Store) tabular.Request {
	t.Helper()
	schema, err := format.Columns(t.Context(), s, s.File)
	Check(t, err)
	return tabular.Request{Store: s, File: s.File, Length: s.File.Size, Columns: schema}
}

// Read returns the rows of a request, which it reads in ranges of step bytes.
func Read(ctx context.Context, format tabular.Format, r tabular.Request, step int64) (Table, error) {
	table := Table{Schema: slices.Clone(r.Columns)}
	if r.Positions {
		table.Schema = append(table.Schema, column.Field{Name: "position", Type: column.Of(column.Int)})
	}
	table.Batch = column.NewBatch(table.Schema)
	for r.Length = step; r.Offset < r.File.Size; r.Offset += step {
		_, err := format.Read(ctx, r, func(batch *column.Batch) bool {
			table.Batch.Len += batch.Len
			for c, v := range batch.Columns {
				if v.Len != batch.Len || !v.Type.Equal(table.Schema[c].Type) {
					panic(fmt.Sprintf("column %d has %d values of %s in a batch of %d", c, v.Len, v.Type, batch.Len))
				}
				for i := range v.Len {
					table.Batch.Columns[c].AppendFrom(v, i)
				}
			}
			return true
		})
		if err != nil {
			return table, err
		}
	}
	return table, nil
}

// MustRead is like Read, in a task of the least share, for a request that must succeed.
func MustRead(t testing.TB, format tabular.Format, r tabular.Request, step int64) Table {
	t.Helper()
	ctx, _ := Task(t, memory.MinimumShare)
	table, err := Read(ctx, format, r, step)
	Check(t, err)
	return table
}

// ReadAll returns the rows of a file.
func ReadAll(t testing.TB, format tabular.Format, s *formattest.Store) Table {
	t.Helper()
	return MustRead(t, format, Whole(t, format, s), s.File.Size)
}

// MustEqual compares types and values.
func (table Table) MustEqual(t testing.TB, want Table) {
	t.Helper()
	if len(table.Schema) != len(want.Schema) || table.Batch.Len != want.Batch.Len {
		t.Fatalf("got %d columns and %d rows, want %d and %d", len(table.Schema), table.Batch.Len, len(want.Schema), want.Batch.Len)
	}
	for c, f := range want.Schema {
		a, b := table.Batch.Columns[c], want.Batch.Columns[c]
		if table.Schema[c].Name != f.Name || !a.Type.Equal(f.Type) {
			t.Fatalf("column %s is %s %#v, want %#v", f.Name, table.Schema[c].Name, *a.Type, *f.Type)
		}
		for i := range b.Len {
			if column.Compare(a, i, b, i) != 0 {
				e := jsonvalue.NewEncoder(nil)
				t.Fatalf("column %s %s, row %d: got %s, want %s", f.Name, f.Type, i, e.Append(nil, a, i), e.Append(nil, b, i))
			}
		}
	}
}

// String spells the rows as JSON objects, a line each.
func (table Table) String() string {
	rows := &column.Vector{Type: column.StructOf(table.Schema), Len: table.Batch.Len, Children: table.Batch.Columns}
	var text []byte
	for i, e := 0, jsonvalue.NewEncoder(nil); i < rows.Len; i++ {
		text = append(e.Append(text, rows, i), '\n')
	}
	return string(text)
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Save writes a file to disk, for another program, and returns its path.
func Save(t testing.TB, s *formattest.Store) string {
	path := filepath.Join(t.TempDir(), "file")
	Check(t, os.WriteFile(path, s.Data, 0o600))
	return path
}

// Load is the reverse of Save.
func Load(t testing.TB, path string) *formattest.Store {
	data, err := os.ReadFile(path)
	Check(t, err)
	return formattest.NewStore(filepath.Base(path), data)
}

// Python runs a script that needs a module. Where that is not installed the test
// is skipped, unless CI=true.
func Python(t testing.TB, module string, scriptAndArgs ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), duckdbtest.Python(), scriptAndArgs...).CombinedOutput()
	if err == nil {
		return
	}
	if exec.CommandContext(t.Context(), duckdbtest.Python(), "-c", "import "+module).Run() != nil && os.Getenv("CI") != "true" {
		t.Skip(module, "is not installed")
	}
	t.Fatalf("%v\n%s", err, output)
}

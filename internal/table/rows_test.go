package table

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/rdd"
)

// The columns of a random table.
const (
	id     = iota // counts the rows
	hot           // an int, the same in most rows
	word          // a string of few values
	small         // an int of few values
	ratio         // a float of few bits, so that sums are exact in any order
	odd           // a float that may be NaN or infinite
	price         // a narrow decimal
	wide          // a wide one
	moment        // a timestamp
	flag          // a bool
	tags          // a list of strings
	note          // a long string
)

var randomSchema = column.Schema{
	{Name: "id", Type: column.Of(column.Int)}, {Name: "hot", Type: column.Of(column.Int)},
	{Name: "word", Type: column.Of(column.String)}, {Name: "small", Type: column.Of(column.Int)},
	{Name: "ratio", Type: column.Of(column.Float)}, {Name: "odd", Type: column.Of(column.Float)},
	{Name: "price", Type: column.DecimalOf(12, 2)}, {Name: "wide", Type: column.DecimalOf(30, 3)},
	{Name: "moment", Type: column.Of(column.Timestamp)}, {Name: "flag", Type: column.Of(column.Bool)},
	{Name: "tags", Type: column.ListOf(column.Of(column.String))}, {Name: "note", Type: column.Of(column.String)},
}

var words = strings.Fields("a ab b é 東京 Z exactly-16-bytes a-key-that-is-longer-than-a-slot a-key-that-is-longer-than-a-slot-too")

// appendRow appends row n of the table with a seed, which has about so many keys.
func appendRow(b *column.Batch, seed uint64, n, keys int) {
	r, c := rand.New(rand.NewPCG(seed, uint64(n))), b.Columns
	c[id].AppendInt(int64(n))
	c[hot].AppendInt(r.Int64N(int64(keys)) * int64(max(r.IntN(5)-3, int(seed%2))))
	c[word].AppendBytes([]byte(words[r.IntN(len(words))]))
	c[small].AppendInt(r.Int64N(40) - 20)
	c[ratio].AppendFloat(float64(r.IntN(4000)-1000) / 8)
	c[odd].AppendFloat([]float64{0, 1, -2.5, math.NaN(), math.Inf(1), math.Inf(-1)}[r.IntN(6)])
	c[price].AppendInt(r.Int64N(2e6) - 5e5)
	c[wide].AppendWide(r.Int64N(2000)-1000, int64(r.Uint64()))
	c[moment].AppendInt(1.7e15 + r.Int64N(100_000)*60e6)
	c[flag].AppendInt(r.Int64N(2))
	element := c[tags].Children[0]
	first := element.Len
	for range r.IntN(3) {
		element.AppendBytes([]byte(words[r.IntN(3)]))
	}
	c[tags].AppendRange(first, element.Len)
	c[note].AppendBytes(fmt.Appendf(nil, "%0*x", 1+r.IntN(300), r.Uint64()))
	for _, v := range c[hot:] {
		if r.IntN(12) == 0 {
			v.SetNull(b.Len)
		}
	}
	b.Len++
}

// generated is a source whose batches a function makes.
type generated struct {
	partitions int
	compute    func(p int, yield func(*column.Batch) bool)
}

func (g generated) Partitions(context.Context) ([]part, error) {
	return span[part](nil, 0, g.partitions), nil
}

func (g generated) Compute(_ *rdd.Task, p part, yield func(*column.Batch) bool) error {
	g.compute(int(p), yield)
	return nil
}

// randomTable returns the same rows whatever the partitions. If the seed is even,
// one key has most of them.
func randomTable(s *rdd.Session, seed uint64, rows, keys, partitions int) Table {
	return Table{randomSchema, rdd.FromSource(s, generated{partitions, func(p int, yield func(*column.Batch) bool) {
		b, sizes := column.NewBatch(randomSchema), rand.New(rand.NewPCG(seed, uint64(p)))
		for n, end := rows*p/partitions, rows*(p+1)/partitions; n < end; b.Reset() {
			for size := sizes.IntN(6000) >> sizes.IntN(8); b.Len < size && n < end; n++ {
				appendRow(b, seed, n, keys)
			}
			if !yield(b) {
				return
			}
		}
	}})}
}

func newSession(t testing.TB, cores int, memory int64) *rdd.Session {
	s, err := rdd.NewSession(rdd.Config{Cores: cores, Memory: memory, TempDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// spell returns the rows as DuckDB prints them, with tabs between the values.
func spell(ctx context.Context, table Table) ([]string, error) {
	return rdd.Collect(ctx, rdd.MapPartitions(table.Rows, func(_ *rdd.Task, batches iter.Seq[*column.Batch], yield func(string) bool) error {
		printer := spelling.NewPrinter(nil)
		for b := range batches {
			for c, v := range b.Columns {
				if v.Len != b.Len || !v.Type.Equal(table.Schema[c].Type) {
					return rdd.Permanent(fmt.Errorf("column %d has %d of %s in a batch of %d", c, v.Len, v.Type, b.Len))
				}
			}
			for row := range b.Len {
				var line []byte
				for _, v := range b.Columns {
					if v.IsNull(row) {
						line = append(line, "NULL\t"...)
					} else {
						line = append(printer.Append(line, v, row), '\t')
					}
				}
				yield(strings.TrimSuffix(string(line), "\t"))
			}
		}
		return nil
	}))
}

func mustSpell(t *testing.T, table Table, err error) []string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	rows, err := spell(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

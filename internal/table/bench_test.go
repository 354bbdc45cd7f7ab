package table

import (
	"context"
	"iter"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/rdd"
)

// The columns of the benchmarks' tables.
const (
	intKey = iota
	textKey
	amount
	instant
	country
)

var eventSchema = column.Schema{
	{Name: "n", Type: column.Of(column.Int)}, {Name: "s", Type: column.Of(column.String)}, {Name: "amount", Type: column.Of(column.Int)},
	{Name: "at", Type: column.Of(column.Timestamp)}, {Name: "country", Type: column.Of(column.Int)},
}

// events is a source that looks, to the planner, like CSV files of its rows.
type events []*column.Batch

const eventPartitions, eventBytes = 8, 50

func newEvents(rows int, key func(row int) int64) (e events) {
	r := rand.New(rand.NewPCG(1, 2))
	for row := 0; row < rows; {
		b := column.NewBatch(eventSchema)
		for c := b.Columns; b.Len < column.BatchRows && row < rows; b.Len, row = b.Len+1, row+1 {
			n := key(row)
			c[intKey].AppendInt(n)
			c[textKey].Extend(strconv.AppendInt(append(c[textKey].Data, "user"...), n, 10))
			c[amount].AppendInt(r.Int64N(100_000))
			c[instant].AppendInt(1.7e15 + r.Int64N(86_400)*1e6)
			c[country].AppendInt(r.Int64N(100))
		}
		e = append(e, b)
	}
	return e
}

func (e events) Partitions(context.Context) (parts []rdd.HadoopPartition, _ error) {
	pieces := []inputsplit.Piece{{Length: int64(len(e)) * column.BatchRows * eventBytes / eventPartitions}}
	for p := range eventPartitions {
		parts = append(parts, rdd.HadoopPartition{Number: p, Split: inputsplit.Split{Pieces: pieces}})
	}
	return parts, nil
}

func (e events) Compute(_ *rdd.Task, p rdd.HadoopPartition, yield func(*column.Batch) bool) error {
	for _, b := range e[len(e)*p.Number/eventPartitions : len(e)*(p.Number+1)/eventPartitions] {
		if !yield(b) {
			break
		}
	}
	return nil
}

func BenchmarkOperators(b *testing.B) {
	const rows = 20_000_000
	sumBy := func(t Table, key int) (Table, error) {
		return Group(Project(t, []int{key, amount}), []int{0}, []Aggregate{call("sum", 1), call("count")})
	}
	join := func(broadcast Side) func(l, r Table) (Table, error) {
		return func(l, r Table) (Table, error) {
			return Join(Project(l, []int{intKey, amount, instant}), Project(r, []int{intKey, textKey}), JoinSpec{Left: []int{0}, Right: []int{0}, Broadcast: broadcast})
		}
	}
	operators := []query{
		{name: "sum-int", run: func(l, _ Table) (Table, error) { return sumBy(l, intKey) }},
		{name: "sum-text", run: func(l, _ Table) (Table, error) { return sumBy(l, textKey) }},
		{name: "distinct", run: func(l, _ Table) (Table, error) {
			return Group(l, []int{country}, []Aggregate{distinct(call("count", textKey))})
		}},
		{name: "join", run: join(NeitherSide)},
		{name: "broadcast", run: join(RightSide)},
		{name: "newest", run: func(l, _ Table) (Table, error) { return KeepLast(l, []int{intKey}, []Order{up(instant)}, 1) }},
		{name: "sessions", run: func(l, _ Table) (Table, error) {
			return Sessionize(Project(l, []int{textKey, instant, amount}), []int{0}, 1, 30*time.Minute, "visit")
		}},
		{name: "sort", run: func(l, _ Table) (Table, error) { return Sort(l, []Order{up(country), up(textKey), down(instant)}), nil }},
	}
	for _, keys := range []int{100, 100_000, 1_000_000, 10_000_000, -1_000_000} { // negative for a skewed choice
		b.Run(strconv.Itoa(keys), func(b *testing.B) {
			r := rand.New(rand.NewPCG(3, 4))
			key := func(int) int64 { return r.Int64N(int64(keys)) }
			if keys < 0 {
				zipf := rand.NewZipf(r, 1.1, 1, uint64(-keys-1))
				key = func(int) int64 { return int64(zipf.Uint64()) }
			}
			left, right := newEvents(rows, key), newEvents(max(keys, -keys), func(row int) int64 { return int64(row) })
			for _, q := range operators {
				b.Run(q.name, func(b *testing.B) { measure(b, q, left, right) })
			}
		})
	}
}

func measure(b *testing.B, q query, left, right events) {
	for b.Loop() {
		s := newSession(b, 0, 8<<30)
		table, err := q.run(Table{eventSchema, rdd.FromSource(s, left)}, Table{eventSchema, rdd.FromSource(s, right)})
		if err == nil {
			err = rdd.ForEachPartition(b.Context(), table.Rows, func(_ *rdd.Task, batches iter.Seq[*column.Batch]) error {
				batches(func(*column.Batch) bool { return true })
				return nil
			})
		}
		if err != nil {
			b.Fatal(err)
		}
		_ = s.Close()
	}
}

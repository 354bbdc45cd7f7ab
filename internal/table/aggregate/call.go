// Package aggregate computes SQL's aggregate functions on column batches.
//
// Most have a small state that can be merged with another. The states of a group
// are one row of 64-bit words, so updating them all costs one cache miss, and
// encoding them needs no knowledge of the functions. The others, such as median
// and list, have lanes, in which all their values go through the shuffle.
package aggregate

import (
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
)

// A Call is one use of an aggregate function. Columns are given by index.
type Call struct {
	Name string // of the result

	// Func is the function's name in SQL, and its Args and result have the types
	// that package expr gives them. approx_count_distinct counts exactly.
	Func string

	// Args are none for count(*), and the value and then the key for arg_min and
	// arg_max. first and last take any number, and give a column for each.
	Args []int

	Filter   []int // Bool columns that must be true for a row to count; with Distinct, at most one
	Distinct bool
	Order    []rowcode.Order

	Fraction  float64 // of quantile_cont
	Separator string  // of string_agg

	zeroIfNone bool      // see Pick
	half       *function // see Halves
}

// NeedsDistinct reports whether repeated values must be removed before the call
// is planned; see [Call.OverDistinct].
func (c Call) NeedsDistinct() bool {
	return c.Func == "approx_count_distinct" ||
		c.Distinct && !slices.Contains([]string{"min", "max", "arg_min", "arg_max", "first", "last"}, c.Func)
}

// OverDistinct returns the call for a column whose values are distinct already.
func (c Call) OverDistinct(values int, filter []int) Call {
	c.Args, c.Filter, c.Distinct = []int{values}, filter, false
	if c.Func == "approx_count_distinct" {
		c.Func = "count"
	}
	if len(c.Order) > 0 { // SQL lets distinct values be ordered only by themselves
		c.Order = []rowcode.Order{{Column: values, Descending: c.Order[0].Descending, NullsFirst: c.Order[0].NullsFirst}}
	}
	return c
}

// Pick returns a call that takes the result of c from the one row, if any, in
// which the column flag is true.
func Pick(c Call, result, flag int) Call {
	return Call{Name: c.Name, Func: "first", Args: []int{result}, Filter: []int{flag}, zeroIfNone: c.Func == "count"}
}

// Mergeable reports whether the call has a small state, as an [Accumulator] needs.
func (c Call) Mergeable() bool { return !c.NeedsDistinct() && !c.hasLane() }

// FollowsOrder reports whether the order of the rows can change the result, other
// than in the rounding of floats.
func (c Call) FollowsOrder() bool {
	return !slices.Contains([]string{"count", "approx_count_distinct", "sum", "avg", "stddev", "min", "max", "quantile_cont"}, c.Func)
}

func (c Call) hasLane() bool {
	return slices.Contains([]string{"quantile_cont", "list", "string_agg"}, c.Func)
}

// A Plan is how to compute some calls. Tasks may share it.
type Plan struct {
	Results column.Schema
	Lanes   []*Lane

	schema column.Schema
	folds  []fold
	words  int    // in the state of a group
	blobs  []int  // those words that say where a blob lies
	sent   []int  // those that are encoded
	nulls  []byte // the longest of the functions'
}

// A fold is a call that has a state.
type fold struct {
	Call
	function
	offset  int   // of its words in the state
	notNull []int // columns in which a null makes it skip the row
	result  int   // the place of its first result
}

// NewPlan checks the types of calls, none of which needs distinct values.
func NewPlan(schema column.Schema, calls []Call) (*Plan, error) {
	p := &Plan{schema: schema}
	for _, call := range calls {
		add := p.addFold
		if call.hasLane() {
			add = p.addLane
		}
		if err := add(call); err != nil {
			return nil, fmt.Errorf("%s: %w", call.Name, err)
		}
	}
	return p, nil
}

// HasStates reports whether any call has one.
func (p *Plan) HasStates() bool { return len(p.folds) > 0 }

func (p *Plan) addFold(call Call) error {
	f, err := functionFor(p.schema, call)
	if err != nil {
		return err
	}
	p.place(call, f)
	for _, t := range f.results {
		p.Results = append(p.Results, column.Field{Name: call.Name, Type: t})
	}
	return nil
}

// place gives a function its words.
func (p *Plan) place(call Call, f function) {
	notNull := call.Args
	if call.Func == "first" || call.Func == "last" {
		notNull = nil
	}
	p.folds = append(p.folds, fold{call, f, p.words, notNull, len(p.Results)})
	if f.blob {
		p.blobs, p.sent = append(p.blobs, p.words), append(p.sent, p.words+1)
	} else {
		for w := range f.words {
			p.sent = append(p.sent, p.words+w)
		}
	}
	if p.words += f.words; len(f.nulls) > len(p.nulls) {
		p.nulls = f.nulls
	}
}

// Passing appends the rows of b in which the filter columns are true, and the
// notNull columns have values.
func Passing(rows []uint32, b *column.Batch, filter, notNull []int) []uint32 {
	rows, n := slices.Grow(rows, b.Len)[:b.Len], 0
	var room [2 * column.BatchRows]bool
	for i, skips := range skipped(room[:0], b, filter, notNull) {
		if rows[n] = uint32(i); !skips {
			n++
		}
	}
	return rows[:n]
}

// skipped returns, in the room of flags, which rows do not pass.
func skipped(flags []bool, b *column.Batch, filter, notNull []int) []bool {
	flags = reuse.Slice(flags, b.Len)
	clear(flags)
	for _, c := range filter {
		simd.OrZeros(flags, b.Columns[c].Ints)
		simd.Or(flags, b.Columns[c].Nulls)
	}
	for _, c := range notNull {
		simd.Or(flags, b.Columns[c].Nulls)
	}
	return flags
}

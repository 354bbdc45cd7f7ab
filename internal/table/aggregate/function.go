package aggregate

import (
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
)

// A function is an aggregate with a small state, for given types.
type function struct {
	words     int
	blob      bool   // whether its words start with a blob, which is all that they encode
	nulls     []byte // a record of nulls, if its blob is a record
	results   []*column.Type
	newKernel func() kernel
}

// A kernel computes a function for one task. Its words start at words[state],
// and are zero before any row.
type kernel interface {
	load(b *column.Batch)

	// update folds loaded row first+i into states[i].
	update(s *States, words []int64, states []uint32, first int)

	// merge folds src, of later rows, into dst.
	merge(s *States, dst, src []int64)

	// results puts vectors with a value for each state at the start of dst.
	results(s *States, words []int64, states []uint32, dst []*column.Vector) error
}

func functionFor(schema column.Schema, call Call) (function, error) {
	if call.half != nil {
		return *call.half, nil
	}
	switch call.Func {
	case "count":
		return simple(1, call, column.Of(column.Int), func(c columns) kernel { return &counter{c} }), nil
	case "first", "last":
		return choosing(schema, call, call.Args, call.Order), nil
	case "arg_min", "arg_max":
		return choosing(schema, call, call.Args[:1], []rowcode.Order{{Column: call.Args[1], Descending: call.Func == "arg_max"}}), nil
	case "min", "max":
		return extremeOf(schema, call), nil
	case "sum", "avg", "stddev":
		return totalOf(schema[call.Args[0]].Type, call)
	}
	return function{}, fmt.Errorf("there is no aggregate called %s", call.Func)
}

func extremeOf(schema column.Schema, call Call) function {
	t, isMax := schema[call.Args[0]].Type, call.Func == "max"
	if t.InData() {
		f := simple(blobWords, call, t, func(c columns) kernel { return &textExtreme{columns: c, isMax: isMax} })
		f.blob = true
		return f
	}
	if t.Kind != column.Float && !t.OrdersAsInts() {
		return choosing(schema, call, call.Args, []rowcode.Order{{Column: call.Args[0], Descending: isMax}})
	}
	var flip int64
	if isMax {
		flip = -1
	}
	return simple(2, call, t, func(c columns) kernel { return &extreme{columns: c, flip: flip} })
}

func totalOf(t *column.Type, call Call) (function, error) {
	result, average := column.Of(column.Float), call.Func == "avg"
	switch {
	case t.Kind == column.Float && call.Func == "stddev":
		return simple(3, call, result, func(c columns) kernel { return &deviation{c} }), nil
	case t.Kind == column.Float:
		return simple(2, call, result, func(c columns) kernel { return &floatSum{c, average} }), nil
	case t.Kind != column.Int && t.Kind != column.Decimal || call.Func == "stddev":
		return function{}, fmt.Errorf("%s does not take a column of type %s", call.Func, t)
	case !average && t.Kind == column.Int:
		result = column.Of(column.Int)
	case !average:
		result = column.DecimalOf(column.MaxDigits, t.Scale)
	}
	words := 3
	if t.HasHigh() {
		words++
	} else if !average {
		return simple(2, call, result, func(c columns) kernel { return &narrowSum{c} }), nil
	}
	return simple(words, call, result, func(c columns) kernel { return &exactSum{c, t.HasHigh(), t.Scale} }), nil
}

// columns is what a kernel with at most one argument and one result has.
type columns struct {
	args    []int
	in, out *column.Vector
}

func simple(words int, call Call, result *column.Type, newKernel func(columns) kernel) function {
	return function{words: words, results: []*column.Type{result}, newKernel: func() kernel {
		return newKernel(columns{args: call.Args, out: column.NewVector(result)})
	}}
}

func (c *columns) load(b *column.Batch) {
	if len(c.args) > 0 {
		c.in = b.Columns[c.args[0]]
	}
}

// start makes the result for some states, which is null where word 0 is below least.
func (c *columns) start(words []int64, states []uint32, least uint64, dst []*column.Vector) *column.Vector {
	c.out.Resize(len(states))
	for i, state := range states {
		if uint64(words[state]) < least {
			c.out.SetNull(i)
		}
	}
	dst[0] = c.out
	return c.out
}

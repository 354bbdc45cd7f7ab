package table

import (
	"bytes"
	"context"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
)

// A WindowCall is one column that [Window] adds. Its Func is an aggregate's, or
// row_number, rank, lag or lead. The Args of the last two are the value and,
// optionally, a column of the same type for rows that have no such neighbour.
type WindowCall struct {
	Aggregate
	Offset int // of lag and lead
}

// Window adds a column for each call. With an order, an aggregate runs row by
// row, also through ties. Without one it covers the whole key. Keys come in hash
// order, and the rows of each by order, with ties as they were. See also [Totals].
func Window(t Table, per []int, order []Order, calls []WindowCall) (Table, error) {
	if len(order) > 0 && slices.ContainsFunc(calls, WindowCall.NeedsDistinct) {
		return windowDistinct(t, per, order, calls)
	}
	w, err := planWindows(t.Schema, calls, len(order) > 0)
	if err != nil {
		return Table{}, err
	}
	if len(per) == 0 && onlyNumbers(order, calls) {
		return numberAll(t, order, w.schema, w.makers), nil
	} else if len(w.totals) == 0 {
		return addColumns(t, "window", per, order, w.reach, w.schema, w.makers...), nil
	}
	if t, err = (totalling{per, w.reach, w.schema, adding(w.makers), w.totals}).apply(t); err != nil {
		return Table{}, err
	}
	return Project(t, w.places), nil
}

// WindowInPlace is [Window] for rows that one with the same keys and order has left. There
// must be an order, and no aggregate of distinct values. It needs no shuffle.
func WindowInPlace(t Table, per []int, order []Order, calls []WindowCall) (Table, error) {
	w, err := planWindows(t.Schema, calls, true)
	if err != nil {
		return Table{}, err
	}
	return scanInPlace(t, per, order, w.reach, w.schema, adding(w.makers)), nil
}

// A windowPlan has a scan add a column for each of makers, and then one for each of totals.
type windowPlan struct {
	reach  reach
	schema column.Schema // without the totals
	makers []functionMaker
	totals []Aggregate
	places []int // of the columns, in the order in which they were asked for
}

func planWindows(in column.Schema, calls []WindowCall, ordered bool) (windowPlan, error) {
	w := windowPlan{schema: slices.Clone(in), places: span[int](nil, 0, len(in))}
	for _, call := range calls {
		result, maker, err := planWindow(in, call, ordered, &w.reach)
		if err != nil {
			return w, err
		}
		if maker == nil {
			w.totals, w.places = append(w.totals, call.Aggregate), append(w.places, -len(w.totals)-1)
			continue
		}
		w.places = append(w.places, len(w.schema))
		w.schema, w.makers = append(w.schema, column.Field{Name: call.Name, Type: result}), append(w.makers, maker)
	}
	for i, place := range w.places {
		if place < 0 {
			w.places[i] = len(w.schema) - place - 1
		}
	}
	return w, nil
}

// windowDistinct runs aggregates of distinct values over the rows in which a value
// first appears. Finding those takes other orders, so it numbers the rows first.
func windowDistinct(t Table, per []int, order []Order, calls []WindowCall) (Table, error) {
	width, rowNumber := len(t.Schema), WindowCall{Aggregate: Aggregate{Func: "row_number"}}
	var others []WindowCall
	for _, call := range calls {
		if !call.NeedsDistinct() {
			others = append(others, call)
		}
	}
	t, err := Window(t, per, order, append(others, rowNumber))
	if err != nil {
		return Table{}, err
	}
	byNumber := []Order{{Column: len(t.Schema) - 1}}
	var running []WindowCall
	for _, call := range calls {
		if call.NeedsDistinct() {
			t = addColumns(t, "window", slices.Concat(per, call.Args, call.Filter), byNumber, reach{},
				append(slices.Clone(t.Schema), column.Field{Type: column.Of(column.Bool)}), firstRows)
			running = append(running, WindowCall{Aggregate: call.OverDistinct(call.Args[0], append([]int{len(t.Schema) - 1}, call.Filter...))})
		}
	}
	places, nextOther, nextRunning := span[int](nil, 0, width), width, len(t.Schema)
	for _, call := range calls {
		if call.NeedsDistinct() {
			places, nextRunning = append(places, nextRunning), nextRunning+1
		} else {
			places, nextOther = append(places, nextOther), nextOther+1
		}
	}
	if t, err = Window(t, per, byNumber, running); err != nil {
		return Table{}, err
	}
	return Project(t, places), nil
}

// A windowFunction gives a value for each of the current rows of a frame.
type windowFunction func(f *frame, current *column.Batch) (*column.Vector, error)

// A functionMaker makes a windowFunction for one task.
type functionMaker func(context.Context) windowFunction

// planWindow returns a call's type and how a task computes it, and widens the
// reach as it needs. For an aggregate of the whole key it returns neither.
func planWindow(schema column.Schema, call WindowCall, ordered bool, r *reach) (*column.Type, functionMaker, error) {
	switch call.Func {
	case "row_number":
		return column.Of(column.Int), rowNumbers, nil
	case "rank":
		return column.Of(column.Int), ranks, nil
	case "lag", "lead":
		offset := call.Offset
		if call.Func == "lag" {
			offset = -offset
		}
		r.behind, r.ahead = max(r.behind, -offset), max(r.ahead, offset)
		t := schema[call.Args[0]].Type
		return t, func(context.Context) windowFunction { return neighbours(t, call.Args, offset) }, checkReach(max(offset, -offset))
	}
	if !ordered {
		return nil, nil, nil
	}
	t, start, err := aggregate.PlanRunning(schema, call.Aggregate)
	return t, func(ctx context.Context) windowFunction {
		running := start(ctx)
		return func(f *frame, current *column.Batch) (*column.Vector, error) {
			return running(current, f.numbers[f.start:f.end])
		}
	}, err
}

// addColumns is a scan that keeps every row, and adds a column for each function.
func addColumns(t Table, name string, per []int, order []Order, r reach, schema column.Schema, makers ...functionMaker) Table {
	return scan(t, name, per, order, r, schema, adding(makers))
}

func adding(makers []functionMaker) func(context.Context) scanner {
	return func(ctx context.Context) scanner {
		var functions []windowFunction
		for _, maker := range makers {
			functions = append(functions, maker(ctx))
		}
		var out column.Batch
		return func(f *frame) (*column.Batch, error) {
			current := f.current()
			out.Len, out.Columns = current.Len, append(out.Columns[:0], current.Columns...)
			for _, function := range functions {
				v, err := function(f, current)
				if err != nil {
					return nil, err
				}
				out.Columns = append(out.Columns, v)
			}
			return &out, nil
		}
	}
}

func rowNumbers(context.Context) windowFunction {
	out := column.NewVector(column.Of(column.Int))
	return func(f *frame, current *column.Batch) (*column.Vector, error) {
		out.Len, out.Ints = current.Len, f.numbers[f.start:f.end]
		return out, nil
	}
}

// firstRows says of each row whether it is the first of its key.
func firstRows(context.Context) windowFunction {
	out := column.NewVector(column.Of(column.Bool))
	return func(f *frame, current *column.Batch) (*column.Vector, error) {
		out.Resize(current.Len)
		for i, number := range f.numbers[f.start:f.end] {
			out.Ints[i] = max(2-number, 0)
		}
		return out, nil
	}
}

func ranks(context.Context) windowFunction {
	out := column.NewVector(column.Of(column.Int))
	var kept []byte // the key of the row before the frame's
	var rank int64
	return func(f *frame, current *column.Batch) (*column.Vector, error) {
		out.Resize(current.Len)
		last := kept
		for i := range out.Ints {
			if key := f.keys.At(f.start + i); !bytes.Equal(key, last) {
				rank, last = f.numbers[f.start+i], key
			}
			out.Ints[i] = rank
		}
		kept = append(kept[:0], last...)
		return out, nil
	}
}

func neighbours(t *column.Type, args []int, offset int) windowFunction {
	out := column.NewVector(t)
	return func(f *frame, _ *column.Batch) (*column.Vector, error) {
		out.Reset()
		for row := f.start; row < f.end; row++ {
			switch {
			case f.has(row, offset):
				out.AppendFrom(f.rows.Columns[args[0]], row+offset)
			case len(args) > 1:
				out.AppendFrom(f.rows.Columns[args[1]], row)
			default:
				out.AppendNull()
			}
		}
		return out, nil
	}
}

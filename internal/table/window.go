package table

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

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
// order, and the rows of each by order, with ties as they were.
func Window(t Table, per []int, order []Order, calls []WindowCall) (Table, error) {
	var r reach
	var makers []func(context.Context) windowFunction
	var totals []Aggregate
	schema, places := slices.Clone(t.Schema), span[int](nil, 0, len(t.Schema))
	for _, call := range calls {
		result, maker, err := planWindow(t.Schema, call, len(order) > 0, &r)
		if err != nil {
			return Table{}, err
		}
		if maker == nil {
			totals, places = append(totals, call.Aggregate), append(places, -len(totals)-1)
			continue
		}
		places = append(places, len(schema))
		schema, makers = append(schema, column.Field{Name: call.Name, Type: result}), append(makers, maker)
	}
	scanned := addColumns(t, "window", per, order, r, schema, makers)
	if len(totals) == 0 {
		return scanned, nil
	}

	// Both sides of this join read the scan's shuffle, so t is computed once.
	grouped, err := Group(scanned, per, totals)
	if err != nil {
		return Table{}, err
	}
	for i, place := range places {
		if place < 0 {
			places[i] = len(schema) - place - 1
		}
	}
	j := newJoining(scanned, grouped, JoinSpec{Left: per, Right: span[int](nil, 0, len(per))})
	j.nullsMatch = true
	return Project(j.shuffled(), places), nil
}

// A windowFunction gives a value for each of the current rows of a frame.
type windowFunction func(f *frame, current *column.Batch) (*column.Vector, error)

// planWindow returns a call's type and how a task computes it, and widens the
// reach as it needs. For an aggregate of the whole key it returns neither.
func planWindow(schema column.Schema, call WindowCall, ordered bool, r *reach) (*column.Type, func(context.Context) windowFunction, error) {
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
	if !call.Mergeable() {
		return nil, nil, fmt.Errorf("%s: this aggregate cannot run row by row; without an order it covers the whole key", call.Name)
	}
	plan, err := aggregate.NewPlan(schema, []Aggregate{call.Aggregate})
	if err != nil {
		return nil, nil, err
	}
	return plan.Results[0].Type, func(ctx context.Context) windowFunction {
		running := plan.NewRunning(ctx)
		return func(f *frame, current *column.Batch) (*column.Vector, error) {
			return running.Next(current, f.numbers[f.start:f.end])
		}
	}, nil
}

// addColumns is a scan that keeps every row, and adds a column for each function.
func addColumns(t Table, name string, per []int, order []Order, r reach, schema column.Schema, makers []func(context.Context) windowFunction) Table {
	return scan(t, name, per, order, r, schema, func(ctx context.Context) scanner {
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
	})
}

func rowNumbers(context.Context) windowFunction {
	out := column.NewVector(column.Of(column.Int))
	return func(f *frame, current *column.Batch) (*column.Vector, error) {
		out.Len, out.Ints = current.Len, f.numbers[f.start:f.end]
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

// Sessionize adds a column that numbers the visits of each key from 1. A pause
// longer than gap starts a visit, and a row with no time is in none. Keys come in
// hash order, and the rows of each by time, with ties as they were.
func Sessionize(t Table, per []int, timeColumn int, gap time.Duration, name string) (Table, error) {
	var longest uint64
	switch field := t.Schema[timeColumn]; field.Type.Kind {
	case column.Timestamp:
		longest = uint64(gap / time.Microsecond)
	case column.Date:
		longest = uint64(gap / (24 * time.Hour))
	default:
		return Table{}, fmt.Errorf("visits need a timestamp or a date, but %s is of type %s", field.Name, field.Type)
	}
	schema := append(slices.Clone(t.Schema), column.Field{Name: name, Type: column.Of(column.Int)})
	maker := func(context.Context) windowFunction { return visits(timeColumn, longest) }
	return addColumns(t, "sessionize", per, []Order{{Column: timeColumn}}, reach{}, schema, []func(context.Context) windowFunction{maker}), nil
}

func visits(timeColumn int, longestPause uint64) windowFunction {
	out := column.NewVector(column.Of(column.Int))
	var visit, last int64
	return func(f *frame, current *column.Batch) (*column.Vector, error) {
		times := current.Columns[timeColumn]
		out.Resize(current.Len)
		for i, now := range times.Ints[:current.Len] {
			if f.numbers[f.start+i] == 1 {
				visit = 1
			} else if uint64(now-last) > longestPause {
				visit++
			}
			out.Ints[i], last = visit, now
		}
		out.Nulls = append(out.Nulls, times.Nulls...)
		return out, nil
	}
}

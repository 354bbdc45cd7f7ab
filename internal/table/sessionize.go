package table

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
)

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
	return addColumns(t, "sessionize", per, []Order{{Column: timeColumn}}, reach{}, schema, maker), nil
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

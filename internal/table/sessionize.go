package table

import (
	"context"
	"fmt"
	"math/bits"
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
	var lastVisit, lastTime int64
	return func(f *frame, current *column.Batch) (*column.Vector, error) {
		times := current.Columns[timeColumn]
		out.Resize(current.Len)
		visit, last, visits, numbers := lastVisit, lastTime, out.Ints, f.numbers[f.start:]
		for i, now := range times.Ints[:current.Len] {
			// Written so that neither test takes a branch, which would often mispredict.
			_, paused := bits.Sub64(longestPause, uint64(now-last), 0)
			visit = (visit+int64(paused)-1)&((1-numbers[i])>>63) + 1
			visits[i], last = visit, now
		}
		lastVisit, lastTime = visit, last
		out.Nulls = append(out.Nulls, times.Nulls...)
		return out, nil
	}
}

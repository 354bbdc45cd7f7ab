package table

import (
	"bytes"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// An Aggregate is one call of an aggregate function.
type Aggregate = aggregate.Call

// Group returns a row for each distinct value of the key columns, in hash order:
// those columns, then one for each aggregate. With no keys it returns exactly one
// row, also if t has none.
func Group(t Table, keys []int, aggregates []Aggregate) (Table, error) {
	if slices.ContainsFunc(aggregates, Aggregate.NeedsDistinct) {
		return groupDistinct(t, keys, aggregates)
	}
	plan, err := aggregate.NewPlan(t.Schema, aggregates)
	if err != nil {
		return Table{}, err
	}
	g := &grouping{schema: t.Schema, keys: keys, plan: plan}
	spec := shuffleSpec{Name: "group", Write: g.write, Read: g.read}
	if len(plan.Lanes) > 0 {
		spec.Group = rowcode.Group
	}
	if len(keys) == 0 {
		spec.Partitions = 1
	}
	return Table{slices.Concat(pick(t.Schema, keys), plan.Results), rdd.Shuffle(spec, t.Rows)}, nil
}

// A grouping shuffles partial states by key. If the plan has lanes, a key goes on
// with the number of a lane, counted from 1, and that lane's order. So a group's
// states come first, and then each lane's values, sorted.
type grouping struct {
	schema column.Schema
	keys   []int
	plan   *aggregate.Plan
}

func (g *grouping) keyEncoder(lane int, order []Order) *rowcode.Encoder {
	if len(g.plan.Lanes) == 0 {
		return rowcode.NewEncoder(rowcode.Layout{Keys: g.keys})
	}
	return rowcode.NewEncoder(rowcode.Layout{Keys: g.keys, Mark: rowcode.AppendInt(nil, int64(lane)), Order: order, Grouped: true})
}

func (g *grouping) write(task *rdd.Task, _ int, batches iter.Seq[*column.Batch], w *shuffle.Writer) error {
	states, keys := g.plan.NewStates(task), g.keyEncoder(0, nil)
	var laneKeys, laneValues []*rowcode.Encoder
	for i, lane := range g.plan.Lanes {
		laneKeys, laneValues = append(laneKeys, g.keyEncoder(i+1, lane.Order)), append(laneValues, rowcode.NewEncoder(lane.Value))
	}
	var selection column.BatchSelection
	var rows []uint32
	for b := range portions(batches) {
		states.Load(b)
		if err := w.Combine(keys.Encode(b), states); err != nil {
			return err
		}
		for i, lane := range g.plan.Lanes {
			rows = lane.Rows(rows[:0], b)
			some := selection.Of(b, rows)
			if err := w.Write(laneKeys[i].Encode(some), laneValues[i].Encode(some)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *grouping) read(task *rdd.Task, r *shuffle.Reader, yield func(*column.Batch) bool) error {
	reducer := g.plan.NewReducer(task)
	defer reducer.Free()
	decoder := rowcode.NewDecoder(g.schema, rowcode.Layout{Keys: g.keys})
	var out column.Batch
	var groups shuffle.Batch // the keys of the reducer's groups, of which the last is open
	var err error
	emit := func(n int) bool {
		closed := groups.Slice(0, n)
		var results []*column.Vector
		if results, err = reducer.Results(); err != nil {
			return false
		}
		out.Len, out.Columns = n, append(append(out.Columns[:0], decoder.Decode(&closed)...), results...)
		return n == 0 || yield(&out)
	}
	var open []byte
	if len(g.keys) == 0 {
		groups.Append(nil)
		reducer.Open()
	}
	for keys, values := range r.Batches(column.BatchRows) {
		open = g.reduce(reducer, &groups, open, keys, values)
		if !emit(groups.Len() - 1) {
			return err
		}
		reducer.Forget()
		groups.Reset()
		groups.Append(open)
		open = groups.At(0)
	}
	if groups.Len() > 0 && r.Err() == nil {
		reducer.Close()
		emit(1)
	}
	return err
}

// reduce feeds records to a reducer, adds the keys that it meets to groups, and
// returns the last of them.
func (g *grouping) reduce(reducer *aggregate.Reducer, groups *shuffle.Batch, open []byte, keys, values *shuffle.Batch) []byte {
	hasLanes := len(g.plan.Lanes) > 0
	for i := range keys.Len() {
		key, lane, order := keys.At(i), int64(0), []byte(nil)
		if hasLanes {
			group := rowcode.Group(key)
			lane, order = rowcode.CutInt(key[len(group):])
			key = group
		}
		if len(groups.Bounds) == 0 || !bytes.Equal(key, open) {
			groups.Append(key)
			open = key
			reducer.Open()
		}
		if lane == 0 {
			reducer.Merge(values.At(i))
		} else {
			reducer.Collect(int(lane-1), order, values.At(i))
		}
	}
	return open
}

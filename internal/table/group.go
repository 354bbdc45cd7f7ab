package table

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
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
	return groupSections(t, keys, aggregates, sections{[][]int{keys}, func(*column.Batch) int { return 0 }})
}

// sections divide the batches of a table so that no key is in two. They are combined apart.
type sections struct {
	varying [][]int // for each, the key columns in which its rows differ
	of      func(*column.Batch) int
}

func groupSections(t Table, keys []int, aggregates []Aggregate, s sections) (Table, error) {
	plan, err := aggregate.NewPlan(t.Schema, aggregates)
	if err != nil {
		return Table{}, err
	}
	g := &grouping{schema: t.Schema, keys: keys, plan: plan, sections: s}
	spec := shuffleSpec{Name: "group", LongWrites: len(keys) > 0, Write: g.write, Read: g.read}
	if len(plan.Lanes) > 0 {
		spec.Group = rowcode.Group
	}
	if len(keys) == 0 {
		spec.Partitions = 1
	}
	return Table{slices.Concat(pick(t.Schema, keys), plan.Results), rdd.Shuffle(spec, t.Rows)}, nil
}

// GroupInPlace is [Group] for rows that have been brought together by the same keys,
// as [Window] and its kin leave them. It needs no shuffle, unless an aggregate does.
func GroupInPlace(t Table, keys []int, aggregates []Aggregate) (Table, error) {
	if len(keys) == 0 || !allMergeable(aggregates) {
		return Group(t, keys, aggregates)
	}
	plan, err := aggregate.NewPlan(t.Schema, aggregates)
	if err != nil {
		return Table{}, err
	}
	g := &grouping{schema: t.Schema, keys: keys, plan: plan}
	return Table{slices.Concat(pick(t.Schema, keys), plan.Results), rdd.MapPartitions(t.Rows, g.foldInPlace)}, nil
}

// A grouping shuffles partial states by key. If the plan has lanes, a key goes on
// with the number of a lane, counted from 1, and that lane's order. So a group's
// states come first, and then each lane's values.
type grouping struct {
	schema   column.Schema
	keys     []int
	plan     *aggregate.Plan
	sections sections
}

func (g *grouping) keyEncoder(lane int, order []Order) *rowcode.Encoder {
	if len(g.plan.Lanes) == 0 {
		return rowcode.NewEncoder(rowcode.Layout{Keys: g.keys})
	}
	return rowcode.NewEncoder(rowcode.Layout{Keys: g.keys, Mark: rowcode.AppendInt(nil, int64(lane)), Order: order, Grouped: true})
}

func (g *grouping) write(task *rdd.Task, _ int, batches iter.Seq[*column.Batch], w *shuffle.Writer) error {
	combiners := g.plan.NewCombiners(task, g.sections.varying)
	keys, lanes := g.keyEncoder(0, nil), g.newLaneWriter(w)
	for b := range Portions(batches) {
		meterKeys(task, b, g.keys)
		covered, err := lanes.write(b)
		if err == nil && (g.plan.HasStates() || !covered) { // even an empty state makes its group known
			i := g.sections.of(b)
			err = w.CombineSection(i, len(combiners), combiners[i].Start(b, keys), combiners[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *grouping) newReader(task *rdd.Task, newSpool func() *shuffle.Spool) *groupReader {
	return &groupReader{grouping: g, reducer: g.plan.NewReducer(task, newSpool), decoder: rowcode.NewDecoder(g.schema, rowcode.Layout{Keys: g.keys})}
}

func (g *grouping) read(task *rdd.Task, r *shuffle.Reader, yield func(*column.Batch) bool) error {
	groups := g.newReader(task, r.NewSpool)
	defer groups.reducer.Free()
	return groups.run(r, yield)
}

func (g *grouping) foldInPlace(task *rdd.Task, batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
	groups, keys := g.newReader(task, nil), g.keyEncoder(0, nil)
	defer groups.reducer.Free()
	var starts []uint32
	for b := range Portions(batches) {
		encoded := keys.Encode(b)
		starts = encoded.Changes(starts, groups.openKey())
		groups.note(encoded, starts)
		groups.reducer.FoldAll(b, starts)
		if more, err := groups.emitClosed(yield); !more {
			return err
		}
	}
	return groups.finish(yield)
}

// A groupReader finishes the groups of one partition.
type groupReader struct {
	*grouping
	reducer *aggregate.Reducer
	decoder *rowcode.Decoder

	groups   shuffle.Batch // the keys of the reducer's groups, of which the last is open
	partials shuffle.Batch
	out      column.Batch
}

func (g *groupReader) run(r *shuffle.Reader, yield func(*column.Batch) bool) (err error) {
	if len(g.keys) == 0 {
		g.groups.Append(nil)
		g.reducer.Open()
	}
	more := true
	r.KeyBatches(column.BatchRows, func(keys, values *shuffle.Batch, starts []uint32) bool {
		g.reduce(keys, values, starts)
		more, err = g.emitClosed(yield)
		return more
	})
	if !more || r.Err() != nil {
		return cmp.Or(err, r.Err())
	}
	return g.finish(yield)
}

// emitClosed yields and forgets all groups but the last.
func (g *groupReader) emitClosed(yield func(*column.Batch) bool) (more bool, err error) {
	closed := g.groups.Len() - 1
	if more, err = g.emit(closed, yield); more {
		g.reducer.Forget()
		g.groups.DropFirst(closed)
	}
	return more, err
}

func (g *groupReader) finish(yield func(*column.Batch) bool) error {
	g.reducer.Close()
	_, err := g.emit(g.groups.Len(), yield)
	return err
}

// openKey returns the key of the open group, or nil.
func (g *groupReader) openKey() []byte {
	if g.groups.Len() == 0 {
		return nil
	}
	return g.groups.At(0)
}

// note keeps the keys at which groups start.
func (g *groupReader) note(keys *shuffle.Batch, starts []uint32) {
	for _, i := range starts {
		g.groups.Append(keys.At(int(i)))
	}
}

// reduce feeds records to the reducer.
func (g *groupReader) reduce(keys, values *shuffle.Batch, starts []uint32) {
	g.reducer.Load(g.partialsAmong(keys, values))
	open, hasLanes := g.openKey(), len(g.plan.Lanes) > 0
	if !hasLanes && len(keys.At(0)) > 0 { // keys are all empty or none is
		g.note(keys, starts)
		g.reducer.MergeAll(keys.Len(), starts)
		return
	}
	var lane int64
	var laneStart []byte // what the keys of the latest lane start with
	for i := range keys.Len() {
		key := keys.At(i)
		if lane > 0 && bytes.HasPrefix(key, laneStart) {
			g.reducer.Collect(int(lane-1), values.At(i))
			continue
		}
		if whole := key; hasLanes {
			key, lane, laneStart = splitLaneKey(whole)
		}
		if !sortpartition.Equal(key, open) || len(g.groups.Bounds) == 0 {
			g.groups.Append(key)
			open = key
			g.reducer.Open()
		}
		if lane == 0 {
			g.reducer.MergeNext()
		} else {
			g.reducer.Collect(int(lane-1), values.At(i))
		}
	}
}

// statesMark follows the group in the key of a state. It is one byte long.
var statesMark = rowcode.AppendInt(nil, 0)

func splitLaneKey(key []byte) (group []byte, lane int64, both []byte) {
	group = rowcode.Group(key)
	lane, order := rowcode.CutInt(key[len(group):])
	return group, lane, key[:len(key)-len(order)]
}

// partialsAmong returns those values that are states.
func (g *groupReader) partialsAmong(keys, values *shuffle.Batch) *shuffle.Batch {
	if len(g.plan.Lanes) == 0 {
		return values
	}
	g.partials = shuffle.Batch{Data: values.Data, Bounds: g.partials.Bounds[:0]}
	for i := range keys.Len() {
		if key := keys.At(i); key[len(rowcode.Group(key))] == statesMark[0] {
			g.partials.Bounds = append(g.partials.Bounds, values.Bounds[2*i:2*i+2]...)
		}
	}
	return &g.partials
}

// emit yields the first n groups, which are closed.
func (g *groupReader) emit(n int, yield func(*column.Batch) bool) (more bool, err error) {
	if n == 0 {
		return true, nil
	}
	results, err := g.reducer.Results()
	if err != nil {
		return false, err
	}
	keys := g.groups.Slice(0, n)
	g.out.Len, g.out.Columns = n, append(append(g.out.Columns[:0], g.decoder.Decode(&keys)...), results...)
	return yield(&g.out), nil
}

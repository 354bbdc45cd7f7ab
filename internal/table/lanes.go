package table

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A laneWriter writes the values of a grouping's lanes.
type laneWriter struct {
	writer       *shuffle.Writer
	lanes        []*aggregate.Lane
	keys, values []*rowcode.Encoder
	buncher      *buncher // if a lane is pooled

	selection column.BatchSelection
	rows      []uint32
	packed    shuffle.Batch
}

func (g *grouping) newLaneWriter(w *shuffle.Writer) *laneWriter {
	l := &laneWriter{writer: w, lanes: g.plan.Lanes}
	for i, lane := range l.lanes {
		l.keys, l.values = append(l.keys, g.keyEncoder(i+1, lane.Order)), append(l.values, rowcode.NewEncoder(lane.Value))
	}
	if slices.ContainsFunc(l.lanes, (*aggregate.Lane).Pooled) {
		l.buncher = newBuncher(g.schema, g.keys)
	}
	return l
}

// write reports whether some lane has had all the rows.
func (l *laneWriter) write(b *column.Batch) (covered bool, err error) {
	numbered := false
	for i := 0; i < len(l.lanes) && err == nil; i++ {
		if l.rows = l.lanes[i].Rows(l.rows[:0], b); len(l.rows) == 0 {
			continue // its keys would mislead the buncher, as those of a copy for distinct values hardly repeat
		}
		if !numbered && l.lanes[i].Pooled() {
			l.buncher.number(b)
			numbered = true
		}
		if covered = covered || len(l.rows) == b.Len; l.lanes[i].Pooled() {
			err = l.writePooled(i, b)
		} else {
			some := l.selection.Of(b, l.rows)
			err = l.writer.Write(l.keys[i].Encode(some), l.values[i].Encode(some))
		}
	}
	return covered, err
}

// writePooled writes a record for each bunch.
func (l *laneWriter) writePooled(lane int, b *column.Batch) error {
	rows, ends := l.buncher.arrange(l.rows)
	l.packed.Data, l.packed.Bounds = l.lanes[lane].Pack(l.packed.Data[:0], b, rows), l.packed.Bounds[:0]
	size, start, firsts := uint32(len(l.packed.Data)/len(rows)), uint32(0), l.rows[:0]
	for _, end := range ends {
		if end > start {
			firsts, l.packed.Bounds = append(firsts, rows[start]), append(l.packed.Bounds, start*size, end*size)
		}
		start = end
	}
	return l.writer.Write(l.keys[lane].Encode(l.selection.Of(b, firsts)), &l.packed)
}

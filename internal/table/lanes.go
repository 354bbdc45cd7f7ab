package table

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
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
		l.buncher = &buncher{hasKeys: len(g.keys) > 0, encoder: rowcode.NewEncoder(rowcode.Layout{Keys: g.keys})}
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

// A buncher finds the rows of a batch that have the same key, as far as that is easy.
// A bunch has one key, but a key may have several bunches.
type buncher struct {
	hasKeys bool
	encoder *rowcode.Encoder
	resting int // batches for which each row is a bunch, since keys hardly repeat

	bunches        []uint32 // of each row
	count          int
	hashes         []uint64
	latest         [1 << 13]uint32 // by hash: a row, counted from 1
	arranged, ends []uint32
}

func (u *buncher) number(b *column.Batch) {
	u.bunches = reuse.Slice(u.bunches, b.Len)
	switch {
	case !u.hasKeys:
		u.count = 1 // and all are still 0
	case u.resting > 0:
		u.bunches, u.count, u.resting = span(u.bunches[:0], 0, b.Len), b.Len, u.resting-1
	default:
		if u.numberKeys(u.encoder.Encode(b)); 5*u.count > 4*b.Len {
			u.resting = 15
		}
	}
}

func (u *buncher) numberKeys(keys *shuffle.Batch) {
	clear(u.latest[:])
	u.hashes, u.count = sortpartition.HashAll(reuse.Slice(u.hashes, keys.Len()), keys), 0
	for row, hash := range u.hashes {
		if earlier := &u.latest[hash%uint64(len(u.latest))]; *earlier > 0 && sortpartition.Equal(keys.At(row), keys.At(int(*earlier-1))) {
			u.bunches[row] = u.bunches[*earlier-1]
		} else {
			*earlier, u.bunches[row], u.count = uint32(row+1), uint32(u.count), u.count+1
		}
	}
}

// arrange returns some rows bunch by bunch, and where each bunch ends among them.
func (u *buncher) arrange(rows []uint32) (arranged, ends []uint32) {
	if u.count == 1 {
		return rows, append(u.ends[:0], uint32(len(rows)))
	}
	u.arranged, u.ends = reuse.Slice(u.arranged, len(rows)), reuse.Slice(u.ends, u.count)
	arranged, ends, bunches := u.arranged, u.ends, u.bunches
	clear(ends)
	for _, row := range rows {
		ends[bunches[row]]++
	}
	var start uint32
	for i, count := range ends {
		ends[i], start = start, start+count
	}
	for _, row := range rows {
		end := &ends[bunches[row]]
		arranged[*end] = row
		*end++
	}
	return arranged, ends
}

package expr

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// A memo computes an expression of one column once for each text of that column's
// dictionary, as a Parquet file has for texts that repeat.
type memo struct {
	dictionary uint64
	spoilt     bool // for this dictionary, since a text failed or there is no room
	size       int  // that has been taken of the team's room

	// places has an entry for a null, and then one for each place where a text may start.
	// An entry is 0, or one more than the index of that text's result.
	places  []uint32
	results *column.Vector

	picks, fresh []uint32
	selection    column.Selection
}

// These stand for a node's sole column if it has none.
const (
	noColumn       = -1
	severalColumns = -2
)

// findSoleColumn gives a memo to each largest part of an expression that suits one. The
// kids must have been through it.
func (n *node) findSoleColumn() {
	if n.sole = noColumn; n.op == opColumn && n.Type.InData() {
		n.sole = n.index
	} else if n.op == opColumn {
		n.sole = severalColumns
	}
	for _, kid := range n.kids {
		if n.sole == noColumn {
			n.sole = kid.sole
		} else if kid.sole != noColumn && kid.sole != n.sole {
			n.sole = severalColumns
		}
	}
	if n.sole < 0 || stored(n.Expr).op == opColumn || len(n.Type.Fields) > 0 {
		return
	}
	n.memo = new(memo)
	if n.op != "and" && n.op != "or" { // whose kids filter by themselves
		for _, kid := range n.kids {
			kid.memo = nil
		}
	}
}

// recall returns the node's values, or nil if they must be computed row by row.
func (m *memo) recall(n *node, rows []uint32) *column.Vector {
	const mostBytesPerRow = 256
	texts := n.ev.batch.Columns[n.sole]
	if texts.Dictionary != m.dictionary && texts.Dictionary != 0 && len(texts.Data) <= mostBytesPerRow*len(rows) {
		m.start(n, texts)
	}
	if texts.Dictionary != m.dictionary || m.dictionary == 0 || m.spoilt {
		return nil
	}
	if m.look(texts, rows); len(m.fresh) > 0 {
		earlier := len(n.ev.failures)
		values := n.compute(m.fresh)
		if m.spoilt = len(n.ev.failures) > earlier || !m.fits(n, m.sizeWith(values)); m.spoilt {
			n.ev.failures = n.ev.failures[:earlier]
			return nil
		}
		m.results.AppendAll(values)
	}
	return m.selection.Of(m.results, m.picks)
}

func (m *memo) start(n *node, texts *column.Vector) {
	places := len(texts.Data)/column.DictionaryStep + 2
	if m.dictionary, m.spoilt = texts.Dictionary, !m.fits(n, 4*places); m.spoilt {
		return
	}
	m.places = reuse.Slice(m.places, places)
	clear(m.places)
	if m.results == nil {
		m.results = column.NewVector(n.Type)
	}
	m.results.Reset()
}

// sizeWith returns about how many bytes the memo would need with more results.
func (m *memo) sizeWith(values *column.Vector) int {
	size := 4*cap(m.places) + 16*(m.results.Len+values.Len) + len(m.results.Data)
	if values.Type.InData() {
		size += simd.TotalLength(values.Bounds[:2*values.Len])
	}
	return size
}

// fits reports whether the memo may grow to a size. It counts a quarter more, as slices grow by that.
func (m *memo) fits(n *node, size int) bool {
	if size > m.size && n.ev.team.room.Take(int64(size+size/4-m.size)) {
		m.size = size + size/4
	}
	return size <= m.size
}

// look sets picks to the places of the rows' results, and fresh to the rows whose
// results are to be added for that.
func (m *memo) look(texts *column.Vector, rows []uint32) {
	m.picks, m.fresh = reuse.Slice(m.picks, len(rows)), m.fresh[:0]
	picks, places, bounds, nulls := m.picks[:len(rows)], m.places, texts.Bounds, texts.Nulls
	known := 0
	if len(nulls) == 0 {
		known = lookKnown(picks, places[1:], bounds, rows)
	}
	for i := known; i < len(rows); i++ {
		row := rows[i]
		at := 1 + bounds[2*row]/column.DictionaryStep
		if len(nulls) > 0 {
			at &= uint32(bit(nulls[row]) - 1)
		}
		if places[at] == 0 {
			m.fresh = append(m.fresh, row)
			places[at] = uint32(m.results.Len + len(m.fresh))
		}
		picks[i] = places[at] - 1
	}
}

// lookKnown sets picks up to the first row whose text is fresh, and returns how many. Its loop keeps to registers.
func lookKnown(picks, places, bounds, rows []uint32) int {
	for i, row := range rows[:len(picks)] {
		place := places[bounds[2*row]/column.DictionaryStep]
		if place == 0 {
			return i
		}
		picks[i] = place - 1
	}
	return len(picks)
}

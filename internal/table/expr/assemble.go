package expr

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
)

// A chooser gives a node's result in pieces, each for some rows. A later piece overrules
// an earlier one.
type chooser func(n *node, take func(values *column.Vector, rows []uint32))

// assembled makes a kernel of a chooser whose pieces have type t.
func assembled(t *column.Type, choose chooser) kernel {
	return perTask(func() kernel { return choose.assembling(t) })
}

// assembling returns a kernel for one task.
func (choose chooser) assembling(t *column.Type) kernel {
	if isOneWord(t) {
		return choose.overwriting()
	}
	return choose.selecting()
}

func isOneWord(t *column.Type) bool { return t.Kind == column.Float || t.InInts() && !t.HasHigh() }

// overwriting puts each number straight in the place of its row in the batch.
func (choose chooser) overwriting() kernel {
	var byRow *column.Vector
	take := func(values *column.Vector, rows []uint32) {
		if byRow.Type.Kind == column.Float {
			scatter(byRow.Floats, values.Floats, rows)
		} else {
			scatter(byRow.Ints, values.Ints, rows)
		}
		if len(values.Nulls) > 0 && len(rows) > 0 {
			byRow.SetNull(int(rows[0])) // which makes room for all
			scatter(byRow.Nulls, values.Nulls, rows)
		} else if nulls := byRow.Nulls; len(nulls) > 0 {
			for _, row := range rows {
				nulls[row] = false
			}
		}
	}
	return func(n *node) {
		byRow, n.unused = n.out, reuse.Slice(n.unused, len(n.rows))
		byRow.Resize(n.ev.batch.Len)
		if choose(n, take); !slices.Contains(byRow.Nulls, true) {
			byRow.Nulls = byRow.Nulls[:0]
		}
		if len(n.rows) < byRow.Len {
			n.result = n.selection.Of(byRow, n.rows)
		}
	}
}

// scatter puts values in some rising places.
func scatter[T any](dst, values []T, places []uint32) {
	if values = values[:len(places)]; len(places) == len(dst) {
		copy(dst, values)
		return
	}
	for i, place := range places {
		dst[place] = values[i]
	}
}

// selecting lays the pieces end to end in out, and one selection puts them in order.
func (choose chooser) selecting() kernel {
	var pieces []*column.Vector
	var places []uint32 // by row of the batch
	var total int
	take := func(values *column.Vector, rows []uint32) {
		for i, row := range rows {
			places[row] = uint32(total + i)
		}
		if total += len(rows); len(rows) > 0 {
			pieces = append(pieces, values)
		}
	}
	return func(n *node) {
		pieces, places, total = pieces[:0], reuse.Slice(places, n.ev.batch.Len), 0
		n.unused, n.picks = reuse.Slice(n.unused, len(n.rows)), reuse.Slice(n.picks, len(n.rows))
		if choose(n, take); len(pieces) == 1 {
			n.result = pieces[0]
			return
		}
		n.out.Reset()
		for _, piece := range pieces {
			n.out.AppendAll(piece)
		}
		for i, row := range n.rows {
			n.picks[i] = places[row]
		}
		n.result = n.selection.Of(n.out, n.picks)
	}
}

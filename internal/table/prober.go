package table

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/dense"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
)

// mostListed keeps a task's list of matches within the cache.
const mostListed = 1 << 18

// A prober joins batches with the index of a broadcast join.
type prober struct {
	*joining
	probe    *shuffle.Probe
	numbered bool        // whether the index takes the key as a number
	listed   *dense.List // of matches, or nil
	encoder  *rowcode.Encoder
	widener

	keys             column.Batch
	unsure, unlisted column.BatchSelection
}

func (b *broadcastJoin) newProber(probe *shuffle.Probe, yield func(*column.Batch) bool) *prober {
	keys := span[int](nil, 0, len(b.Left))
	return &prober{
		joining: b.joining, probe: probe, widener: b.newWidener(probe.Values(), yield),
		numbered: b.index.Numbering != nil, listed: dense.New(pick(b.left.Schema, b.Left), keys, mostListed),
		encoder: rowcode.NewEncoder(rowcode.Layout{Keys: keys}),
	}
}

// find returns a match for each row of keys. It asks the cheapest means first.
func (p *prober) find(keys *column.Batch) []shuffle.Match {
	if !p.numbered {
		return p.findListed(keys)
	}
	matches, unsure := p.probe.FindNumbers(keys.Columns[0].Ints[:keys.Len])
	if len(unsure) == keys.Len {
		return p.findListed(keys)
	} else if len(unsure) > 0 {
		place(matches, unsure, p.findListed(p.unsure.Of(keys, unsure)))
	}
	for row, null := range keys.Columns[0].Nulls {
		if null {
			matches[row] = p.probe.None()
		}
	}
	return matches
}

func (p *prober) findListed(keys *column.Batch) []shuffle.Match {
	if p.listed == nil {
		return p.probe.Find(p.encoder.Encode(keys))
	}
	matches, rows, useful := p.listed.Find(keys)
	found := p.probe.Find(p.encoder.Encode(p.unlisted.Of(keys, rows)))
	place(matches, rows, found)
	if p.listed.Add(0, found); !useful {
		p.listed = nil
	}
	return matches
}

func place(matches []shuffle.Match, rows []uint32, found []shuffle.Match) {
	for i, row := range rows {
		matches[row] = found[i]
	}
}

func (p *prober) join(b *column.Batch) bool {
	p.keys.Len, p.keys.Columns = b.Len, appendPicked(p.keys.Columns[:0], b.Columns, p.Left)
	matches := p.find(&p.keys)
	if !p.Kind.onlyFilters() && p.probe.Repeated() != nil {
		return p.joinRepeated(b, matches)
	}
	if p.Kind != Left && p.Kind != Lookup {
		if matches = p.keep(matches, p.Kind != Anti); len(matches) == 0 {
			return true
		} else if len(matches) < b.Len {
			b = p.selection.Of(b, p.lefts)
		}
	}
	if len(p.rightValue.Values) > 0 {
		p.rights.Bounds = reuse.Slice(p.rights.Bounds, 2*b.Len)
		p.probe.Prefetch(matches)
		p.probe.Firsts(p.rights.Bounds, matches)
	}
	return p.emit(b)
}

// keep lists the rows that have a partner, or those that have none, and moves their
// matches to the front.
func (p *prober) keep(matches []shuffle.Match, partnered bool) []shuffle.Match {
	lefts, none, count := reuse.Slice(p.lefts, len(matches)), p.probe.None(), 0
	for row, match := range matches {
		if lefts[count], matches[count] = uint32(row), match; (match != none) == partnered {
			count++
		}
	}
	p.lefts = lefts[:count]
	return matches[:count]
}

// joinRepeated is for a right side in which a key may have many rows.
func (p *prober) joinRepeated(b *column.Batch, matches []shuffle.Match) bool {
	p.probe.Prefetch(matches)
	for row, match := range matches {
		at, end := p.probe.Range(match)
		if at == end && p.Kind.keepsLoneLeft() {
			p.lefts, p.rights.Bounds = append(p.lefts, uint32(row)), append(p.rights.Bounds, 0, 0)
		}
		for at < end {
			var start uint32
			start, at = p.probe.Value(at)
			p.lefts, p.rights.Bounds = append(p.lefts, uint32(row)), append(p.rights.Bounds, start+1, at) // past the side's byte
			if at < end && len(p.lefts) >= column.BatchRows && !p.flush(b) {
				return false
			}
		}
	}
	return p.flush(b)
}

// A widener adds to some rows of a left batch the columns of their partners.
type widener struct {
	lefts  []uint32
	rights shuffle.Batch // a record for each

	decoder   *rowcode.Decoder
	selection column.BatchSelection
	out       column.Batch
	yield     func(*column.Batch) bool
}

// newWidener takes the data in which the right records lie, if they are not to be copied.
func (j *joining) newWidener(data []byte, yield func(*column.Batch) bool) widener {
	return widener{rights: shuffle.Batch{Data: data}, decoder: rowcode.NewDecoder(j.right.Schema, j.rightValue), yield: yield}
}

func (w *widener) flush(b *column.Batch) bool {
	more := len(w.lefts) == 0 || w.emit(w.selection.Of(b, w.lefts))
	w.lefts, w.rights.Bounds = w.lefts[:0], w.rights.Bounds[:0]
	return more
}

// emit yields left rows, each with its record of rights.
func (w *widener) emit(lefts *column.Batch) bool {
	w.out.Len, w.out.Columns = lefts.Len, append(append(w.out.Columns[:0], lefts.Columns...), w.decoder.Decode(&w.rights)...)
	return w.yield(&w.out)
}

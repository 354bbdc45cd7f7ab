package table

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
)

// pairs gathers the encoded rows of a join's result into batches.
type pairs struct {
	kind                JoinKind
	whole               wholeKeys
	resting             int // keys to take one by one, after some had several partners
	keys, lefts, rights shuffle.Batch
	noLeft, noRight     []byte
	left                func(keys, values *shuffle.Batch) *column.Batch
	right               *rowcode.Decoder
	out                 column.Batch
	yield               func(*column.Batch) bool
}

func (j *joining) newPairs(yield func(*column.Batch) bool) *pairs {
	return &pairs{
		kind: j.Kind, noLeft: j.leftRows.value.Nulls(), noRight: j.rightValue.Nulls(),
		left: j.leftRows.decoder(), right: rowcode.NewDecoder(j.right.Schema, j.rightValue), yield: yield,
	}
}

func (p *pairs) add(key, left, right []byte) bool {
	if left == nil {
		left = p.noLeft
	}
	if right == nil {
		right = p.noRight
	}
	p.keys.Append(key)
	p.lefts.Append(left)
	p.rights.Append(right)
	return p.keys.Len() < column.BatchRows && len(p.keys.Data)+len(p.lefts.Data)+len(p.rights.Data) < portionBytes || p.flush()
}

func (p *pairs) flush() bool {
	if p.out.Len = p.keys.Len(); p.out.Len == 0 {
		return true
	}
	p.out.Columns = append(append(p.out.Columns[:0], p.left(&p.keys, &p.lefts).Columns...), p.right.Decode(&p.rights)...)
	p.keys.Reset()
	p.lefts.Reset()
	p.rights.Reset()
	return p.yield(&p.out)
}

// addWhole joins all the keys that lie whole in the rest of c's batch, without a branch
// or a copy for each row. It leaves them to c if they need more than a partner for each
// left row. It reports whether to go on.
func (p *pairs) addWhole(c *shuffle.CoGroups) bool {
	keys, values, starts := c.Whole()
	if p.resting--; len(starts) < 2 || p.resting >= 0 {
		return true
	}
	w := &p.whole
	if repeats := w.pair(p.kind, values, starts); repeats && !p.kind.onlyFilters() {
		p.resting = 4 * len(starts)
		return true
	}
	if c.SkipWhole(); len(w.lefts) == 0 {
		return true
	}
	if !p.flush() {
		return false
	}
	w.keys, w.values = pickRecords(w.keys, keys, w.lefts, 0), pickRecords(w.values, values, w.lefts, 1)
	lefts := &w.values
	if p.kind == Full {
		lefts = p.withNoLefts(lefts)
		defer lefts.Reset()
	}
	p.out.Len, p.out.Columns = len(w.lefts), append(p.out.Columns[:0], p.left(&w.keys, lefts).Columns...)
	if !p.kind.onlyFilters() {
		p.rights.Append(p.noRight)
		for _, i := range w.rights {
			p.rights.Append(values.At(int(i))[1:])
		}
		rights := column.Batch{Columns: p.right.Decode(&p.rights)}
		p.out.Columns = append(p.out.Columns, w.selection.Of(&rights, w.partners).Columns...)
		p.rights.Reset()
	}
	return p.yield(&p.out)
}

// withNoLefts copies values, each of which follows its side, with nulls for those of the right.
func (p *pairs) withNoLefts(values *shuffle.Batch) *shuffle.Batch {
	for i := range values.Len() {
		value := values.At(i)
		if values.Data[values.Bounds[2*i]-1] == shuffle.RightSide {
			value = p.noLeft
		}
		p.lefts.Append(value)
	}
	return &p.lefts
}

// wholeKeys is the records of some keys, by their places in a batch.
type wholeKeys struct {
	lefts    []uint32 // that the join keeps, and in a Full join the right records that are alone
	partners []uint32 // of each: its place among rights, counted from 1, or 0
	rights   []uint32

	masks        []uint32 // 0 where a key starts, and elsewhere all ones
	keys, values shuffle.Batch
	selection    column.BatchSelection
}

// pair reports whether a key has several right records.
func (w *wholeKeys) pair(kind JoinKind, values *shuffle.Batch, starts []uint32) (repeated bool) {
	first, end := starts[0], starts[len(starts)-1]
	w.masks = reuse.Slice(w.masks, int(end)+1)
	for i := range w.masks {
		w.masks[i] = ^uint32(0)
	}
	for _, start := range starts {
		w.masks[start] = 0
	}
	var keeps uint32 // a bit for a left row that is alone, above it one for any other, then one for a lone right row
	if kind == Full {
		keeps = 4
	}
	if kind.keepsLoneLeft() {
		keeps |= 1
	}
	if kind != Anti {
		keeps |= 2
	}
	lefts, partners, rights := reuse.Slice(w.lefts, int(end)), reuse.Slice(w.partners, int(end)), reuse.Slice(w.rights, int(end))
	var kept, seen, partner, repeats uint32
	for i, data, bounds := first, values.Data, values.Bounds; i < end; i++ {
		isLeft := uint32(data[bounds[2*i]]) // as the sides are 0 and 1
		ifRight := isLeft - 1
		rights[seen] = i
		seen -= ifRight
		partner, repeats = partner&w.masks[i]&^ifRight|seen&ifRight, repeats|w.masks[i]&ifRight
		lefts[kept], partners[kept] = i, partner
		kept += isLeft&(keeps>>(-partner>>31)) | ifRight&^w.masks[i+1]&(keeps>>2)
	}
	w.lefts, w.partners, w.rights = lefts[:kept], partners[:kept], rights[:seen]
	return repeats != 0
}

// pickRecords makes dst a view of some records, but for so many bytes at the start of each.
func pickRecords(dst shuffle.Batch, records *shuffle.Batch, places []uint32, skip uint32) shuffle.Batch {
	bounds := reuse.Slice(dst.Bounds, 2*len(places))
	for n, i := range places {
		bounds[2*n], bounds[2*n+1] = records.Bounds[2*i]+skip, records.Bounds[2*i+1]
	}
	return shuffle.Batch{Data: records.Data, Bounds: bounds}
}

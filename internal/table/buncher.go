package table

import (
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A buncher finds the rows of a batch that have the same key, as far as that is easy.
// A bunch has one key, but a key may have several bunches.
type buncher struct {
	hasKeys bool
	few     *roster // nil once the keys have proved too many or too long for it
	encoder *rowcode.Encoder
	resting int // batches for which each row is a bunch, since keys hardly repeat

	bunches        []uint32 // of each row
	count          int
	hashes         []uint64
	latest         [1 << 13]uint32 // by hash: a row, counted from 1
	arranged, ends []uint32
}

// A roster is quickest while its keys are few, since each is a bunch of every batch.
const (
	mostRostered      = 2048
	mostRosteredBytes = 256 << 10
)

func newBuncher(schema column.Schema, keys []int) *buncher {
	u := &buncher{hasKeys: len(keys) > 0, encoder: rowcode.NewEncoder(rowcode.Layout{Keys: keys})}
	if u.hasKeys {
		u.few = newRoster(schema, keys, 32*mostRostered)
	}
	return u
}

func (u *buncher) number(b *column.Batch) {
	if u.few != nil && (u.few.listed == nil || u.few.len() > mostRostered || u.few.bytes() > mostRosteredBytes) {
		u.few = nil
	}
	u.bunches = reuse.Slice(u.bunches, b.Len)
	switch {
	case !u.hasKeys:
		u.count = 1 // and all are still 0
	case u.few != nil:
		copy(u.bunches, u.few.number(b))
		u.count = u.few.len() + 1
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

package classes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/shuffle"
)

// entryBytes is about what an item takes in a map, besides its text.
const entryBytes = 96

var byItem = &shuffle.Spec{Partitions: 1, Buckets: 1, Order: shuffle.ByKey}

// A tally sums the counts of each distinct item among the values of one key. What
// outgrows its part of the task's memory goes through a sort.
type tally struct {
	ctx  context.Context
	disk *shuffle.Disk

	totals  map[string]*longSum
	held    int64
	spilled *shuffle.Writer // nil while all are in totals
}

func newTally(ctx context.Context, disk *shuffle.Disk) *tally {
	return &tally{ctx: ctx, disk: disk, totals: map[string]*longSum{}}
}

func (t *tally) add(item []byte, count int64) error {
	if total := t.totals[string(item)]; total != nil {
		return total.addInt(count)
	}
	t.totals[string(item)] = new(longSum(count))
	if t.held += int64(len(item)) + entryBytes; t.held > memory.From(t.ctx).Share()/8 {
		return t.spill()
	}
	return nil
}

func (t *tally) spill() error {
	if t.spilled == nil {
		t.spilled = shuffle.NewWriter(t.ctx, t.disk, byItem)
	}
	var items, totals shuffle.Batch
	for item, total := range t.totals {
		items.Reset()
		totals.Reset()
		items.Extend(append(items.Data, item...))
		totals.Extend(binary.AppendVarint(totals.Data, int64(*total)))
		if err := t.spilled.Write(&items, &totals); err != nil {
			return err
		}
	}
	clear(t.totals)
	t.held = 0
	return nil
}

// drain calls do with each item and its total, in the order of the items, and
// leaves the tally empty.
func (t *tally) drain(do func(item []byte, total int64) error) error {
	defer t.reset()
	if t.spilled != nil {
		return t.drainSpilled(do)
	}
	for _, item := range slices.Sorted(maps.Keys(t.totals)) {
		if err := do([]byte(item), int64(*t.totals[item])); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) drainSpilled(do func(item []byte, total int64) error) error {
	if err := t.spill(); err != nil {
		return err
	}
	sorted, err := t.spilled.Close()
	if err != nil {
		return err
	}
	defer sorted.Free()
	r := shuffle.NewReader(t.ctx, t.disk, byItem, 0, []*shuffle.Output{sorted})
	defer r.Close()
	var item []byte
	for more := r.Next(); more && err == nil; {
		var total longSum
		for item = append(item[:0], r.Key()...); more && bytes.Equal(r.Key(), item); more = r.Next() {
			count, _ := binary.Varint(r.Value())
			err = cmp.Or(err, total.addInt(count))
		}
		if err == nil {
			err = do(item, int64(total))
		}
	}
	return cmp.Or(r.Err(), err)
}

func (t *tally) reset() {
	if t.spilled != nil {
		t.spilled.Abort()
	}
	t.totals, t.held, t.spilled = map[string]*longSum{}, 0, nil
}

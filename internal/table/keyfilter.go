package table

import (
	"context"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A KeyFilter tells the source of one side of a join which keys the broadcast side has, so
// that it need not produce rows that the join would drop. It is known by its address.
type KeyFilter struct{ _ byte }

// In returns the keys, or nil unless the join is under way in the same task, has that
// side in memory, and drops rows that have no partner.
func (f *KeyFilter) In(task context.Context) *BroadcastKeys {
	keys, _ := task.Value(f).(*BroadcastKeys)
	return keys
}

// BroadcastKeys are those of the side that a join broadcasts, for the use of one task.
type BroadcastKeys struct {
	prober *prober
	rows   []uint32
}

// offerKeys returns the task in which to compute the left side.
func (b *broadcastJoin) offerKeys(t *rdd.Task, probe *shuffle.Probe) *rdd.Task {
	if b.Filter == nil || b.Kind.keepsLoneLeft() {
		return t
	}
	offering := *t
	offering.Context = context.WithValue(t.Context, b.Filter, &BroadcastKeys{prober: b.newProber(probe, nil)})
	return &offering
}

// Limits returns the least key and the greatest, or nil if they are not known.
func (k *BroadcastKeys) Limits() *column.Vector {
	p := k.prober
	if !p.numbered {
		return nil
	}
	least, greatest := p.probe.NumberRange()
	return &column.Vector{Type: p.left.Schema[p.Left[0]].Type, Len: 2, Ints: []int64{least, greatest}}
}

// Select is given the key columns of some rows. It returns those that have a
// partner, and maybe others. They are valid until the next call.
func (k *BroadcastKeys) Select(keys *column.Batch) []uint32 {
	switch p := k.prober; {
	case p.numbered:
		k.rows = append(k.rows[:0], p.probe.Candidates(keys.Columns[0].Ints[:keys.Len])...)
	case weigh(keys.Columns, 0, keys.Len) > portionBytes:
		k.rows = span(k.rows[:0], 0, keys.Len)
	default:
		p.keep(p.find(keys), true)
		return p.lefts
	}
	return k.rows
}

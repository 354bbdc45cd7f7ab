package rdd

import (
	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A decoder decodes for one task. Its fields spare an allocation for each value.
type decoder[K, V any] struct {
	codecs[K, V]
	arena *codec.Arena
	k     K
	v     V
	batch []V
}

func (c codecs[K, V]) decoder(t *Task) *decoder[K, V] {
	return &decoder[K, V]{codecs: c, arena: &t.arena}
}

func (d *decoder[K, V]) key(encoded []byte) K {
	d.keys.Decode(encoded, &d.k, d.arena)
	return d.k
}

func (d *decoder[K, V]) value(encoded []byte) V {
	d.values.Decode(encoded, &d.v, d.arena)
	return d.v
}

// valueOrNil is like value, for a side of a join that may be missing. The next call
// overwrites the result.
func (d *decoder[K, V]) valueOrNil(encoded []byte) *V {
	if encoded == nil {
		return nil
	}
	d.values.Decode(encoded, &d.v, d.arena)
	return &d.v
}

// all returns a batch of values, which each follow skip other bytes. The slice is valid
// until the next call. It is for immutable values, as others may be far larger than their encodings.
func (d *decoder[K, V]) all(encoded shuffle.Batch, skip int) []V {
	clear(d.batch) // or large values would outlast a shorter batch
	d.batch = reuse.Slice(d.batch, encoded.Len())
	d.values.DecodeAll(encoded.Data, encoded.Bounds, skip, d.batch, d.arena)
	return d.batch
}

// eachWhole calls use with each of the groups that lie whole in the rest of the current
// batch, and moves past them, if the values are immutable. It reports whether use wants more.
func (d *decoder[K, V]) eachWhole(groups *shuffle.Groups, use func(key K, values []V) bool) bool {
	keys, encoded, starts := groups.Whole()
	if len(starts) < 2 || !d.values.Immutable() {
		return true
	}
	groups.SkipWhole()
	values := d.all(encoded.Slice(int(starts[0]), int(starts[len(starts)-1])), 0)
	for i, end := range starts[1:] {
		if !use(d.key(keys.At(int(starts[i]))), values[starts[i]-starts[0]:end-starts[0]]) {
			return false
		}
	}
	return true
}

package shuffle

import "github.com/rddbatch/rddbatch/sortpartition"

// KeyBatches is like [Reader.Batches] until use returns false. It also gives the places
// of the keys that differ from the one before, or from an empty one at the start.
func (r *Reader) KeyBatches(n int, use func(keys, values *Batch, starts []uint32) bool) {
	var last []byte
	var starts []uint32
	for b := (batcher{reader: r}); b.next(n); {
		if b.ranked != nil {
			starts = rankChanges(starts, b.ranked, !sortpartition.Equal(b.keys.At(0), last))
		} else {
			starts = b.keys.Changes(starts, last)
		}
		if last = append(last[:0], b.keys.At(b.keys.Len()-1)...); !use(&b.keys, &b.values, starts) {
			return
		}
	}
}

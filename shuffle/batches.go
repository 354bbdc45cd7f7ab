package shuffle

import (
	"iter"

	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// batchBytes bounds a batch of records, but for its last one.
const batchBytes = 512 << 10

// Batches returns the remaining records as keys and values, at most n at a time.
// Each pair is valid only until the next. Check [Reader.Err] afterwards.
func (r *Reader) Batches(n int) iter.Seq2[*Batch, *Batch] {
	return func(yield func(keys, values *Batch) bool) {
		b := batcher{reader: r}
		for more := true; more && b.next(n); {
			more = yield(&b.keys, &b.values)
		}
	}
}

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

// A batcher takes a reader's records a batch at a time.
type batcher struct {
	reader       *Reader
	keys, values Batch
	ranked       []sortpartition.Entry // the batch's entries, if their ranks tell its keys apart

	copiedKeys, copiedValues []byte
}

func (b *batcher) next(n int) bool {
	r := b.reader
	if !r.Next() {
		return false
	}
	if b.ranked = nil; r.merger == nil {
		p := &r.piece
		p.done--
		if p.take(n, &b.keys, &b.values); p.exact {
			b.ranked = p.entries[p.done-b.keys.Len() : p.done]
		}
		return true
	}
	// A merge's records do not lie in one buffer, nor do they stay.
	b.keys, b.values = Batch{Data: b.copiedKeys[:0], Bounds: b.keys.Bounds[:0]}, Batch{Data: b.copiedValues[:0], Bounds: b.values.Bounds[:0]}
	b.keys.Append(r.piece.key)
	b.values.Append(r.piece.value)
	for m := r.merger; b.keys.Len() < n && len(b.keys.Data)+len(b.values.Data) < batchBytes; {
		if !m.next() {
			r.err = m.err
			r.endMerge()
			break
		}
		b.keys.Append(m.current.key)
		b.values.Append(m.current.value)
	}
	b.copiedKeys, b.copiedValues = b.keys.Data, b.values.Data
	return true
}

// take points keys and values at up to n more records.
func (p *piece) take(n int, keys, values *Batch) {
	data, entries := p.data, p.entries[p.done:min(p.done+n, len(p.entries))]
	keyBounds, valueBounds := reuse.Slice(keys.Bounds, 2*len(entries)), reuse.Slice(values.Bounds, 2*len(entries))
	taken, room, stride := 0, batchBytes, len(entries)
	if len(data) > cacheBytes {
		stride = prefetchAhead
	}
	for taken < len(entries) && room > 0 {
		if len(data) > cacheBytes {
			p.prefetch(p.done + taken)
		}
		var count int
		count, room = locate(data, entries[taken:min(taken+stride, len(entries))], keyBounds[2*taken:], valueBounds[2*taken:], room)
		taken += count
	}
	p.done += taken
	*keys, *values = Batch{Data: data, Bounds: keyBounds[:2*taken]}, Batch{Data: data, Bounds: valueBounds[:2*taken]}
}

// locate sets the bounds of records until their bytes have used up the room.
func locate(data []byte, entries []sortpartition.Entry, keys, values []uint32, room int) (n, left int) {
	values = values[:len(keys)]
	for at := uint(1); n < len(entries) && at < uint(len(keys)) && room > 0; n, at = n+1, at+2 {
		keyStart, keyEnd := entries[n].Start, entries[n].Start+entries[n].Len
		start, length := keyEnd+1, uint32(data[keyEnd])
		end := start + length
		if length >= 0x80 {
			s, e := field(data, int(keyEnd))
			start, end = uint32(s), uint32(e)
		}
		keys[at-1], keys[at], values[at-1], values[at] = keyStart, keyEnd, start, end
		room -= int(end - keyStart)
	}
	return n, room
}

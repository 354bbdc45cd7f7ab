package shuffle

import "iter"

// batchBytes bounds a batch of records, but for its last one.
const batchBytes = 512 << 10

// Batches returns the remaining records as keys and values, at most n at a time.
// Each pair is valid only until the next. Check [Reader.Err] afterwards.
func (r *Reader) Batches(n int) iter.Seq2[*Batch, *Batch] {
	return func(yield func(keys, values *Batch) bool) {
		var keys, values, copiedKeys, copiedValues Batch
		for more := true; more && r.Next(); {
			if r.merger == nil {
				r.piece.done--
				r.piece.take(n, &keys, &values)
				more = yield(&keys, &values)
				continue
			}
			// A merge's records do not lie in one buffer, nor do they stay.
			copiedKeys.Reset()
			copiedValues.Reset()
			copiedKeys.Append(r.piece.key)
			copiedValues.Append(r.piece.value)
			for m := r.merger; copiedKeys.Len() < n && len(copiedKeys.Data)+len(copiedValues.Data) < batchBytes; {
				if !m.next() {
					r.err = m.err
					r.endMerge()
					break
				}
				copiedKeys.Append(m.current.key)
				copiedValues.Append(m.current.value)
			}
			more = yield(&copiedKeys, &copiedValues)
		}
	}
}

// take points keys and values at up to n more records.
func (p *piece) take(n int, keys, values *Batch) {
	keyBounds, valueBounds := keys.Bounds[:0], values.Bounds[:0]
	last, bytes, far := min(p.done+n, len(p.entries)), 0, len(p.data) > cacheBytes
	for ; p.done < last && bytes < batchBytes; p.done++ {
		if far && p.done%prefetchAhead == 0 {
			p.prefetch()
		}
		e := p.entries[p.done]
		start, end := field(p.data, int(e.Start+e.Len))
		keyBounds, valueBounds = append(keyBounds, e.Start, e.Start+e.Len), append(valueBounds, uint32(start), uint32(end))
		bytes += end - int(e.Start)
	}
	*keys, *values = Batch{Data: p.data, Bounds: keyBounds}, Batch{Data: p.data, Bounds: valueBounds}
}

package shuffle

import "github.com/rddbatch/rddbatch/internal/memory"

// An unsortedReader reads buckets as they were written. That spares the sort where
// order means nothing.
type unsortedReader struct {
	*Reader
	segments               stream
	keyBounds, valueBounds [2 * step]uint32
	keys, values           Batch
}

// each passes on the records of a bucket, a step at a time, and reports whether it could.
func (r *unsortedReader) each(bucket int, use func(keys, values *Batch)) (ok bool) {
	r.segments = r.appendSegments(r.segments[:0], bucket)
	input := r.segments
	if r.err != nil {
		return false
	}
	_, largest := input.size()
	buffer := r.sorter.data.get(memory.From(r.ctx), largest+3*blockSize)[:0]
	for len(input) > 0 {
		if buffer, r.err = input.fill(r.ctx, buffer); r.err != nil {
			return false
		}
		at := 0
		for n := step; n == step; {
			if n, at = parseRecords(buffer, at, &r.keyBounds, &r.valueBounds); n > 0 {
				r.keys, r.values = Batch{Data: buffer, Bounds: r.keyBounds[:2*n]}, Batch{Data: buffer, Bounds: r.valueBounds[:2*n]}
				use(&r.keys, &r.values)
			}
		}
		buffer = buffer[:copy(buffer, buffer[at:])]
	}
	return true
}

// appendSegments appends a bucket of every run, or sets r.err.
func (r *Reader) appendSegments(all stream, bucket int) stream {
	for i := 0; i < len(r.runs) && r.err == nil; i++ {
		var s segment
		s, r.err = r.runs[i].segment(bucket)
		all = append(all, s)
	}
	return all
}

// parseRecords finds up to a step of whole records, and returns where it stopped.
func parseRecords(data []byte, at int, keys, values *[2 * step]uint32) (n, next int) {
	for ; n < step; n++ {
		keyStart, keyEnd := field(data, at)
		start, end := field(data, keyEnd)
		if end > len(data) {
			break
		}
		keys[2*n], keys[2*n+1], values[2*n], values[2*n+1], at = uint32(keyStart), uint32(keyEnd), uint32(start), uint32(end), end
	}
	return n, at
}

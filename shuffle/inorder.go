package shuffle

import (
	"bytes"
	"slices"
)

// A hot key's bucket often needs no sort: its keys are all the same, or they rise with
// the time of a log. Reading it twice costs less than sorting it, and takes no memory.

// checkedBytes is the size from which a bucket is checked for that.
const checkedBytes = 4 * cacheBytes

// passOrSort makes a bucket the current one, and sorts it unless it is large and in order.
func (r *Reader) passOrSort(bucket stream) (err error) {
	if size, _ := bucket.size(); size.bytes >= min(checkedBytes, r.limit) {
		if r.passing, err = r.isInOrder(slices.Clone(bucket)); err != nil {
			return err
		}
	}
	if !r.passing {
		return r.sort(bucket)
	}
	r.sorter.start(bucket, min(r.limit, bucketBytes))
	return nil
}

// isInOrder reads a bucket for as long as its keys do not fall. Where hashes come first,
// they must also be of one group.
func (r *Reader) isInOrder(bucket stream) (bool, error) {
	var kept []byte // the last key of the piece before
	r.sorter.start(bucket, min(r.limit, bucketBytes))
	for isFirst := true; !r.sorter.finished(); isFirst = false {
		p, err := r.sorter.cut(r.ctx, false)
		if err != nil {
			return false, err
		}
		if isFirst {
			kept = slices.Clone(p.keyOf(p.entries[0]))
		}
		last := kept
		for _, e := range p.entries {
			key := p.keyOf(e)
			if bytes.Compare(last, key) > 0 {
				return false, nil
			}
			last = key
		}
		if r.spec.Order == ByHash && !bytes.Equal(r.spec.group(kept), r.spec.group(last)) {
			return false, nil
		}
		kept = append(kept[:0], last...)
	}
	return true, nil
}

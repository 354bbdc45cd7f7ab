package shuffle

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/simd"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// Alike returns a reader of what write writes, in the order that r has. r must be
// of a shuffle with one partition.
func (r *Reader) Alike(write func(*Writer) error) (*Reader, error) { return r.readOwn(r.spec, write) }

// Before returns a reader of r's records and those of one that is [Reader.Alike], which
// come after them within a key. Both must be unread, and closed after the new reader is.
// Unless all is set, it may leave out keys that only r has.
func (r *Reader) Before(other *Reader, all bool) (*Reader, error) {
	first, sifts := r.runs, !all && 2*other.Len() < r.Len()
	both, err := r.Alike(func(w *Writer) error {
		if sifts {
			first = nil
			return r.sift(other, w)
		}
		return cmp.Or(r.err, other.err)
	})
	if err == nil {
		both.runs, both.origin = slices.Concat(first, both.runs, other.runs), r
	}
	return both, err
}

// sift writes the records whose keys the other reader has, and a few more. That costs much
// less than sorting the rest.
func (r *Reader) sift(other *Reader, w *Writer) (err error) {
	const bitsPerKey, mostBits = 32, 1 << 23
	size := 1 << bits.Len64(uint64(min(bitsPerKey*other.Len()/int64(r.spec.Buckets), mostBits-1)))
	seen, own, others := make(simd.Bits, simd.BitWords(size)), unsortedReader{Reader: r}, unsortedReader{Reader: other}
	var hashes [step]uint64
	var keptKeys, keptValues Batch
	note := func(keys, _ *Batch) {
		for _, hash := range sortpartition.HashAll(hashes[:], keys) {
			seen.Add(uint32(hash) & uint32(size-1))
		}
	}
	keep := func(keys, values *Batch) {
		keptKeys, keptValues = Batch{Data: keys.Data, Bounds: keptKeys.Bounds[:0]}, Batch{Data: values.Data, Bounds: keptValues.Bounds[:0]}
		for i, hash := range sortpartition.HashAll(hashes[:], keys) {
			if seen.Has(uint32(hash) & uint32(size-1)) {
				keptKeys.Bounds = append(keptKeys.Bounds, keys.Bounds[2*i], keys.Bounds[2*i+1])
				keptValues.Bounds = append(keptValues.Bounds, values.Bounds[2*i], values.Bounds[2*i+1])
			}
		}
		if err == nil {
			err = w.Write(&keptKeys, &keptValues)
		}
	}
	for bucket := 0; bucket < r.spec.Buckets && err == nil; bucket++ {
		if clear(seen); !others.each(bucket, note) || !own.each(bucket, keep) {
			return cmp.Or(other.err, r.err)
		}
	}
	return err
}

// Sort returns a reader of what write writes, sorted by key within r's task.
func (r *Reader) Sort(write func(*Writer) error) (*Reader, error) {
	return r.readOwn(&Spec{Partitions: 1, Buckets: 1, Order: ByKey}, write)
}

func (r *Reader) readOwn(spec *Spec, write func(*Writer) error) (*Reader, error) {
	w := NewWriter(r.ctx, r.disk, spec)
	defer w.Abort()
	if err := write(w); err != nil {
		return nil, err
	}
	output, err := w.Close()
	if err != nil {
		return nil, err
	}
	own := NewReader(r.ctx, r.disk, spec, 0, []*Output{output})
	own.lasting = output
	for i := range own.runs {
		own.runs[i].output = -1 // no map task is to blame for these
	}
	return own, nil
}

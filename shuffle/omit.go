package shuffle

import (
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/source"
)

// Where input is about in order, as logs are, a stretch of it goes mostly to one
// bucket. A writer then keeps only the other records, and the bucket's reader
// takes its own from the file. Each stretch is judged by its own keys, so the
// result is the same however the input lies.

// An omission stands for the records of a stretch that belong in one bucket.
type omission struct {
	Stretch inputsplit.Piece
	Records int64
	After   int64 // how many records were written to the run's bucket before these
}

const (
	shortestStretch = 32 << 10 // that is worth opening a file for

	// A stretch is omitted if so many of the keys that are tried share a bucket. Fewer
	// keys would agree in any order, and omissions would pile up outside the budget.
	keysTried, keysAgreeing = 8, 6
)

// WriteStretch is like [Writer.Write] for all the records in a stretch of a file
// that is cheap to read again. Readers of the output need [Reader.RestoreWith].
func (w *Writer) WriteStretch(stretch inputsplit.Piece, keys, values *Batch) error {
	if stretch.Length < shortestStretch || keys.Len() < keysTried {
		return w.Write(keys, values)
	}
	home, ok := w.usualBucket(keys)
	if !ok || w.spec.Ranges.IsHot(home, w.spec.Buckets) { // a hot key's reader has enough to do
		return w.Write(keys, values)
	}
	strays, theirValues := w.sieve.sift(w.spec, keys, values, home, outside)
	w.buckets.omit(home, stretch, int64(keys.Len()-strays.Len()))
	return w.Write(strays, theirValues)
}

// usualBucket returns the bucket that most keys seem to belong in, if there is one.
func (w *Writer) usualBucket(keys *Batch) (bucket uint32, ok bool) {
	if w.spec.Ranges == nil || w.spec.totalBuckets() == 1 {
		return 0, false
	}
	tried, places := &w.sieve.keys, w.places[:keysTried]
	*tried = Batch{Data: keys.Data, Bounds: tried.Bounds[:0]}
	for i := range keysTried {
		tried.Bounds = append(tried.Bounds, keys.Bounds[2*(i*keys.Len()/keysTried):][:2]...)
	}
	w.place(tried, places)
	slices.Sort(places)
	bucket = places[keysTried/2]
	return bucket, len(slices.DeleteFunc(places, func(p uint32) bool { return p != bucket })) >= keysAgreeing
}

// omit notes that a bucket's next records are in a stretch.
func (b *buckets) omit(bucket uint32, stretch inputsplit.Piece, records int64) {
	if b.omitted == nil {
		b.omitted, b.nonEmpty = map[int][]omission{}, true
	}
	written, all := b.chains[bucket].records+int64(b.tails[bucket].records), b.omitted[int(bucket)]
	if len(all) > 0 {
		last := &all[len(all)-1]
		if last.After == written && last.Stretch.URL == stretch.URL && last.Stretch.Offset+last.Stretch.Length == stretch.Offset {
			last.Stretch.Length += stretch.Length
			last.Records += records
			return
		}
	}
	b.omitted[int(bucket)] = append(all, omission{stretch, records, written})
}

// A sieve picks records by their bucket, without copying them.
type sieve struct {
	places               []uint32
	groups, keys, values Batch
}

const inside, outside = true, false

// sift returns the records that are inside a bucket, or those outside it.
func (s *sieve) sift(spec *Spec, keys, values *Batch, bucket uint32, side bool) (_, _ *Batch) {
	s.places = reuse.Slice(s.places, keys.Len())
	spec.Ranges.Find(spec.groupsOf(keys, &s.groups), s.places)
	pick := func(all, some *Batch) *Batch {
		if all == nil {
			return nil
		}
		bounds := some.Bounds[:0]
		for i, place := range s.places {
			if (place == bucket) == side {
				bounds = append(bounds, all.Bounds[2*i], all.Bounds[2*i+1])
			}
		}
		*some = Batch{Data: all.Data, Bounds: bounds}
		return some
	}
	return pick(keys, &s.keys), pick(values, &s.values)
}

// A Rereader passes on the records of a stretch, as they were given to the writer.
type Rereader func(stretch inputsplit.Piece, write func(keys, values *Batch) error) error

// RestoreWith says how to get what [Writer.WriteStretch] left in its files. It must
// come before Next.
func (r *Reader) RestoreWith(reread Rereader) { r.reread = reread }

func (r *Reader) hasOmissions(bucket int) bool {
	return slices.ContainsFunc(r.runs, func(run runReader) bool { return len(run.omitted[bucket]) > 0 })
}

// sortRestored is [Reader.sort] for a bucket that has omissions.
func (r *Reader) sortRestored(bucket int) error {
	whole, err := r.keep(func(w *Writer) (err error) {
		for i := 0; i < len(r.runs) && err == nil; i++ {
			err = r.restore(w, &r.runs[i], bucket)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer r.freeOwn([]stream{whole})
	return r.sort(whole)
}

// restore writes a bucket of one run with its omissions in their places, which
// keeps equal keys in order.
func (r *Reader) restore(w *Writer, run *runReader, bucket int) error {
	segment, err := run.segment(bucket)
	if err != nil {
		return err
	}
	written, omitted := newMerger(r.ctx, r.spec, []stream{{segment}}), run.omitted[bucket]
	defer written.free()
	for n := int64(0); err == nil; n++ {
		for ; len(omitted) > 0 && omitted[0].After == n; omitted = omitted[1:] {
			if err := r.restoreStretch(w, omitted[0], uint32(bucket)); err != nil {
				return err
			}
		}
		if !written.next() {
			return written.err
		}
		err = w.add(written.current.key, written.current.value)
	}
	return err
}

func (r *Reader) restoreStretch(w *Writer, o omission, bucket uint32) error {
	err := r.reread(o.Stretch, func(keys, values *Batch) error {
		keys, values = w.sieve.sift(r.spec, keys, values, bucket, inside)
		o.Records -= int64(keys.Len())
		return w.Write(keys, values)
	})
	if err == nil && o.Records != 0 {
		return fmt.Errorf("%s: %w", o.Stretch.URL, source.ErrChanged)
	}
	return err
}

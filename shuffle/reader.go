package shuffle

import (
	"context"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/report/meter"
)

const (
	largestPiece = 64 << 20 // sorting more at once is slower than merging
	widestMerge  = 256
)

// A Reader hands out the records of one partition, in the order of the spec. It
// is not safe for concurrent use.
type Reader struct {
	ctx   context.Context
	disk  *Disk
	spec  *Spec
	runs  []runReader
	limit int64 // on the memory for sorting, or for merging

	bucket, endBucket int
	segments          stream
	sorter            *pieceSorter
	piece             piece   // the current bucket, if it was sorted whole
	passing           bool    // or a piece of it, if it lies in order
	merger            *merger // otherwise
	own               []*Output
	lasting           *Output // what the reader owns until it is closed
	origin            *Reader // which must hear of its error, if any
	reread            Rereader
	skip              int64
	err               error
}

// NewReader returns a reader of one partition of outputs, which draws on the
// memory of ctx's task.
func NewReader(ctx context.Context, disk *Disk, spec *Spec, partition int, outputs []*Output) *Reader {
	account := memory.From(ctx)
	r := &Reader{
		ctx: ctx, disk: disk, spec: spec,
		limit:  account.Share() / 4,
		bucket: partition * spec.Buckets, endBucket: (partition + 1) * spec.Buckets,
		sorter: newPieceSorter(account, spec),
	}
	for i, o := range outputs {
		for _, run := range o.runs {
			r.runs = append(r.runs, runReader{run: run, output: i})
		}
	}
	return r
}

// Next moves to the next record. It reports false at the end, or on an error.
func (r *Reader) Next() bool {
	for !r.piece.next() {
		if m := r.merger; m != nil {
			if m.next() {
				r.piece.key, r.piece.value = m.current.key, m.current.value
				return true
			}
			r.err = m.err
			r.endMerge()
		}
		switch {
		case r.err != nil:
			return false
		case r.passing:
			r.piece, r.err = r.sorter.cut(r.ctx, false)
			r.passing = !r.sorter.finished()
		case r.bucket == r.endBucket:
			return false
		default:
			r.err = r.load(r.bucket)
			r.bucket++
		}
	}
	return true
}

// Skip passes over the first n records of a [Sequence], and reads only the run
// in which they end. It must come before Next.
func (r *Reader) Skip(n int64) {
	r.skip = n
	r.err = r.load(r.bucket)
	r.bucket++
	for r.skip > 0 && r.Next() {
		r.skip--
	}
}

// Key returns the current key, which is valid until Next is called.
func (r *Reader) Key() []byte { return r.piece.key }

// Value returns the current value, which is valid until Next is called.
func (r *Reader) Value() []byte { return r.piece.value }

// Err returns the error that ended the reading, if any.
func (r *Reader) Err() error { return r.err }

// Close frees the reader's memory.
func (r *Reader) Close() {
	r.endMerge()
	r.sorter.free()
	if r.lasting != nil {
		r.lasting.Free()
	}
	if r.origin != nil && r.origin.err == nil {
		r.origin.err = r.err
	}
	r.piece, r.passing, r.bucket = piece{}, false, r.endBucket
}

// load makes a bucket the current one.
func (r *Reader) load(bucket int) error {
	r.segments = r.segments[:0]
	var fetched meter.Traffic
	for i := range r.runs {
		segment, err := r.runs[i].segment(bucket)
		if err != nil {
			return err
		}
		if segment.output >= 0 && r.spec != Sequence {
			fetched.ShuffleRead += segment.bytes
		}
		if len(r.segments) == 0 && segment.records <= r.skip {
			r.skip -= segment.records
		} else if segment.records > 0 {
			r.segments = append(r.segments, segment)
		}
	}
	meter.From(r.ctx).Add(fetched)
	switch {
	case r.hasOmissions(bucket):
		return r.sortRestored(bucket)
	case len(r.segments) == 0:
		return nil
	case r.spec.Order == AsWritten:
		return r.merge([]stream{r.segments})
	case r.spec.sortsEarly():
		sorted := make([]stream, len(r.segments))
		for i := range sorted {
			sorted[i] = r.segments[i : i+1]
		}
		return r.merge(sorted)
	}
	return r.passOrSort(r.segments)
}

// sort sorts a bucket whole if it fits, and otherwise merges sorted pieces.
func (r *Reader) sort(bucket stream) error {
	r.sorter.start(bucket, min(r.limit, largestPiece))
	var sorted []stream
	for {
		piece, last, err := r.sorter.next(r.ctx)
		if err != nil {
			return err
		}
		if last && sorted == nil {
			r.piece = piece
			return nil
		}
		kept, err := r.keep(func(w *Writer) (err error) {
			for err == nil && piece.next() {
				err = w.add(piece.key, piece.value)
			}
			return err
		})
		if err != nil {
			return err
		}
		if sorted = append(sorted, kept); last {
			r.sorter.free()
			return r.merge(sorted)
		}
	}
}

// merge starts the final merge of a bucket, after as many others as it takes to
// bring the streams within the fan-in. Only neighbours are merged, which keeps
// equal keys in order.
func (r *Reader) merge(sorted []stream) error {
	for at := 0; r.fanIn(sorted) < len(sorted); at++ {
		if at >= len(sorted)-1 {
			at = 0
		}
		excess := len(sorted) - r.fanIn(sorted)
		end := at + min(r.fanIn(sorted[at:]), excess+1)
		merged, err := r.keep(func(w *Writer) error { return r.mergeInto(w, sorted[at:end]) })
		if err != nil {
			return err
		}
		r.freeOwn(sorted[at:end])
		sorted[at] = merged
		sorted = append(sorted[:at+1], sorted[end:]...)
	}
	r.merger = newMerger(r.ctx, r.spec, sorted)
	return nil
}

// fanIn returns how many of the first streams can be merged at once.
func (r *Reader) fanIn(sorted []stream) int {
	var bytes int64
	for i, s := range sorted {
		if bytes += int64(max(cursorBytes(s), blockSize)); i >= 2 && bytes > r.limit || i == widestMerge {
			return i
		}
	}
	return len(sorted)
}

func (r *Reader) mergeInto(w *Writer, sorted []stream) error {
	m := newMerger(r.ctx, r.spec, sorted)
	defer m.free()
	for m.next() {
		if err := w.add(m.current.key, m.current.value); err != nil {
			return err
		}
	}
	return m.err
}

// keep returns what write writes as a stream, which lasts as long as the
// current bucket.
func (r *Reader) keep(write func(*Writer) error) (stream, error) {
	w := NewWriter(r.ctx, r.disk, Sequence)
	defer w.Abort()
	if err := write(w); err != nil {
		return nil, err
	}
	output, err := w.Close()
	if err != nil {
		return nil, err
	}
	r.own = append(r.own, output)
	kept := make(stream, len(output.runs))
	for i, run := range output.runs {
		if kept[i], err = (&runReader{run: run, output: -1}).segment(0); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// freeOwn frees those runs of merged streams that the reader made itself.
func (r *Reader) freeOwn(merged []stream) {
	for _, s := range merged {
		for i := range s {
			if s[i].output < 0 {
				s[i].free()
			}
		}
	}
}

func (r *Reader) endMerge() {
	if r.merger != nil {
		r.merger.free()
	}
	for _, output := range r.own {
		output.Free()
	}
	r.merger, r.own = nil, nil
}

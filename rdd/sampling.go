package rdd

import (
	"bytes"
	"context"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A range partitioner needs a sample of the keys before any record can be
// placed. To spare a whole pass over the input, a sampling task reads only a few
// windows of its files, or buckets of a shuffle, unless an operator on the way needs
// whole partitions.
type sampling struct {
	sample  *shuffle.Sample
	windows int     // how many to read
	scale   float64 // the keys that each one seen stands for
}

const (
	keysPerBucket    = 8
	keysPerPartition = 200
	windowsInAll     = 128

	// Windows cover about a sixteenth of a small input.
	windowBytes    = 32 << 10
	smallestWindow = 4 << 10

	// keysPerHead is how far to read into a file that has no middle to start at.
	keysPerHead = 4096
	headBytes   = 16 << 20
)

// sample finds the ranges of an exchange that needs them.
func (x *exchange) sample(ctx context.Context) error {
	if x.layout.kind != byRange {
		return nil
	}
	if x.layout.ranges == nil {
		bounds, err := decide(x.node, func() ([][]byte, error) { return x.findBounds(ctx) })
		if err != nil {
			return err
		}
		x.layout.ranges = sortpartition.NewRanges(bounds)
	}
	x.spec.Ranges = x.layout.ranges
	return nil
}

func (x *exchange) findBounds(ctx context.Context) ([][]byte, error) {
	buckets := x.spec.Partitions * x.spec.Buckets
	if buckets == 1 {
		return nil, nil
	}
	var all []shuffle.Sample
	for i := range x.inputs {
		samples, err := gather(ctx, x.sampleJob(&x.inputs[i]).forInput(toSample, x, i).uncounted())
		if err != nil {
			return nil, err
		}
		all = append(all, samples...)
	}
	bounds := shuffle.Bounds(all, buckets)
	pin(bounds, x.cuts, x.spec.Buckets)
	return bounds, nil
}

// pin moves the bounds between partitions to cuts, and those between the buckets
// of each partition into it.
func pin(bounds, cuts [][]byte, buckets int) {
	for i, cut := range cuts {
		last := (i+1)*buckets - 1 // of partition i
		for j := last - buckets + 1; j < last+buckets; j++ {
			if order := bytes.Compare(bounds[j], cut); j == last || j < last && order > 0 || j > last && order < 0 {
				bounds[j] = cut
			}
		}
	}
}

func (x *exchange) sampleJob(in *input) job[shuffle.Sample] {
	tasks := max(in.parent.vertex.Partitions, 1)
	keys := x.spec.Partitions * max(keysPerPartition, keysPerBucket*x.spec.Buckets)
	return job[shuffle.Sample]{node: in.parent, work: func(t *Task) (sample shuffle.Sample, err error) {
		s := &sampling{sample: &sample, windows: max(windowsInAll/tasks, 2), scale: 1}
		t.sampling = s
		w := shuffle.NewSampler(t, x.spec, max(keys/tasks, keysPerPartition), &sample)
		defer w.Abort()
		err = in.write(t, t.partition, w)
		sample.Seen = int64(float64(sample.Seen) * s.scale)
		return sample, err
	}}
}

// readWhole keeps the operators upstream from reading only windows, until the
// function that it returns is called.
func (t *taskState) readWhole() (restore func()) {
	s := t.sampling
	t.sampling = nil
	return func() { t.sampling = s }
}

// windowsOf returns the parts of a split to read: windows at even distances. The
// split is scale times as large as they are.
func (s *sampling) windowsOf(split inputsplit.Split, cuttable bool) (windows []inputsplit.Piece, scale float64) {
	total, count := split.Size(), int64(s.windows)
	size := min(max(total/count/16, smallestWindow), windowBytes)
	if total <= 2*count*size {
		return split.Pieces, 1
	}
	var start, read, next int64 // in the split; next numbers the windows
	for _, piece := range split.Pieces {
		whole := !cuttable || compress.BySuffix(piece.Path) != nil
		for taken := false; next*total/count < start+piece.Length; next++ {
			window := piece
			if !whole {
				skip := next*total/count - start
				window.Offset, window.Length = piece.Offset+skip, min(size, piece.Length-skip)
			} else if taken {
				continue
			}
			windows, taken = append(windows, window), true
			read += min(window.Length, windowBytes)
		}
		start += piece.Length
	}
	return windows, float64(total) / float64(read)
}

// cutHeads returns the first headBytes of each piece that can be cut, and what is left.
func cutHeads(pieces []inputsplit.Piece) (heads, rest []inputsplit.Piece) {
	for _, piece := range pieces {
		if tail := piece; piece.Length > headBytes && compress.BySuffix(piece.Path) == nil {
			tail.Offset, tail.Length, piece.Length = piece.Offset+headBytes, piece.Length-headBytes, headBytes
			rest = append(rest, tail)
		}
		heads = append(heads, piece)
	}
	return heads, rest
}

// limit stops yield once it has led to enough keys for one window.
func limit[T any](s *sampling, yield func(T) bool) func(T) bool {
	enough := s.sample.Seen + keysPerHead
	return func(record T) bool { return yield(record) && (s.scale == 1 || s.sample.Seen < enough) }
}

package shuffle

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/rddbatch/rddbatch/sortpartition"
)

// A Sample is a uniform choice among the keys of one task.
type Sample struct {
	Keys [][]byte
	Seen int64 // how many keys they stand for
}

// sampling is the part of a Writer that keeps a sample in place of the records.
type sampling struct {
	*Sample
	size   int
	random *rand.Rand
}

// NewSampler returns a writer that discards its records, and keeps at most size
// of their keys in sample. Equal input gives an equal sample.
func NewSampler(ctx context.Context, spec *Spec, size int, sample *Sample) *Writer {
	w := NewWriter(ctx, new(Disk), &Spec{Partitions: 1, Buckets: 1, Group: spec.Group})
	w.sampling = &sampling{Sample: sample, size: size, random: rand.New(rand.NewPCG(1, 1))}
	return w
}

func (s *sampling) add(keys *Batch) {
	for i := range keys.Len() {
		if s.Seen++; len(s.Keys) < s.size {
			s.Keys = append(s.Keys, sortpartition.SampleKey(keys.At(i)))
		} else if at := s.random.Int64N(s.Seen); at < int64(s.size) {
			s.Keys[at] = sortpartition.SampleKey(keys.At(i))
		}
	}
}

// Bounds returns the bounds of n ranges of about equal count, from the samples
// of all tasks. Each sample counts by the keys that it stands for.
func Bounds(samples []Sample, n int) [][]byte {
	var seen, kept float64
	for _, s := range samples {
		seen, kept = seen+float64(s.Seen), kept+float64(len(s.Keys))
	}
	var keys [][]byte
	for _, s := range samples {
		if len(s.Keys) == 0 {
			continue
		}
		share := int(math.Ceil(kept * float64(s.Seen) / seen))
		for i := range share {
			keys = append(keys, s.Keys[i*len(s.Keys)/share])
		}
	}
	return sortpartition.Bounds(keys, n)
}

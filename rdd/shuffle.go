package rdd

import (
	"bytes"
	"errors"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A Placement says how a [Shuffle] places and orders its records.
type Placement int

const (
	// Hashed brings equal keys together, in the order of their hashes.
	Hashed Placement = iota

	// Sorted sorts by key across all partitions.
	Sorted

	// Assigned sorts by key within the partitions that the writer chooses with
	// [shuffle.Writer.WriteTo], as MapReduce does.
	Assigned

	// Gathered makes one partition, with the records in the order in which they were written.
	Gathered
)

// A ShuffleSpec describes a wide operator of your own, in terms of bytes.
type ShuffleSpec[T, U any] struct {
	// Name stands for the operator in errors and in [Explain].
	Name string

	Placement Placement

	// Partitions may be 0, to follow the input, unless the placement is Assigned.
	// Gathered ignores it.
	Partitions int

	// Cuts, if set, are the rising keys at which the partitions of a Sorted
	// placement start, after the first. They take the place of Partitions.
	Cuts [][]byte

	// Group, if set, returns the slice of a key that places it and makes its
	// group. The whole key still orders the records, and must keep groups apart.
	Group func(key []byte) []byte

	// LongWrites joins neighbouring partitions of an input, as far as that leaves
	// every core its part. A Write that combines then folds more equal keys.
	LongWrites bool

	// ReadOnce says that only one action reads the result, so that memory can be
	// freed as tasks finish. A second one would have the input computed again.
	ReadOnce bool

	// Write encodes one partition of the input with the given number. If the
	// placement is Sorted it is also called on a sample of the records.
	Write func(t *Task, input int, records iter.Seq[T], w *shuffle.Writer) error

	// Read decodes one partition of the result. Equal keys come input by input,
	// each in the order in which it was written. The reader's error is checked
	// after Read returns.
	Read func(t *Task, r *shuffle.Reader, yield func(U) bool) error
}

// Shuffle is the wide operator beneath the others, for code that encodes its own
// records a batch at a time. It takes up to three inputs.
func Shuffle[T, U any](spec ShuffleSpec[T, U], first *Dataset[T], rest ...*Dataset[T]) *Dataset[U] {
	x := &exchange{wanted: Partitioner{partitions: spec.Partitions}, group: spec.Group, readOnce: spec.ReadOnce}
	switch spec.Placement {
	case Sorted:
		if x.wanted.kind, x.cuts = byRange, spec.Cuts; len(x.cuts) > 0 {
			spec.Partitions = len(x.cuts) + 1
			x.wanted.partitions = spec.Partitions
		}
	case Assigned:
		x.wanted.kind, x.sortsAlike = byCustom, true
	case Gathered:
		x.wanted.partitions, x.sequence = 1, true
	}
	for i, d := range append([]*Dataset[T]{first}, rest...) {
		if spec.LongWrites {
			d = lengthened(d)
		}
		x.inputs = append(x.inputs, input{parent: d.node, write: func(t *Task, partition int, w *shuffle.Writer) error {
			return consume(t, x.node, d, partition, func(t *Task, records iter.Seq[T]) error { return spec.Write(t, i, records, w) })
		}})
	}
	out := newWide(spec.Name, x, func(t *Task, r *shuffle.Reader, yield func(U) bool) error {
		return produce(t, x.node, yield, func(yield func(U) bool, _ *bool) error {
			if err := spec.Read(t, r, yield); err != nil {
				return t.blameOwn(x.node, err)
			}
			return nil
		})
	})
	x.foreign = !out.builtIn
	if spec.Partitions != 0 || spec.Placement == Assigned {
		out.refuse(checkPartitions(spec.Partitions))
	}
	if len(spec.Cuts) > len(x.cuts) || !slices.IsSortedFunc(x.cuts, bytes.Compare) {
		out.refuse(errors.New("cuts must rise, and need the placement Sorted"))
	}
	if len(x.inputs) > graph.MostShuffles {
		out.refuse(errors.New("a shuffle takes at most three inputs"))
	}
	return out
}

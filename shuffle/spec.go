// Package shuffle moves records from the tasks that make them to the partitions
// that own their keys, and delivers them in order, within a memory budget.
//
// It is a distribution sort. Each partition is cut into buckets that are small
// enough to sort in the CPU's cache, and that lie in the order of their keys.
//
//  1. A [Writer] takes batches of encoded records, optionally folds equal keys
//     in a hash table, and appends each record to its bucket.
//  2. When its memory is full, or it is closed, the buckets become a run. A run
//     stays in memory until the budget wants the room, and then goes to the
//     [Disk] in compressed, checksummed blocks with an index of its buckets.
//  3. A [Reader] takes the buckets of one partition in turn: it gathers one from
//     every run, sorts it, and hands out its records.
//  4. A bucket that is too large, as a hot key's is, is sorted in pieces that
//     become runs again, and those are merged, a bounded number at a time. If
//     it lies in order already, it is handed out as it is.
//
// Of a file that is about in order, [Writer.WriteStretch] notes only where each
// bucket's records lie, and the reader takes them from there.
//
// Records with equal keys always come in the order in which they were written,
// output by output. [Groups] and [CoGroups] build on that. A broadcast join reads
// its small side into a [SharedIndex] instead.
//
// # What programs may rely on
//
// The functions given to rdd.Shuffle may use:
//
//   - [Batch], with its fields, Len, At, Slice, Append, Extend and Reset
//   - [Writer.Write], [Writer.WriteTo] and [Writer.Combine]
//   - [Combiner], [States.Len] and [States.At]
//   - [Reader.Next], [Reader.Key], [Reader.Value], [Reader.Err] and [Reader.Batches]
//   - [Reader.Groups], [Groups.NextKey], [Groups.Key], [Groups.NextValue] and [Groups.Value]
//
// The rest is the engine's machinery, and may change from one release to the next.
package shuffle

import (
	"cmp"
	"math"

	"github.com/rddbatch/rddbatch/sortpartition"
)

// A Batch is a list of keys, or of values.
type Batch = sortpartition.Batch

// An Order is the order of the records within a partition.
type Order int

const (
	// ByHash orders by the key's hash, then by key. It is the cheapest order
	// that brings equal keys together.
	ByHash Order = iota

	// ByKey orders by the bytes of the key.
	ByKey

	// AsWritten does not sort.
	AsWritten
)

// A Spec is what the writers and readers of one shuffle agree on.
type Spec struct {
	Partitions int
	Order      Order

	// Buckets is the number of buckets in each partition; see [Buckets]. More
	// than one needs ByHash, or ByKey with Ranges.
	Buckets int

	// Ranges, if set, places keys in place of their hash. It has a range for
	// each bucket of each partition.
	Ranges *sortpartition.Ranges

	// Assigned says that writers choose the partitions, with [Writer.WriteTo].
	Assigned bool

	// Group, if set, returns the slice of a key that places it and makes its
	// group. The whole key still orders the records, and must keep groups apart.
	Group func(key []byte) []byte

	// Lanes is into how many parts, at most, to cut the memory of a run, each of
	// which [Output.Finish] can free by itself; see [Lanes].
	Lanes int

	// TaskBytes, if set, is roughly how much input one writer's task reads.
	TaskBytes int64
}

// Sequence is the spec of a plain list of records: one partition, as written.
var Sequence = &Spec{Partitions: 1, Buckets: 1, Order: AsWritten}

const (
	bucketBytes = 512 << 10 // with its sort entries, this fits an L2 cache
	mostBuckets = 4096      // beyond this, the ends of the buckets do not
)

// Buckets returns the buckets to give each partition of a shuffle that moves
// about so many bytes.
func Buckets(partitions int, bytes int64) int {
	return max(1, int(min(bytes/bucketBytes, mostBuckets))/partitions)
}

// Lanes returns how many lanes suit a run of so many bytes. Each leaves half a
// huge page unused.
func Lanes(bytes int64) int { return max(1, int(bytes/(16<<20))) }

// likelyRecords guesses how many records a writer gets.
func (s *Spec) likelyRecords() int {
	const usualRecord = 24
	return cmp.Or(int(s.TaskBytes/usualRecord), math.MaxInt)
}

func (s *Spec) totalBuckets() int { return s.Partitions * s.Buckets }

// sortsEarly reports whether writers sort their runs. They do when the keys'
// distribution is unknown, so that the work is not left to few readers.
func (s *Spec) sortsEarly() bool { return s.Order == ByKey && s.Ranges == nil }

func (s *Spec) group(key []byte) []byte {
	if s.Group == nil {
		return key
	}
	return s.Group(key)
}

// groupsOf returns the group of each key: keys itself, or else scratch.
func (s *Spec) groupsOf(keys, scratch *Batch) *Batch {
	if s.Group == nil {
		return keys
	}
	*scratch = Batch{Data: keys.Data, Bounds: scratch.Bounds[:0]}
	for i := range keys.Len() {
		group := s.Group(keys.At(i))
		start := cap(keys.Data) - cap(group)
		scratch.Bounds = append(scratch.Bounds, uint32(start), uint32(start+len(group)))
	}
	return scratch
}

// rank returns the number that orders key before its bytes do.
func (s *Spec) rank(key []byte) uint64 {
	if s.Order == ByHash {
		return sortpartition.Hash(s.group(key))
	}
	return sortpartition.Prefix(key)
}

package shuffle

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// step is how many records are placed at a time: enough for their cache misses
// to overlap, and few enough that the work on them stays in the L1 cache.
const step = 256

const (
	// earlySortBytes bounds a run that the writer sorts, for the sake of the cache.
	earlySortBytes = 16 << 20

	// sequenceBytes bounds the runs of a sequence, which gain nothing by size.
	sequenceBytes = 4 << 20
)

// A Writer takes the records of one task. It is not safe for concurrent use.
type Writer struct {
	ctx     context.Context
	account *memory.Account
	disk    *Disk
	spec    *Spec

	output  *Output
	buckets *buckets
	limit   int // on the memory of buckets
	places  [step]uint32
	hashes  [step]uint64
	groups  Batch
	sieve   sieve
	home    []uint32 // the partition of a confined writer, a step of times

	sections []*combining // each made on first use
	sorter   *pieceSorter // likewise
	sampling *sampling    // only in a sampler
}

// NewWriter returns a writer that draws on the memory of ctx's task.
func NewWriter(ctx context.Context, disk *Disk, spec *Spec) *Writer {
	w := &Writer{ctx: ctx, account: memory.From(ctx), disk: disk, spec: spec}
	w.output = &Output{disk: disk, partitions: spec.Partitions}
	if spec.Partitions <= mostSized {
		w.output.sizes = make([]int64, spec.Partitions)
	}
	w.limit = int(w.account.Share() / 4)
	if spec.sortsEarly() {
		w.limit = min(w.limit/2, earlySortBytes)
	} else if spec == Sequence {
		w.limit = min(w.limit, sequenceBytes)
	}
	if lanes := min(spec.Lanes, Lanes(int64(w.limit))); lanes > 1 {
		w.output.perLane = (spec.Partitions + lanes - 1) / lanes
	}
	w.startRun()
	return w
}

func (w *Writer) startRun() {
	w.buckets = newBuckets(w.spec.totalBuckets(), cmp.Or(w.output.perLane, w.spec.Partitions)*w.spec.Buckets)
}

// PreferDropping makes the output one that is dropped, not spilled, when memory
// is short. Its readers must call [Output.Hold].
func (w *Writer) PreferDropping() { w.output.droppable = true }

// Confine is for records that are already in their partition, and need only be
// combined or sorted. It is an error if one belongs elsewhere.
func (w *Writer) Confine(partition int) {
	w.home = slices.Repeat([]uint32{uint32(partition)}, step)
}

// Write sends each record to the partition that owns its key. If values is nil,
// every value is empty. The batches may be reused once it returns.
func (w *Writer) Write(keys, values *Batch) error { return w.WriteTo(nil, keys, values) }

// WriteTo is like Write, but record i goes to partitions[i].
func (w *Writer) WriteTo(partitions []uint32, keys, values *Batch) error {
	if w.sampling != nil {
		w.sampling.add(w.groupsOf(keys))
		return nil
	}
	for first := 0; first < keys.Len(); first += step {
		some := keys.Slice(first, min(first+step, keys.Len()))
		places := w.places[:some.Len()]
		switch {
		case partitions != nil:
			w.placeWithin(partitions[first:], &some, places)
		case w.spec.Assigned:
			w.placeWithin(w.home, &some, places)
		default:
			w.place(&some, places)
		}
		if err := w.scatter(places, &some, values, first); err != nil {
			return err
		}
	}
	return nil
}

// place finds the bucket of each key.
func (w *Writer) place(keys *Batch, places []uint32) {
	switch total := w.spec.totalBuckets(); {
	case total == 1:
		clear(places)
	case w.spec.Ranges != nil:
		w.spec.Ranges.Find(w.groupsOf(keys), places)
	default:
		for i, hash := range sortpartition.HashAll(w.hashes[:], w.groupsOf(keys)) {
			places[i] = sortpartition.HashRange(hash, total)
		}
	}
}

func (w *Writer) placeWithin(partitions []uint32, keys *Batch, places []uint32) {
	for i := range places {
		places[i] = partitions[i] * uint32(w.spec.Buckets)
		if w.spec.Buckets > 1 {
			places[i] += sortpartition.HashRange(w.spec.rank(keys.At(i)), w.spec.Buckets)
		}
	}
}

func (w *Writer) groupsOf(keys *Batch) *Batch { return w.spec.groupsOf(keys, &w.groups) }

// scatter appends key i and value first+i to bucket places[i].
func (w *Writer) scatter(places []uint32, keys, values *Batch, first int) error {
	some := noValues.Slice(0, len(places))
	if values != nil {
		some = values.Slice(first, first+len(places))
	}
	w.buckets.addAll(w.account, places, *keys, some)
	return w.sealIfFull()
}

var noValues = Batch{Data: make([]byte, moveBytes), Bounds: make([]uint32, 2*step)}

// add appends one record to a [Sequence].
func (w *Writer) add(key, value []byte) error {
	w.buckets.add(w.account, 0, key, value)
	return w.sealIfFull()
}

func (w *Writer) sealIfFull() error {
	if w.buckets.bytes <= w.limit {
		return nil
	}
	if err := w.seal(); err != nil {
		return err
	}
	w.startRun()
	return nil
}

// seal makes a run of the buckets.
func (w *Writer) seal() (err error) {
	if w.buckets.largest > maxRecord {
		return retry.Permanent(fmt.Errorf("a record of %d bytes is above the limit of 1 GB", w.buckets.largest))
	}
	if w.buckets.nonEmpty {
		w.buckets.finish()
		if w.spec.sortsEarly() {
			if err := w.sortBuckets(); err != nil {
				return err
			}
		}
		for bucket, c := range w.buckets.chains {
			if partition := bucket / w.spec.Buckets; c.records > 0 && w.home != nil && partition != int(w.home[0]) {
				return retry.Permanent(fmt.Errorf("partition %d holds a key that its partitioner puts in partition %d", w.home[0], partition))
			}
			w.output.records += c.records
			if w.output.bytes += c.bytes; w.output.sizes != nil {
				w.output.sizes[bucket/w.spec.Buckets] += c.bytes
			}
		}
		w.output.runs = append(w.output.runs, retain(w.account, w.disk, w.buckets, w.output.drop))
		w.buckets = new(buckets)
	}
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return w.disk.takeFailure()
}

// sortBuckets replaces the buckets with a copy in which each is sorted.
func (w *Writer) sortBuckets() error {
	if w.sorter == nil {
		w.sorter = newPieceSorter(w.account, w.spec)
	}
	unsorted := &runReader{run: &run{memory: w.buckets, largest: w.buckets.largest}, output: -1}
	w.startRun()
	defer unsorted.memory.free(w.account)
	for bucket := range unsorted.memory.chains {
		segment, err := unsorted.segment(bucket)
		if err != nil {
			return err
		}
		w.sorter.start(stream{segment}, noLimit)
		piece, _, err := w.sorter.next(w.ctx)
		if err != nil {
			return err
		}
		for piece.next() {
			w.buckets.add(w.account, uint32(bucket), piece.key, piece.value)
		}
	}
	w.buckets.finish()
	return nil
}

// Close finishes the output and hands it to the caller.
func (w *Writer) Close() (*Output, error) {
	defer w.Abort()
	if err := w.EndCombining(); err != nil {
		return nil, err
	}
	if err := w.seal(); err != nil {
		return nil, err
	}
	output := w.output
	w.output = new(Output)
	return output, nil
}

// Abort discards what was written. After Close it does nothing.
func (w *Writer) Abort() {
	w.output.Free()
	w.buckets.free(w.account)
	w.freeSections()
	if w.sorter != nil {
		w.sorter.free()
	}
}

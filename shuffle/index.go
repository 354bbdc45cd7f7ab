package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// A SharedIndex is the hash table of a broadcast join, which the tasks of a process
// build once, together. It is freed after the last of them, or between two if
// memory is short. Its zero value is ready to use.
type SharedIndex struct {
	// Numbering, if set, allows [Probe.FindNumbers], and Find only for what that leaves.
	Numbering Numbering

	mu      sync.Mutex
	current *index
	opened  int
}

// An index is records in hash order, as a reader gives them, and a directory of
// where each small range of hashes starts. So it is written from end to end, and
// each bucket can be written by itself. A [numberIndex] may take the directory's place.
type index struct {
	// Each key is there once, after its length. Then comes where its values end,
	// in four bytes, and then each value after its length.
	data []byte
	none Match

	directory []byte // for each bucket, the starts of its ranges and then its end
	ranges    int    // in each bucket
	buckets   []indexBucket
	records   int
	numbers   numberIndex
	onlyArray bool // whether there is room for no more, with values that are few

	retained *memory.Retained
	holds    atomic.Int32 // one for each probe, and one until letGo
	letGo    func()
}

type indexBucket struct {
	sync.Mutex
	start, end  int // in data
	reached     phase
	repeated    []byte
	least, most int64 // of its keys' numbers
}

// A phase is a piece of work on every bucket, which ends before the next starts.
type phase int

const (
	measured phase = 1 + iota
	cleared
	marked
	numbered
	filled
)

const (
	// These are the parts of the whole budget that an index may take, and an array,
	// which is filled without the memory for sorting.
	indexPart, arrayPart = 6, 4

	largestIndex    = 1 << 30
	offsetBytes     = 4
	rangesPerRecord = 2
)

// Open gives one of so many tasks a way to look up the records of r, of which it
// reads those that no other task has. It returns nil if they do not fit in memory.
// The buffer of values will start with head.
func (s *SharedIndex) Open(r *Reader, head []byte, tasks int) (*Probe, error) {
	x, err := s.hold(r, head, tasks)
	if x == nil {
		return nil, err
	}
	p := &Probe{index: x}
	if p.repeated, err = x.fill(r); err != nil || x.onlyArray && !x.numbers.hasArray() {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (s *SharedIndex) hold(r *Reader, head []byte, tasks int) (_ *index, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || !s.current.hold() {
		if s.current, err = newIndex(r, head, s.Numbering); s.current == nil {
			return nil, err
		}
		runtime.AddCleanup(s, func(x *index) { x.letGo() }, s.current) // in case some tasks never come
	}
	if s.opened++; s.opened%tasks == 0 {
		s.current.letGo()
	}
	return s.current, nil
}

// hold reports false if the index has been freed.
func (x *index) hold() bool {
	for {
		if n := x.holds.Load(); n == 0 || x.holds.CompareAndSwap(n, n+1) {
			return n > 0
		}
	}
}

func (x *index) release() {
	if x.holds.Add(-1) == 0 {
		x.retained.Release()
	}
}

// newIndex returns room for the records of r, held for the caller, or nil if they
// are too many.
func newIndex(r *Reader, head []byte, numbering Numbering) (*index, error) {
	x := &index{buckets: make([]indexBucket, r.spec.Buckets), numbers: numberIndex{numbering: numbering}}
	start := binary.LittleEndian.AppendUint32(append(bytes.Clone(head), 0), uint32(len(head)+1+offsetBytes))
	size := len(start)
	var segments stream
	for bucket := range x.buckets {
		segments = r.appendSegments(segments[:0], bucket)
		extent, _ := segments.size()
		if r.err != nil {
			return nil, r.err
		}
		x.buckets[bucket].start = size
		size, x.records = size+int(extent.bytes+offsetBytes*extent.records), x.records+int(extent.records)
	}
	x.none, x.ranges = Match(len(head)+1), rangesPerRecord*x.records/len(x.buckets)+1
	account := memory.From(r.ctx)
	size, directoryBytes := x.fit(size, account.Limit())
	if size < len(start) {
		return nil, nil
	}
	x.data, x.directory = account.Alloc(size + 2*moveBytes)[:size], account.Alloc(directoryBytes)
	copy(x.data, start)
	x.holds.Store(2)
	x.letGo = sync.OnceFunc(x.release)
	x.retained = account.Retain([][]byte{x.data, x.directory}, x.letGo)
	return x, nil
}

// fit returns the room that a budget allows for data and directory, given what the
// records take. That is none if it is too little.
func (x *index) fit(recordBytes int, budget int64) (data, directory int) {
	numbers, directory := x.numbers.numbering != nil, x.directoryBytes()
	spare := int(min(budget/indexPart, largestIndex)) - recordBytes - directory
	switch room := int(min(budget/arrayPart, largestIndex)); {
	case numbers && spare >= max(filterBytes(x.records), racksBytes(x.records)-directory):
		return recordBytes, max(directory+filterBytes(x.records), racksBytes(x.records))
	case numbers && spare >= filterBytes(x.records):
		return recordBytes, directory + filterBytes(x.records)
	case spare >= 0:
		return recordBytes, directory
	case numbers && room*7/8 >= offsetBytes*x.records:
		x.onlyArray, directory = true, min(directory, room*7/8)
		return min(recordBytes, room-directory), directory
	}
	return 0, 0
}

func (x *index) directoryBytes() int { return offsetBytes * len(x.buckets) * (x.ranges + 1) }

// fill returns the first key that has several values, if any.
func (x *index) fill(r *Reader) (repeated []byte, err error) {
	numbers := x.numbers.numbering != nil
	if numbers && x.fillArray(r) || r.err != nil || x.onlyArray {
		return nil, r.err
	}
	if !x.share(filled, func(bucket int) bool { return x.fillBucket(r, bucket) }) {
		return nil, r.err
	}
	if numbers {
		x.numbers.filtered.Do(x.fillFilter)
	}
	for bucket := 0; bucket < len(x.buckets) && repeated == nil; bucket++ {
		repeated = x.buckets[bucket].repeated
	}
	return repeated, nil
}

// share sees every bucket through a phase. It first takes those that no other task
// is at, and then waits for the rest. If work fails, its bucket is left to others.
func (x *index) share(p phase, work func(bucket int) (ok bool)) (ok bool) {
	for bucket := range x.buckets {
		if b := &x.buckets[bucket]; b.TryLock() && !b.reachLocked(p, bucket, work) {
			return false
		}
	}
	for bucket := range x.buckets {
		b := &x.buckets[bucket]
		if b.Lock(); !b.reachLocked(p, bucket, work) {
			return false
		}
	}
	return true
}

func (b *indexBucket) reachLocked(p phase, bucket int, work func(bucket int) bool) bool {
	defer b.Unlock()
	if b.reached < p && work(bucket) {
		b.reached = p
	}
	return b.reached >= p
}

func (x *index) fillBucket(r *Reader, bucket int) (ok bool) {
	b := &x.buckets[bucket]
	directory := memory.As[uint32](x.directory)[bucket*(x.ranges+1):][:x.ranges+1]
	clear(directory)
	data, endAt := x.data[:b.start], 0
	var last []byte
	var hashes [step]uint64
	r.bucket, r.endBucket = bucket, bucket+1
	for keys, values := range r.Batches(step) {
		sortpartition.HashAll(hashes[:], keys)
		for i := range keys.Len() {
			// Not Equal, which reads on into what another task may be writing.
			if key := keys.At(i); endAt == 0 || !bytes.Equal(key, last) {
				data = appendField(data, key)
				last, endAt, data = data[len(data)-len(key):], len(data), data[:len(data)+offsetBytes]
			} else if b.repeated == nil {
				b.repeated = bytes.Clone(key)
			}
			data = appendField(data, values.At(i))
			binary.LittleEndian.PutUint32(data[endAt:], uint32(len(data)))
			_, within := x.locate(hashes[i])
			directory[within+1] = uint32(len(data))
		}
	}
	end := uint32(b.start)
	for i := range directory { // an empty range ends where the one before it does
		end = max(end, directory[i])
		directory[i] = end
	}
	b.end = len(data)
	return r.err == nil
}

func appendField(dst, field []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

// locate returns the bucket of a hash, and its range within that.
func (x *index) locate(hash uint64) (bucket, within uint32) {
	whole, fraction := bits.Mul64(hash, uint64(len(x.buckets)))
	return uint32(whole), sortpartition.HashRange(fraction, x.ranges)
}

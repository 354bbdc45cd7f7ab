package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/memory"
)

// A SharedIndex is the hash table of a broadcast join, which the tasks of a process
// build once. It is freed after the last of them, or between two if memory is
// short. Its zero value is ready to use.
type SharedIndex struct {
	mu       sync.Mutex
	current  *index
	opened   int
	tooLarge bool
}

type index struct {
	table    *table
	values   []byte // each after its length, those of one key together
	repeated []byte

	retained *memory.Retained
	holds    atomic.Int32 // one for each probe, and one until letGo
	letGo    func()
}

const (
	// indexPart is the part of the whole budget that an index may take.
	indexPart = 6

	largestIndex = 1 << 30
)

// Open gives one of so many tasks a way to look up the records of r, which it
// reads only if no other task has. It returns nil if they do not fit in memory.
// The buffer of values will start with head.
func (s *SharedIndex) Open(r *Reader, head []byte, tasks int) (_ *Probe, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tooLarge {
		return nil, nil
	}
	if s.current == nil || !s.current.hold() {
		if s.current, err = buildIndex(r, head); s.current == nil {
			s.tooLarge = err == nil
			return nil, err
		}
		runtime.AddCleanup(s, func(x *index) { x.letGo() }, s.current) // in case some tasks never come
	}
	if s.opened++; s.opened%tasks == 0 {
		s.current.letGo()
	}
	return &Probe{index: s.current, table: s.current.table.reader()}, nil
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

// buildIndex returns an index that is held for the caller, or nil if it is too large.
func buildIndex(r *Reader, head []byte) (*index, error) {
	account := memory.From(r.ctx)
	size, err := r.size()
	room := min(account.Limit()/indexPart, largestIndex) - size.bytes
	if err != nil || room < fewestSlots*slotBytes {
		return nil, err
	}
	x := &index{table: newTable(account, int(room), largestIndex/slotBytes)}
	x.values = account.Alloc(len(head) + int(size.bytes) + 2*moveBytes)[:len(head)]
	copy(x.values, head)
	if slots := 1 << bits.Len64(uint64(2*(size.records+step))); slots > fewestSlots && int64(slots)*slotBytes <= room/2 {
		x.table.resize(account.Alloc(slots * slotBytes)) // which spares growing, unless keys repeat
	}
	if !x.fill(r) || r.err != nil {
		x.table.free()
		account.Free(x.values)
		return nil, r.err
	}
	x.holds.Store(2)
	x.letGo = sync.OnceFunc(x.release)
	buffers := slices.DeleteFunc([][]byte{x.values, x.table.buffer, x.table.arena}, func(b []byte) bool { return b == nil })
	x.retained = account.Retain(buffers, x.letGo)
	return x, nil
}

// fill reports whether the table had room for all records.
func (x *index) fill(r *Reader) bool {
	for keys, values := range r.Batches(step) {
		if !x.table.makeRoom(x.table.hash(keys)) {
			return false
		}
		x.add(keys, values)
	}
	return true
}

// add takes records whose keys have been hashed. Equal keys come together.
func (x *index) add(keys, values *Batch) {
	states := x.table.lookUp(keys)
	for i := range states.Len() {
		state, fresh := states.At(i)
		if fresh {
			*state = uint64(len(x.values))
		} else if x.repeated == nil {
			x.repeated = bytes.Clone(keys.At(i))
		}
		*state += 1 << 32
		value := values.At(i)
		x.values = append(binary.AppendUvarint(x.values, uint64(len(value))), value...)
	}
}

// size returns the size of all that the reader has yet to load.
func (r *Reader) size() (total extent, err error) {
	for i := range r.runs {
		for bucket := r.bucket; bucket < r.endBucket; bucket++ {
			var s segment
			if s, r.err = r.runs[i].segment(bucket); r.err != nil {
				return total, r.err
			}
			total.bytes, total.records = total.bytes+s.bytes, total.records+s.records
		}
	}
	return total, nil
}

// A Probe is one task's use of an index. It must be closed.
type Probe struct {
	index   *index
	table   *table
	matches []Match
}

// A Match is the values of one key, in the order in which they were written.
type Match struct{ First, Count uint32 }

// Repeated returns a key that has several values, or nil.
func (p *Probe) Repeated() []byte { return p.index.repeated }

// Values returns the buffer in which all values lie. It must not be changed.
func (p *Probe) Values() []byte { return p.index.values }

// Value returns the bounds of the value at a match's First, or at the end of the
// one before.
func (p *Probe) Value(at uint32) (start, end uint32) {
	s, e := field(p.index.values, int(at))
	return uint32(s), uint32(e)
}

// Find returns a match for each key, which are valid until the next call.
func (p *Probe) Find(keys *Batch) []Match {
	t, matches := p.table, slices.Grow(p.matches[:0], keys.Len())[:keys.Len()]
	for first := 0; first < len(matches); first += step {
		some := keys.Slice(first, min(first+step, len(matches)))
		t.hash(&some)
		for i, at := range t.lookUp(&some).found {
			state := t.slots[at].state
			matches[first+i], t.homes[uint8(i)] = Match{uint32(state), uint32(state >> 32)}, uint32(state)
		}
		if len(p.index.values) > cacheBytes/4 {
			memory.Prefetch(p.index.values, t.homes[:some.Len()])
		}
	}
	p.matches = matches
	return matches
}

// Close ends the use. A nil probe is ignored.
func (p *Probe) Close() {
	if p != nil {
		p.index.release()
	}
}

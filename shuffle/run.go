package shuffle

import (
	"errors"
	"io"
	"sync"

	"github.com/rddbatch/rddbatch/internal/memory"
)

// A run is what a writer held at one time. It is in memory, stored or lost, and
// can move on from one of these to the next while it is being read.
type run struct {
	buckets int
	largest int // a bound on the size of its long records
	omitted map[int][]omission

	mu       sync.RWMutex
	memory   *buckets
	retained *memory.Retained
	stored   *io.SectionReader
	freeDisk func()
	lost     error

	moving sync.Mutex // held while it is evicted or freed
}

var (
	errEvicted = errors.New("the data was evicted from memory")
	errFreed   = errors.New("the data was freed")
)

// retain turns finished buckets into a run. When the budget wants the room, the
// run is spilled, or dropped if mayDrop says so.
func retain(account *memory.Account, disk *Disk, b *buckets, mayDrop func() bool) *run {
	r := &run{buckets: len(b.chains), largest: b.largest, omitted: b.omitted, memory: b}
	r.moving.Lock()
	defer r.moving.Unlock()
	r.retained = account.Retain(b.slabs, func() { r.evict(disk, mayDrop) })
	return r
}

func (r *run) evict(disk *Disk, mayDrop func() bool) {
	r.moving.Lock()
	defer r.moving.Unlock()
	switch {
	case r.memory == nil:
	case mayDrop():
		r.leaveMemory(nil, nil, errEvicted)
	default:
		r.leaveMemory(disk.spill(r.memory))
	}
}

func (r *run) free() {
	r.moving.Lock()
	defer r.moving.Unlock()
	freeDisk := r.freeDisk
	r.leaveMemory(nil, nil, errFreed)
	if freeDisk != nil {
		freeDisk()
	}
}

// discard frees a lane, if the run is still in memory.
func (r *run) discard(lane int) {
	r.moving.Lock()
	defer r.moving.Unlock()
	if r.memory == nil {
		return
	}
	r.mu.Lock()
	slabs := r.memory.discard(lane)
	r.mu.Unlock()
	r.retained.Discard(slabs)
}

func (r *run) leaveMemory(stored *io.SectionReader, freeDisk func(), lost error) {
	r.mu.Lock()
	r.memory, r.stored, r.freeDisk, r.lost = nil, stored, freeDisk, lost
	r.mu.Unlock()
	if r.retained != nil {
		r.retained.Release()
	}
}

// writeTo writes the run in its stored form, wherever it is.
func (r *run) writeTo(w io.Writer) (int64, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	switch {
	case r.memory != nil:
		return r.memory.store(w)
	case r.stored != nil:
		return io.Copy(w, io.NewSectionReader(r.stored, 0, r.stored.Size()))
	}
	return 0, r.lost
}

package rdd

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A StorageLevel says where [Persist] keeps partitions.
type StorageLevel int

const (
	// MemoryOnly drops a partition when memory is short, and computes it again.
	MemoryOnly StorageLevel = iota + 1

	// MemoryAndDisk moves a partition to the temporary folder when memory is short.
	MemoryAndDisk

	// DiskOnly writes each partition to the temporary folder at once.
	DiskOnly
)

func (l StorageLevel) String() string {
	switch l {
	case MemoryOnly:
		return "MemoryOnly"
	case MemoryAndDisk:
		return "MemoryAndDisk"
	case DiskOnly:
		return "DiskOnly"
	}
	return fmt.Sprintf("StorageLevel(%d)", int(l))
}

// Cache is [Persist] at the level [MemoryAndDisk].
func Cache[T any](d *Dataset[T]) *Dataset[T] { return Persist(d, MemoryAndDisk) }

// Persist has each partition of d kept once it has been computed, and returns d.
// Records are kept encoded, so changing one that you were handed changes no
// other. They are freed by [Unpersist], or when nothing can reach d any more.
func Persist[T any](d *Dataset[T], level StorageLevel) *Dataset[T] {
	_, err := codec.Value[T]()
	if level < MemoryOnly || level > DiskOnly {
		err = fmt.Errorf("there is no %v", level)
	}
	if err != nil {
		refused := newDataset[T](d.session, "Persist", d.node)
		refused.refuse(err)
		d.misuse.Store(&refused.mistake)
		return refused
	}
	if d.storage.Swap(int32(level)) == 0 {
		runtime.AddCleanup(d.vertex, d.session.scheduler.ForgetCached, d.vertex.ID)
	}
	return d
}

// Unpersist frees what [Persist] has kept, and keeps no more.
func Unpersist[T any](d *Dataset[T]) {
	d.storage.Store(0)
	d.session.scheduler.ForgetCached(d.vertex.ID)
}

// eachCached reads a partition from the cache, or computes it and puts it there.
func eachCached[T any](d *Dataset[T], t *Task, partition int, level StorageLevel, yield func(T) bool) error {
	key := scheduler.CachedPartition{Node: d.vertex.ID, Partition: partition}
	if found, err := readCache(t, key, decodeBlocks(&t.arena, yield)); found {
		return err
	}
	record := new(T)
	return fillCache(t, key, level, record, func(t *Task, keep func() bool) (whole bool, err error) {
		whole = true
		err = d.compute(t, partition, func(value T) bool {
			*record = value
			whole = keep() && yield(value)
			return whole
		})
		return whole, err
	})
}

func readCache(t *Task, key scheduler.CachedPartition, use func(block []byte) bool) (found bool, err error) {
	output, release, found := t.attempt.Cached(key)
	if !found {
		return false, nil
	}
	defer release()
	err = unpack(t, output, use)
	if _, lost := errors.AsType[*shuffle.LostError](err); lost {
		t.attempt.Evict(key) // so that the next attempt computes it
	}
	return true, err
}

// fillCache caches what record points to whenever compute calls keep, provided that
// compute gets through the whole partition.
func fillCache(t *Task, key scheduler.CachedPartition, level StorageLevel, record any, compute func(t *Task, keep func() bool) (whole bool, _ error)) error {
	value, err := codec.ValueAt(record)
	if err != nil {
		return err
	}
	defer t.readWhole()()
	p := newPacker(t, value)
	defer p.writer.Abort()
	if level == MemoryOnly {
		p.writer.PreferDropping()
	}
	filling := *t
	filling.cacheCounters = scheduler.Counters{}
	if whole, err := compute(&filling, p.add); err != nil || !whole {
		for name, n := range filling.cacheCounters {
			t.Count(name, n)
		}
		return cmp.Or(p.err, err)
	}
	output, err := p.close()
	if err != nil {
		return err
	}
	if level == DiskOnly {
		output.Spill()
	}
	t.attempt.Cache(key, output, filling.cacheCounters)
	return nil
}

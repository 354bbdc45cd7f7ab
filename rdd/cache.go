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
func (d *Dataset[T]) eachCached(t *Task, partition int, level StorageLevel, yield func(T) bool) error {
	values, err := codec.Value[T]()
	if err != nil {
		return err
	}
	key := scheduler.CachedPartition{Node: d.vertex.ID, Partition: partition}
	if output, release, ok := t.attempt.Cached(key); ok {
		defer release()
		err := unpack(t, output, values, &t.arena, yield)
		if _, lost := errors.AsType[*shuffle.LostError](err); lost {
			t.attempt.Evict(key) // so that the next attempt computes it
		}
		return err
	}
	return d.fillCache(t, key, level, values, yield)
}

func (d *Dataset[T]) fillCache(t *Task, key scheduler.CachedPartition, level StorageLevel, values *codec.ValueCodec[T], yield func(T) bool) error {
	defer t.readWhole()()
	p, whole := newPacker(t, values), true
	defer p.writer.Abort()
	if level == MemoryOnly {
		p.writer.PreferDropping()
	}
	filling := *t
	filling.cacheCounters = scheduler.Counters{}
	err := d.compute(&filling, key.Partition, func(record T) bool {
		whole = p.add(record) && yield(record)
		return whole
	})
	if err != nil || !whole {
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

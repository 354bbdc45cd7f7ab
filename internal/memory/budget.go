// Package memory keeps a process within one budget.
//
// Memory is of two kinds. Working memory belongs to a running task, which draws
// it through an [Account] and spills rather than exceed its share. Retained
// memory, such as finished map outputs and caches, fills whatever the tasks
// leave and is evicted when they want it back. So no task waits for memory.
//
// Buffers come from the operating system, not the Go heap: the collector never
// scans them, they sit on huge pages, and freed ones are reused, since page
// faults are dear. A buffer must not be touched after it is freed.
package memory

import (
	"container/list"
	"math/bits"
	"sync"
)

// A Budget is the memory of one process. It is safe for concurrent use.
type Budget struct {
	limit int64

	mu        sync.Mutex
	used      int64 // by accounts and retained items
	peak      int64
	idle      map[int][][]byte // freed buffers by capacity
	idleBytes int64
	retained  list.List // of *Retained, oldest first
	evicting  int       // evictions under way
	evicted   sync.Cond // signalled when one ends
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget {
	b := &Budget{limit: limit, idle: map[int][][]byte{}}
	b.evicted.L = &b.mu
	return b
}

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes in use now, and the most that ever were.
func (b *Budget) Used() (now, peak int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used, b.peak
}

// Trim returns idle buffers to the operating system.
func (b *Budget) Trim() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.trimTo(0)
	dropSpare()
}

// idleAllowance is how far idle buffers may take the process beyond its greatest need.
const idleAllowance = 32 << 20

// take counts n more bytes as used. For a buffer, it returns an idle one of
// that capacity if there is one.
func (b *Budget) take(n int64, buffer bool) (reused []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.makeRoom(n)
	b.used += n
	b.peak = max(b.peak, b.used)
	if idle := b.idle[int(n)]; buffer && len(idle) > 0 {
		reused, b.idle[int(n)] = idle[len(idle)-1], idle[:len(idle)-1]
		b.idleBytes -= n
	}
	// Idle buffers that fit nothing, as a table leaves when it grows, make way for
	// fresh ones. The system can then hand out the same pages again.
	b.trimTo(min(b.limit, b.peak+idleAllowance) - b.used)
	return reused
}

// give undoes take, and keeps the buffer, if any, for reuse.
func (b *Budget) give(n int64, buffer []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= n
	if buffer != nil {
		b.idle[int(n)] = append(b.idle[int(n)], buffer)
		b.idleBytes += n
		b.trimTo(b.limit - b.used)
	}
}

func (b *Budget) trimTo(idleBytes int64) {
	if b.idleBytes <= idleBytes {
		return
	}
	for size, buffers := range b.idle {
		for len(buffers) > 0 && b.idleBytes > idleBytes {
			unmap(buffers[len(buffers)-1])
			buffers = buffers[:len(buffers)-1]
			b.idleBytes -= int64(size)
		}
		b.idle[size] = buffers
	}
}

// capacityFor rounds n up to one of four sizes per doubling, so that freed
// buffers fit later requests and little is wasted. Each is a whole number of
// pages, also where a page is 64 KB.
func capacityFor(n int) int {
	const smallest = 64 << 10
	if n <= smallest {
		return smallest
	}
	step := max(smallest, 1<<(bits.Len(uint(n-1))-3))
	return (n + step - 1) &^ (step - 1)
}

package memory

import (
	"container/list"
	"slices"
)

// Retained is a set of buffers that outlives the task that filled it.
type Retained struct {
	budget  *Budget
	buffers [][]byte
	evict   func()
	place   *list.Element // nil while being evicted, and once released
}

// Retain moves buffers from the account to the budget. When a task needs the
// room, evict is called on that task's goroutine. It saves or forgets the
// contents and calls Release. It is called at most once, and must not draw on
// an account.
func (a *Account) Retain(buffers [][]byte, evict func()) *Retained {
	a.disown(buffers)
	b := a.budget
	r := &Retained{budget: b, buffers: slices.Clone(buffers), evict: evict}
	b.mu.Lock()
	defer b.mu.Unlock()
	r.place = b.retained.PushBack(r)
	return r
}

// Release frees the buffers. Calling it again does nothing.
func (r *Retained) Release() {
	b := r.budget
	b.mu.Lock()
	buffers := r.buffers
	r.buffers = nil
	r.withdraw()
	b.mu.Unlock()
	for _, buffer := range buffers {
		b.give(int64(cap(buffer)), buffer[:cap(buffer)])
	}
}

// Discard hands some buffers, by their places in the list, back to the operating
// system, which can fill such pages with output faster than it finds fresh ones.
// It must not overlap with Release.
func (r *Retained) Discard(places []int) {
	for _, i := range places {
		buffer := r.buffers[i][:cap(r.buffers[i])]
		r.buffers[i] = nil
		unmap(buffer)
		r.budget.give(int64(len(buffer)), nil)
	}
}

func (r *Retained) withdraw() {
	if r.place != nil {
		r.budget.retained.Remove(r.place)
		r.place = nil
	}
}

// makeRoom evicts until n more bytes fit or nothing is left to evict. It is
// called with b.mu held, and lets go of it meanwhile.
func (b *Budget) makeRoom(n int64) {
	for b.used+n > b.limit {
		oldest := b.retained.Front()
		if oldest == nil {
			if b.evicting == 0 {
				return
			}
			b.evicted.Wait()
			continue
		}
		r := oldest.Value.(*Retained)
		r.withdraw()
		b.evicting++
		b.mu.Unlock()
		r.evict()
		b.mu.Lock()
		b.evicting--
		b.evicted.Broadcast()
	}
}

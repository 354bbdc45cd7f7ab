package memory

import (
	"context"
	"sync"
	"sync/atomic"
)

// MinimumShare is the least memory with which a task can run: a read buffer,
// a codec, a small sort buffer and one part of an upload.
const MinimumShare = 16 << 20

// An Account is one task's share of a budget. It is safe for concurrent use.
//
// Alloc and Reserve are for what a task cannot do without, and always succeed.
// TryAlloc is for what only makes it faster, and refuses to go past the share.
type Account struct {
	budget *Budget
	share  int64

	allowed atomic.Int64 // taken by its allowances

	mu       sync.Mutex
	used     int64
	reserved int64            // the part of used that is on the Go heap
	buffers  map[*byte][]byte // so that Close can free what a panic left behind
}

// Open returns an account with the given share.
func (b *Budget) Open(share int64) *Account {
	return &Account{budget: b, share: share, buffers: map[*byte][]byte{}}
}

// Share returns the size of the account.
func (a *Account) Share() int64 { return a.share }

// Limit returns the size of the whole budget, for what tasks have in common.
func (a *Account) Limit() int64 { return a.budget.limit }

// Alloc returns a buffer of length n, and of arbitrary contents.
func (a *Account) Alloc(n int) []byte {
	a.charge(int64(capacityFor(n)), true)
	return a.newBuffer(n)
}

// TryAlloc is like Alloc, but returns nil if the share has no room.
func (a *Account) TryAlloc(n int) []byte {
	if !a.charge(int64(capacityFor(n)), false) {
		return nil
	}
	return a.newBuffer(n)
}

// Free gives back a buffer, which must have its first byte and its capacity as
// Alloc returned them. A nil buffer is ignored.
func (a *Account) Free(buffer []byte) {
	if buffer == nil {
		return
	}
	a.disown([][]byte{buffer})
	a.budget.give(int64(cap(buffer)), buffer[:cap(buffer)])
}

// Reserve counts n bytes that the caller keeps on the Go heap.
func (a *Account) Reserve(n int64) {
	a.charge(n, true)
	a.budget.take(n, false)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reserved += n
}

// Release undoes Reserve.
func (a *Account) Release(n int64) {
	a.mu.Lock()
	a.used -= n
	a.reserved -= n
	a.mu.Unlock()
	a.budget.give(n, nil)
}

// Close frees all that the account still holds. No goroutine may be using it.
func (a *Account) Close() {
	for _, buffer := range a.buffers {
		a.Free(buffer)
	}
	a.Release(a.reserved)
}

func (a *Account) charge(n int64, force bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !force && a.used+n > a.share {
		return false
	}
	a.used += n
	return true
}

func (a *Account) newBuffer(n int) []byte {
	size := capacityFor(n)
	buffer := a.budget.take(int64(size), true)
	if buffer == nil {
		buffer = mapPages(size)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.buffers[&buffer[0]] = buffer
	return buffer[:n]
}

func (a *Account) disown(buffers [][]byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, buffer := range buffers {
		first := &buffer[:1][0]
		if len(a.buffers[first]) != cap(buffer) {
			panic("memory: the buffer is not this account's")
		}
		delete(a.buffers, first)
		a.used -= int64(cap(buffer))
	}
}

type accountKey struct{}

// WithAccount returns a context through which stores and formats find the
// account of the task that calls them.
func WithAccount(ctx context.Context, a *Account) context.Context {
	return context.WithValue(ctx, accountKey{}, a)
}

// From returns the account of the task that ctx belongs to. Outside a task it
// returns a small one that the process shares.
func From(ctx context.Context) *Account {
	if a, ok := ctx.Value(accountKey{}).(*Account); ok {
		return a
	}
	return outsideTasks
}

var outsideTasks = NewBudget(4 * MinimumShare).Open(4 * MinimumShare)

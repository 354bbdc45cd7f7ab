package memory

import (
	"bytes"
	"testing"
	"unsafe"
)

func TestOnlyEssentialsGoPastTheShare(t *testing.T) {
	budget := NewBudget(4 << 20)
	account := budget.Open(1 << 20)
	first := account.TryAlloc(1 << 20)
	if first == nil || account.TryAlloc(1) != nil {
		t.Error("the share is not exactly 1 MB")
	}
	account.Alloc(100)
	account.Reserve(5)
	if used, _ := budget.Used(); used != 1<<20+64<<10+5 {
		t.Errorf("%d bytes are used", used)
	}
	account.Close()
	if used, _ := budget.Used(); used != 0 {
		t.Errorf("%d bytes are used after Close", used)
	}
	if again := account.Alloc(1 << 20); &again[0] != &first[0] {
		t.Error("a freed buffer was not reused")
	}
}

func TestTheOldestRetainedMemoryIsEvictedFirst(t *testing.T) {
	account := NewBudget(3 << 20).Open(1 << 20)
	var evicted []int
	retained := make([]*Retained, 5)
	for i := range retained {
		retained[i] = account.Retain([][]byte{account.Alloc(1 << 20)}, func() {
			evicted = append(evicted, i)
			retained[i].Release()
		})
		if i == 1 {
			retained[0].Release()
		}
	}
	if len(evicted) != 1 || evicted[0] != 1 {
		t.Errorf("evicted %v, want [1]", evicted)
	}
}

func TestIdleBuffersCountAgainstTheBudget(t *testing.T) {
	const limit = 8 << 20
	dropSpare()
	budget, before := NewBudget(limit), mapped.Load()
	account := budget.Open(limit)
	for size := 1; size < limit; size += size/3 + 1 {
		buffer := account.Alloc(size)
		buffer[size-1] = 1
		if cap(buffer) >= HugePage && uintptr(unsafe.Pointer(&buffer[0]))%HugePage != 0 {
			t.Errorf("a buffer of %d bytes is not aligned for huge pages", size)
		}
		if held := mapped.Load() - int64(len(spare.pages)) - before; held > limit {
			t.Fatalf("%d bytes are mapped", held)
		}
		account.Free(buffer)
	}
	if budget.Trim(); mapped.Load() != before {
		t.Errorf("%d bytes are mapped after Trim", mapped.Load()-before)
	}
}

func TestSmallBuffersThatShareAPageAreFreedOneByOne(t *testing.T) {
	budget := NewBudget(64 << 20)
	account := budget.Open(budget.Limit())
	defer budget.Trim()
	defer account.Close()
	buffers := make([][]byte, 60)
	for i := range buffers {
		buffers[i] = account.Alloc(1 + i*i*7919%(HugePage-1))
		copy(buffers[i], bytes.Repeat([]byte{byte(i)}, len(buffers[i])))
	}
	for i := 0; i < len(buffers); i += 2 {
		account.Free(buffers[i])
	}
	budget.Trim()
	for i := 1; i < len(buffers); i += 2 {
		if bytes.Count(buffers[i], []byte{byte(i)}) != len(buffers[i]) {
			t.Errorf("buffer %d has changed", i)
		}
	}
}

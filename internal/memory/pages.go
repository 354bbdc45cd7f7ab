package memory

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// HugePage is the size from which a buffer is worth its own huge pages.
const HugePage = 2 << 20

// mapped counts the bytes that the process holds outside the Go heap.
var mapped atomic.Int64

// mapPages returns size bytes of fresh memory. Like make, it panics if the
// system has none.
func mapPages(size int) []byte {
	if size < HugePage {
		return cutFromHugePage(size)
	}
	// Huge pages need alignment, which not every kernel gives unasked.
	span := mmap(size + HugePage)
	skip := int(-uintptr(unsafe.Pointer(&span[0])) % HugePage)
	buffer := span[skip : skip+size : skip+size]
	unmap(span[:skip])
	unmap(span[skip+size:])
	adviseHugePages(buffer)
	return buffer
}

// spare is what is left of the huge page that small buffers are cut from. It
// counts against no budget.
var spare struct {
	sync.Mutex
	pages []byte
}

// cutFromHugePage saves a fault for each small page, which is a third of a short
// job's time. The buffer can still be unmapped by itself.
func cutFromHugePage(size int) []byte {
	spare.Lock()
	defer spare.Unlock()
	if size > len(spare.pages) {
		if size > HugePage/2 || mapped.Load()+int64(size) < HugePage/2 { // a tiny job would not fill one
			return mmap(size)
		}
		unmap(spare.pages)
		spare.pages = mapPages(HugePage)
	}
	buffer := spare.pages[:size:size]
	spare.pages = spare.pages[size:]
	return buffer
}

func dropSpare() {
	spare.Lock()
	defer spare.Unlock()
	unmap(spare.pages)
	spare.pages = nil
}

func mmap(size int) []byte {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Errorf("cannot allocate %d bytes: %w", size, err))
	}
	mapped.Add(int64(size))
	return unsafe.Slice((*byte)(start), size)
}

func unmap(buffer []byte) {
	if len(buffer) == 0 {
		return
	}
	if err := unix.MunmapPtr(unsafe.Pointer(&buffer[0]), uintptr(len(buffer))); err != nil {
		panic(fmt.Errorf("memory: unmapping a buffer: %w", err))
	}
	mapped.Add(-int64(len(buffer)))
}

// As views a buffer as a slice of T, which must hold no pointers.
func As[T any](buffer []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(buffer))), len(buffer)/int(unsafe.Sizeof(zero)))
}

// Bytes undoes [As].
func Bytes[T any](s []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(zero)))
}

// PrefetchEach is [Prefetch] for up to 256 bytes of each item.
func PrefetchEach[T any](items []*T) {
	prefetchEach(unsafe.Pointer(unsafe.SliceData(items)), len(items), min(unsafe.Sizeof(*items[0]), 256))
}

// InWord views a word, and as many after it as it takes, as a T that holds no pointers.
func InWord[T any](word *uint64) *T { return (*T)(unsafe.Pointer(word)) }

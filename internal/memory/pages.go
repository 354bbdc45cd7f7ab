package memory

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// HugePage is the size from which a buffer is worth its own huge pages.
const HugePage = 2 << 20

// mapPages returns size bytes of fresh memory. Like make, it panics if the
// system has none.
func mapPages(size int) []byte {
	buffer, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Errorf("cannot allocate %d bytes: %w", size, err))
	}
	if size >= HugePage {
		adviseHugePages(buffer)
	}
	return buffer
}

func unmap(buffer []byte) {
	if err := unix.Munmap(buffer); err != nil {
		panic(fmt.Errorf("memory: unmapping a buffer: %w", err))
	}
}

// As views a buffer as a slice of T, which must hold no pointers.
func As[T any](buffer []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(buffer))), len(buffer)/int(unsafe.Sizeof(zero)))
}

package memory

import "unsafe"

// Prefetch asks the CPU to start loading buffer[offset] for each offset, so
// that the cache misses of a batch overlap. Offsets out of range are harmless.
//
//go:noescape
func Prefetch(buffer []byte, offsets []uint32)

//go:noescape
func prefetchEach(pointers unsafe.Pointer, count int, size uintptr)

//go:build !amd64

package memory

import "unsafe"

// Prefetch is a hint, and does nothing on this architecture.
func Prefetch([]byte, []uint32) {}

func prefetchEach(unsafe.Pointer, int, uintptr) {}

//go:build !amd64

package memory

// Prefetch is a hint, and does nothing on this architecture.
func Prefetch([]byte, []uint32) {}

// Package memorytest gives tests of assembly memory outside which any access is a fault.
package memorytest

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rddbatch/rddbatch/internal/memory"
)

// Guarded returns at least size bytes, which lie between two pages that cannot be touched.
func Guarded(t testing.TB, size int) []byte {
	t.Helper()
	page := os.Getpagesize()
	size = (size/page + 1) * page
	pages, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	inner := pages[page:][:size:size]
	if err := unix.Mprotect(inner, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return inner
}

// Last returns a copy of values that ends where room does.
func Last[T any](room []byte, values []T) []T {
	all := memory.As[T](room)
	last := all[len(all)-len(values):]
	copy(last, values)
	return last
}

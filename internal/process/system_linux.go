package process

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// ownProgram holds even if the program's file has been replaced since it started.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// enlarge reports whether a pipe now holds enough to keep a command busy while we
// sleep. All of a user's pipes share a quota of 64 MB, and each core needs two.
func enlarge(fd int) bool {
	size := max(256<<10, min(1<<20, 8<<20/runtime.GOMAXPROCS(0)))
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size)
	return err == nil
}

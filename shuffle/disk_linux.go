package shuffle

import (
	"os"

	"golang.org/x/sys/unix"
)

// punchHole gives a range of a file back to the file system. Where that fails,
// the space comes back when the file is closed.
func punchHole(file *os.File, start, size int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, start, size)
}

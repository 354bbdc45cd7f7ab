package local

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

// startWriteback is a hint; a write that fails is reported by the final fsync.
func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// isMountRoot also knows a bind mount, which may be on its parent's device.
// Kernels before 5.8 do not tell.
func isMountRoot(name string) bool {
	var status unix.Statx_t
	return name != "/" && unix.Statx(unix.AT_FDCWD, name, 0, 0, &status) == nil && status.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

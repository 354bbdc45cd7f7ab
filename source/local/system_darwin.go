package local

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error {
	return unix.RenamexNp(from, to, unix.RENAME_EXCL)
}

// startWriteback has no counterpart on macOS.
func startWriteback(*os.File, int64, int64) {}

// isMountRoot has nothing to add here: every mount has a device of its own.
func isMountRoot(string) bool { return false }

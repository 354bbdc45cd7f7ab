package memory

import "golang.org/x/sys/unix"

// adviseHugePages is only a hint: a kernel without huge pages refuses it.
func adviseHugePages(buffer []byte) { _ = unix.Madvise(buffer, unix.MADV_HUGEPAGE) }

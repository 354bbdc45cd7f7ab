package process

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownProgram holds even if the program's file has been replaced since it started.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// enlarge reports whether a pipe now holds pipeBytes. A user's pipes have a quota.
func enlarge(fd int) bool {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeBytes)
	return err == nil
}

// prepareToAdopt makes every orphaned descendant our child, even one that has left
// its process group, and returns the attributes of the command.
func prepareToAdopt() *syscall.SysProcAttr {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // in every kernel that Go runs on
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killChildren kills our children and the groups that they lead. Their ids cannot
// have been reused, since only the caller reaps them.
func killChildren(int) {
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc") // ownProgram has shown that it is there
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && parentOf(entry.Name()) == self {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// parentOf reads "pid (name) state parent ...", and returns "" for a process that
// has gone.
func parentOf(pid string) string {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
		return string(fields[1])
	}
	return ""
}

// killStrays has nothing to do where orphans are adopted.
func killStrays(int) {}

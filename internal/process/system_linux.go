package process

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"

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

// prepareToAdopt makes every orphaned descendant our child, even one that has left
// its process group, and returns the attributes of the command.
func prepareToAdopt() *syscall.SysProcAttr {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // in every kernel that Go runs on
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killChildren kills our children and the groups that they lead. Their ids cannot
// have been reused, since only the caller reaps them.
func killChildren(int) {
	for pid, stat := range processes {
		if stat[parentField] == strconv.Itoa(os.Getpid()) {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// atWork returns the processes of a session that are running or waiting for a disk.
func atWork(session int) (pids []int) {
	for pid, stat := range processes {
		if state := stat[stateField]; pid != session && stat[sessionField] == strconv.Itoa(session) && (state == "R" || state == "D") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// The fields of a process's stat file that follow "pid (name)".
const stateField, parentField, sessionField = 0, 1, 3

func processes(yield func(pid int, stat []string) bool) {
	entries, _ := os.ReadDir("/proc") // ownProgram has shown that it is there
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		text, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // empty if it has gone
		if stat := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:])); len(stat) > sessionField && !yield(pid, stat) {
			return
		}
	}
}

// killStrays has nothing to do where orphans are adopted.
func killStrays(int) {}

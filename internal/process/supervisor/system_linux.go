package supervisor

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// prepareToAdopt makes every orphaned descendant our child, even one that has left
// its process group, and returns the attributes of the command.
func prepareToAdopt() *syscall.SysProcAttr {
	const setChildSubreaper = 36
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0) // in every kernel that Go runs on
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killChildren kills our children and the groups that they lead. Their ids cannot
// have been reused, since only the caller reaps them.
func killChildren(int) {
	for pid, stat := range processes {
		if string(stat[parentField]) == strconv.Itoa(os.Getpid()) {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// AtWork returns the processes of a session that are running or waiting for a disk.
func AtWork(session int) (pids []int) {
	for pid, stat := range processes {
		if state := string(stat[stateField]); pid != session && string(stat[sessionField]) == strconv.Itoa(session) && (state == "R" || state == "D") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// The fields of a process's stat file that follow "pid (name)".
const stateField, parentField, sessionField = 0, 1, 3

func processes(yield func(pid int, stat [][]byte) bool) {
	entries, _ := os.ReadDir("/proc") // a supervisor is started from there
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		text, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // empty if it has gone
		if stat := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:]); len(stat) > sessionField && !yield(pid, stat) {
			return
		}
	}
}

// killStrays has nothing to do where orphans are adopted.
func killStrays(int) {}

package lease

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// machine names this boot and this container's set of processes. It is empty
// if /proc does not describe that set.
var machine = sync.OnceValue(func() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	space, spaceErr := os.Readlink("/proc/self/ns/pid")
	self, _ := os.Readlink("/proc/self")
	if bootErr != nil || spaceErr != nil || self != strconv.Itoa(os.Getpid()) {
		return ""
	}
	return strings.TrimSpace(string(boot)) + " " + space
})

// birthOf returns when a process started, or "" if that is hidden from us.
func birthOf(pid int) (birth string, running bool) {
	// An emulator such as qemu makes up a process's own /proc/PID/stat, but not its main thread's.
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/stat", pid))
	// The fields follow the command, which may hold anything: see proc_pid_stat(5).
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const state, startTime = 0, 19
	if err != nil || len(fields) <= startTime {
		return "", !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
	}
	return fields[startTime], fields[state] != "Z"
}

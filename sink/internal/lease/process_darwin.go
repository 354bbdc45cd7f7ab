package lease

import (
	"errors"
	"fmt"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// machine names this boot, or is empty.
var machine = sync.OnceValue(func() string {
	boot, _ := unix.Sysctl("kern.bootsessionuuid")
	return boot
})

// birthOf returns when a process started, or "" if that is hidden from us.
func birthOf(pid int) (birth string, running bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
	}
	const zombie = 5 // SZOMB
	return fmt.Sprint(info.Proc.P_starttime.Nano()), info.Proc.P_stat != zombie
}

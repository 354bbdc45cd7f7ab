package meter

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// PeakMemory returns the most bytes that this process has had resident.
func PeakMemory() int64 {
	// On Linux getrusage would include the peak of the process that started this one.
	if status, err := os.ReadFile("/proc/self/status"); err == nil {
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		number, _, _ := strings.Cut(rest, "kB")
		if kilobytes, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64); err == nil {
			return kilobytes << 10
		}
	}
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}

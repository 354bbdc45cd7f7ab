package memory

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// DefaultLimit returns half of what the cgroup or the host has.
func DefaultLimit() (int64, error) {
	total, err := memlimit.FromSystem()
	if err != nil {
		return 0, fmt.Errorf("cannot tell how much memory this machine has: %w", err)
	}
	// An error means that no cgroup sets a limit.
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return max(int64(total/2), MinimumShare), nil
}

// PostponeCollection spares a short process the garbage collector, whose first
// cycle would take a tenth of its time. Like [GovernHeap], it is not for libraries.
func PostponeCollection() {
	percent := debug.SetGCPercent(-1)
	time.AfterFunc(25*time.Millisecond, func() { debug.SetGCPercent(percent) })
}

// GovernHeap keeps the Go runtime's memory limit at what the buffers leave of a
// budget, plus an allowance, until ctx ends. It is for our own commands: a library
// must leave that setting alone.
func GovernHeap(ctx context.Context, budget int64) {
	const allowance = 32 << 20
	var current int64
	for tick := time.Tick(50 * time.Millisecond); ; {
		limit := budget/8 + allowance + max(budget-mapped.Load(), 0)
		// Setting it stops the world, so small changes are not worth it.
		if limit < current-current/16 || limit > current+current/16 {
			debug.SetMemoryLimit(limit)
			current = limit
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

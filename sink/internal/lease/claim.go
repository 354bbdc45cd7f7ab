package lease

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

var (
	// ErrHeld reports that another run stands in the way.
	ErrHeld = errors.New("another run holds the output")

	// ErrLost reports that another run took this one for dead.
	ErrLost = fmt.Errorf("this run stalled for longer than its lease, and %w", ErrHeld)
)

// A Claim says who a run is, and how to tell that it has died.
type Claim struct {
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	Millis  int64     `json:"lease_ms"`

	// Shared runs admit each other, and take turns only to publish.
	Shared bool `json:"shared,omitempty"`

	// Machine names the space in which PID has its meaning, and Birth tells
	// the process from a later one with that number.
	Machine string `json:"machine,omitempty"`
	Birth   string `json:"birth,omitempty"`
}

// NewRun returns the name for a run. Names sort by the second they were made in.
func NewRun() string {
	return time.Now().UTC().Format("20060102T150405Z-") + strings.ToLower(rand.Text()[:10])
}

// Hostname returns the name of this host, or "" if it has none.
func Hostname() string {
	host, _ := os.Hostname()
	return host
}

func newClaim(duration time.Duration, shared bool) Claim {
	birth, _ := birthOf(os.Getpid())
	return Claim{
		Host: Hostname(), PID: os.Getpid(), Started: time.Now().UTC().Truncate(time.Second),
		Millis: duration.Milliseconds(), Shared: shared, Machine: machine(), Birth: birth,
	}
}

func (c *Claim) duration() time.Duration { return time.Duration(c.Millis) * time.Millisecond }

// active counts this process's leases by run, since a program may outlive a run
// that could not clean up.
var active = struct {
	sync.Mutex
	leases map[string]int
}{leases: map[string]int{}}

func countActive(run string, change int) int {
	active.Lock()
	defer active.Unlock()
	count := active.leases[run] + change
	if active.leases[run] = count; count == 0 {
		delete(active.leases, run)
	}
	return count
}

// isGone reports whether the run was on this machine and is known to have ended.
func (c *Claim) isGone(run string) bool {
	if c.Machine == "" || c.Machine != machine() {
		return false
	}
	birth, running := birthOf(c.PID)
	if !running || birth != "" && birth != c.Birth {
		return true
	}
	return c.PID == os.Getpid() && countActive(run, 0) == 0
}

// Refusal returns the error for a run that r keeps from the output at url.
func (r *Run) Refusal(url string) error {
	return fmt.Errorf("%s: %w: run %s, process %d on %s, started %s; wait for it to end (if it was killed, its lease lapses within %s)",
		url, ErrHeld, r.ID, r.Claim.PID, r.Claim.Host, r.Claim.Started.Format(time.RFC3339), r.Claim.duration())
}

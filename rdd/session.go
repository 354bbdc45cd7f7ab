package rdd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"sync"

	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/source"
)

// Config sets up a [Session]. The zero value suits most programs.
type Config struct {
	// Cores is the most tasks that run at once. The default is all cores.
	Cores int

	// Memory is the budget in bytes for buffers, shuffles and caches, of which
	// a task needs 16 MB. The default is half of what the cgroup or host has.
	Memory int64

	// TempDir takes what does not fit in memory. The default is [os.TempDir].
	TempDir string

	// SplitSize is the most bytes of input files in one partition. By default
	// it follows from the size of the input and the number of cores.
	SplitSize int64

	// Hadoop holds properties that override those of Hadoop's site files.
	Hadoop map[string]string
}

// A Session owns the cores, the memory and the connections that its datasets
// use. It is safe for concurrent use, and actions may run side by side.
type Session struct {
	config    Config
	stores    *stores.Resolver
	executor  *exec.Executor
	scheduler *scheduler.Scheduler

	lifetime context.Context
	end      context.CancelCauseFunc
	actions  sync.WaitGroup

	// Our buffers are off the Go heap, which leaves it so small that the collector
	// would run all the time. This is never touched, and only slows its pace.
	ballast []byte

	mu       sync.Mutex
	counters map[string]int64
}

var errClosed = errors.New("the session is closed")

// NewSession returns a session, which must be closed.
func NewSession(config Config) (*Session, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Session{
		config:    config,
		stores:    stores.New(config.Hadoop),
		executor:  exec.New(config.Cores, config.Memory, config.TempDir),
		scheduler: scheduler.New(scheduler.Config{}),
		ballast:   make([]byte, min(config.Memory/64, int64(config.Cores)*8<<20)),
		counters:  map[string]int64{},
	}
	s.lifetime, s.end = context.WithCancelCause(context.Background())
	s.scheduler.AddWorker(scheduler.Worker{ID: "local", Slots: s.parallelism(), Executor: s.executor})
	return s, nil
}

func (c Config) withDefaults() (_ Config, err error) {
	switch {
	case c.Cores < 0 || c.SplitSize < 0:
		return c, errors.New("the number of cores and the split size cannot be negative")
	case c.Memory == 0:
		c.Memory, err = memory.DefaultLimit()
	case c.Memory < memory.MinimumShare:
		return c, fmt.Errorf("a budget of %d bytes is too small: a task needs 16 MB", c.Memory)
	}
	c.Cores = cmp.Or(c.Cores, runtime.GOMAXPROCS(0))
	c.TempDir = cmp.Or(c.TempDir, os.TempDir())
	return c, err
}

// Close stops the actions that are running, and frees all memory, temporary
// files and connections.
func (s *Session) Close() error {
	s.mu.Lock()
	s.end(errClosed)
	s.mu.Unlock()
	s.actions.Wait()
	s.executor.Close()
	return s.stores.Close()
}

// Counters returns the sums that tasks have made with [Task.Count]. A partition
// counts once in an action, however many attempts it took.
func (s *Session) Counters() map[string]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.counters)
}

// Config returns the session's settings, with the defaults filled in.
func (s *Session) Config() Config { return s.config }

// Stores returns the session's way from a URL to the store that holds it.
func (s *Session) Stores() source.Resolver { return s.stores }

// parallelism returns how many tasks run at once.
func (s *Session) parallelism() int { return exec.Slots(s.config.Cores, s.config.Memory) }

// begin starts an action. Its context also ends when the session is closed.
func (s *Session) begin(ctx context.Context) (_ context.Context, end func(), _ error) {
	if ctx.Value(taskKey{}) != nil {
		return nil, nil, errors.New("an action cannot run inside a task: run it first, and broadcast its result")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lifetime.Err() != nil {
		return nil, nil, errClosed
	}
	s.actions.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.lifetime, func() { cancel(errClosed) })
	return ctx, func() { stop(); cancel(nil); s.actions.Done() }, nil
}

func (s *Session) addCounters(counters scheduler.Counters) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, n := range counters {
		s.counters[name] += n
	}
}

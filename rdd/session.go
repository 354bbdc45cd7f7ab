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
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/internal/yarn"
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

	// Workers is how many child processes run the tasks, each with the Cores and
	// Memory given here. By default they share the host's evenly. They need [Init]
	// and [Define]. With none, tasks run in this process.
	Workers int

	// Runner says where tasks run. On [YARN], Workers is the most containers at
	// once, and it, Cores and Memory have defaults that suit the cluster.
	Runner Runner

	// Name and Queue are those of the YARN application. The defaults are the
	// program's name, and mapreduce.job.queuename or "default".
	Name, Queue string

	// ShuffleDir is the URL under which workers on YARN keep map outputs. The
	// default is a private folder on HDFS.
	ShuffleDir string

	// Hadoop holds properties that override those of Hadoop's site files.
	Hadoop map[string]string
}

// A Session owns the cores, the memory and the connections that its datasets
// use. It is safe for concurrent use, and actions may run side by side.
type Session struct {
	config    Config
	stores    *stores.Resolver
	executor  *exec.Executor
	scheduler *scheduler.Scheduler // of the workers, if there are any
	local     *scheduler.Scheduler // of this process

	cluster     *exec.Cluster     // on a driver with workers
	release     func() error      // what the workers have used
	application *yarn.Application // on a driver whose runner is YARN
	isWorker    bool
	jobs        atomic.Int64 // how many have started

	lifetime context.Context
	end      context.CancelCauseFunc
	actions  sync.WaitGroup

	// Our buffers are off the Go heap, which leaves it so small that the collector
	// would run all the time. This is never touched, and only slows its pace.
	ballast []byte

	mu       sync.Mutex
	counters map[string]int64
	failure  error      // of the latest job
	changes  []graph.ID // the shuffles whose lost outputs came out different
}

var errClosed = errors.New("the session is closed")

// NewSession returns a session, which must be closed.
func NewSession(config Config) (*Session, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	if config.Runner == YARN {
		return newYARNSession(config)
	}
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	s := newSession(config)
	if config.Workers > 0 {
		if err := s.startProcesses(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func newSession(config Config) *Session {
	s := &Session{
		config:   config,
		stores:   stores.New(config.Hadoop),
		executor: exec.New(config.Cores, config.Memory, config.TempDir),
		ballast:  make([]byte, min(config.Memory/64, int64(config.Cores)*16<<20)),
		counters: map[string]int64{},
	}
	s.stores.RemoteOnly = config.Runner == YARN
	s.lifetime, s.end = context.WithCancelCause(context.Background())
	s.local = scheduler.New(scheduler.Config{Changed: s.noteChange})
	s.local.AddWorker(scheduler.Worker{ID: "local", Slots: s.slots(), Executor: s.executor})
	s.scheduler = s.local
	return s
}

// mostProcesses keeps a mistyped count from swamping the host.
const mostProcesses = 1024

func (c Config) check() error {
	switch {
	case c.Cores < 0 || c.SplitSize < 0:
		return errors.New("the number of cores and the split size cannot be negative")
	case c.Workers < 0 || c.Workers > mostProcesses:
		return fmt.Errorf("%d workers: there must be between 0 and %d", c.Workers, mostProcesses)
	case c.Memory != 0 && c.Memory < memory.MinimumShare:
		return fmt.Errorf("a budget of %d bytes is too small: a task needs 16 MB", c.Memory)
	case c.Runner != "" && c.Runner != Local && c.Runner != YARN:
		return fmt.Errorf("there is no runner %q; there are %s and %s", c.Runner, Local, YARN)
	}
	return nil
}

func (c Config) withDefaults() (_ Config, err error) {
	if c.Memory == 0 {
		c.Memory, err = memory.DefaultLimit()
		c.Memory = max(c.Memory/int64(max(c.Workers, 1)), memory.MinimumShare)
	}
	c.Cores = cmp.Or(c.Cores, max(runtime.GOMAXPROCS(0)/max(c.Workers, 1), 1))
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
	var err error
	if s.cluster != nil {
		s.cluster.Close()
		err = s.release()
	}
	s.executor.Close()
	return errors.Join(err, s.stores.Close())
}

// CloseWithError is Close, and has YARN show the application as failed unless err
// is nil. With a plain Close, YARN shows how the last tasks went.
func (s *Session) CloseWithError(err error) error {
	s.noteOutcome(err)
	return s.Close()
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

// Stores returns the session's way from a URL to the store that holds it. On
// [YARN] it refuses local paths.
func (s *Session) Stores() source.Resolver { return s.stores }

// parallelism returns how many tasks run at once. It shapes the graph, so it is
// the same on the driver and on every worker.
func (s *Session) parallelism() int { return s.slots() * max(s.config.Workers, 1) }

// slots returns how many tasks run at once in one process.
func (s *Session) slots() int { return exec.Slots(s.config.Cores, s.config.Memory) }

// begin starts an action. Its context also ends when the session is closed.
func (s *Session) begin(ctx context.Context) (_ context.Context, end func(), _ error) {
	if insideTask(ctx) {
		return nil, nil, Permanent(errors.New("an action cannot run inside a task: run it first, and broadcast its result"))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lifetime.Err() != nil {
		return nil, nil, context.Cause(s.lifetime)
	}
	s.actions.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.lifetime, func() { cancel(context.Cause(s.lifetime)) })
	return ctx, func() { stop(); cancel(nil); s.actions.Done() }, nil
}

func (s *Session) addCounters(counters scheduler.Counters) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, n := range counters {
		s.counters[name] += n
	}
}

package rdd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"sync"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/scratch"
	"github.com/rddbatch/rddbatch/internal/yarn"
)

var (
	initialized atomic.Bool
	errNoInit   = errors.New("a program that uses workers must call rdd.Init first in main, or in TestMain")
)

// Init must come first in main, and in TestMain, of a program that uses workers.
// In a worker it runs tasks and then exits. Otherwise it returns at once.
func Init() {
	var err error
	switch stream, isChild := exec.Inherited(); {
	case isChild:
		if err = serve(stream, nil); err != nil {
			err = fmt.Errorf("a worker has lost its driver: %w", err)
		}
	case yarn.InContainer():
		err = yarn.RunContainer(serve)
	default:
		initialized.Store(true)
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "rddbatch:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serve is a worker, whose Hadoop properties are the driver's and some secret ones.
func serve(driver io.ReadWriter, secrets map[string]string) error {
	return exec.Serve(driver, func(setup []byte) (exec.Program, error) {
		config, err := codec.Unmarshal[Config](setup)
		if err != nil {
			return nil, err
		}
		maps.Copy(config.Hadoop, secrets)
		return newReplica(config), nil
	})
}

func newReplica(config Config) *replica {
	s := newSession(config)
	s.isWorker = true
	s.end(errors.New("a builder cannot run an action: run it first, and pass its result in the argument"))
	go memory.GovernHeap(context.Background(), config.Memory)
	return &replica{session: s, calls: map[graph.ID][]nodeRecord{}, twins: map[graph.ID]twin{}, broadcasts: map[graph.ID]any{}}
}

// startProcesses gives the session its workers, as children of this process.
func (s *Session) startProcesses() error {
	if !initialized.Load() {
		return errNoInit
	}
	folder, err := scratch.New(s.config.TempDir, "rddbatch-shuffle-")
	if err != nil {
		return err
	}
	theirs := s.config
	theirs.TempDir = folder.Path // so that nothing is left of one that is killed
	if err := s.expectWorkers(theirs, folder.Path, func(error) error { return folder.Remove() }, nil); err != nil {
		return err
	}
	for range s.config.Workers {
		s.cluster.Keep(exec.StartProcess, func(err error) {
			s.end(fmt.Errorf("%w: check that rdd.Init comes first in main, before flags are read", err))
		})
	}
	return nil
}

// expectWorkers has the session's tasks run on workers, which get their own config
// and share the folder at a URL. release is called once they have ended.
func (s *Session) expectWorkers(theirs Config, folder string, release func(failure error) error, observe func(scheduler.Event)) error {
	program, err := codec.Marshal(theirs)
	if err != nil {
		return errors.Join(err, release(err))
	}
	s.scheduler = scheduler.New(scheduler.Config{Speculate: true, Changed: s.noteChange, Observe: observe})
	s.cluster = exec.NewCluster(s.scheduler, s.stores, exec.Setup{Folder: folder, Program: program}, s.slots())
	s.release = sync.OnceValue(func() error { return release(s.lastFailure()) })
	return nil
}

// noteOutcome keeps how the latest job went, which YARN shows in the end.
func (s *Session) noteOutcome(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
}

func (s *Session) lastFailure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

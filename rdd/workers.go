package rdd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/scheduler"
)

var initialized atomic.Bool

// Init must come first in main, and in TestMain, of a program that uses workers.
// In a worker it runs tasks and then exits. Otherwise it returns at once.
func Init() {
	stream, isWorker := exec.Inherited()
	if !isWorker {
		initialized.Store(true)
		return
	}
	if err := exec.Serve(stream, loadReplica); err != nil {
		fmt.Fprintln(os.Stderr, "rddbatch: a worker has lost its driver:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func loadReplica(setup []byte) (exec.Program, error) {
	config, err := codec.Unmarshal[Config](setup)
	if err != nil {
		return nil, err
	}
	s := newSession(config)
	s.isWorker = true
	s.end(errors.New("a builder cannot run an action: run it first, and pass its result in the argument"))
	go memory.GovernHeap(context.Background(), config.Memory)
	return &replica{session: s, calls: map[graph.ID][]nodeRecord{}, twins: map[graph.ID]twin{}, broadcasts: map[graph.ID]any{}}, nil
}

// startProcesses gives the session its workers, as children of this process.
func (s *Session) startProcesses() error {
	if !initialized.Load() {
		return errors.New("a program that uses workers must call rdd.Init first in main, or in TestMain")
	}
	scratch, err := exec.NewScratch(s.config.TempDir)
	if err != nil {
		return err
	}
	return s.startWorkers(exec.StartProcess, scratch.Path, scratch.Remove)
}

// startWorkers has the session's tasks run on workers, which share the folder at
// a URL. It does not wait for them.
func (s *Session) startWorkers(launcher exec.Launcher, folder string, removeFolder func() error) error {
	program, err := codec.Marshal(s.config)
	if err != nil {
		return errors.Join(err, removeFolder())
	}
	s.scheduler = scheduler.New(scheduler.Config{Speculate: true, Changed: s.noteChange})
	s.cluster = exec.NewCluster(s.scheduler, s.stores, exec.Setup{Folder: folder, Program: program}, s.slots())
	s.removeFolder = sync.OnceValue(removeFolder)
	for range s.config.Workers {
		s.cluster.Keep(launcher, s.end)
	}
	return nil
}

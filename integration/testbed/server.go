package testbed

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const (
	startTimeout = 4 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// A Server is one daemon. A test that kills or freezes one must not be parallel.
type Server struct {
	// Host is the name by which its cluster knows a DataNode or a NodeManager.
	Host string

	name, dir string
	image     string // of its container, or "" for a plain process
	command   []string
	env       []string
	user      *syscall.Credential // of a plain process, unless it is ours
	ready     string              // what its log says once it serves

	running *instance
	exited  chan struct{}
}

// An instance is a process or a container.
type instance struct {
	signal func(syscall.Signal) error
	wait   func()
}

// start returns once the log says that the server is ready.
func (s *Server) start() error {
	log, err := os.Create(filepath.Join(s.dir, s.name+".log"))
	if err != nil {
		return err
	}
	launch := s.startProcess
	if s.image != "" {
		launch = s.startContainer
	}
	running, err := launch(log)
	if err != nil {
		log.Close()
		return err
	}
	exited := make(chan struct{})
	s.running, s.exited = running, exited
	go func() {
		running.wait()
		log.Close()
		close(exited)
	}()
	return s.awaitReady(log.Name())
}

func (s *Server) awaitReady(logFile string) error {
	timeout := time.After(startTimeout)
	for {
		gaveUp := true
		select {
		case <-s.exited:
		case <-timeout:
		case <-time.After(pollInterval):
			gaveUp = false
		}
		log, err := os.ReadFile(logFile)
		if err != nil || bytes.Contains(log, []byte(s.ready)) {
			return err
		}
		if gaveUp {
			return fmt.Errorf("%s did not start; its log ends:\n%s", s.name, tail(log))
		}
	}
}

// runOnce runs a command that ends by itself.
func (s *Server) runOnce() error {
	err := s.start()
	if err == nil {
		<-s.exited
	}
	return err
}

// Kill ends the server with no warning. It starts again when the test ends.
func (s *Server) Kill(t testing.TB) {
	t.Helper()
	must(t, s.running.signal(syscall.SIGKILL))
	<-s.exited
	t.Cleanup(func() { s.Restart(t) })
}

// Restart starts a killed server again, with its data and its port.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	select {
	case <-s.exited:
		must(t, s.start())
	default:
	}
}

// Freeze stops the server from answering, with its connections left open, until
// the test ends.
func (s *Server) Freeze(t testing.TB) {
	t.Helper()
	must(t, s.running.signal(syscall.SIGSTOP))
	t.Cleanup(func() { must(t, s.running.signal(syscall.SIGCONT)) })
}

package process

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rddbatch/rddbatch/internal/process/supervisor"
	"github.com/rddbatch/rddbatch/internal/secret"
)

// A Pool keeps supervisors from one command to the next, since starting one takes
// longer than many a command does. Its zero value is ready, and safe for concurrent use.
type Pool struct {
	mu   sync.Mutex
	idle []*handle
}

// Close ends the supervisors that have no command.
func (p *Pool) Close() {
	var ending sync.WaitGroup
	for s := p.take(); s != nil; s = p.take() {
		ending.Go(s.dismiss)
	}
	ending.Wait()
}

// take returns an idle supervisor, or nil.
func (p *Pool) take() (s *handle) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		s, p.idle = p.idle[last], p.idle[:last]
	}
	return s
}

// assign hands a command's pipes to a supervisor, which is the caller's until release.
func (p *Pool) assign(pipes []int) (*handle, error) {
	for s := p.take(); s != nil; s = p.take() {
		if s.hand(pipes) == nil {
			return s, nil
		}
		s.dismiss() // something has killed it meanwhile
	}
	s, err := startSupervisor()
	if err != nil {
		return nil, err
	}
	if err := s.hand(pipes); err != nil {
		s.dismiss()
		return nil, err
	}
	return s, nil
}

// release waits until nothing of a supervisor's command is left, and reports whether that
// was in time. If not, the supervisor has stalled or something cannot be killed. It is then
// left to finish and end by itself, since killing it would set the command's children free.
func (p *Pool) release(s *handle) bool {
	_ = s.socket.SetReadDeadline(time.Now().Add(killTime)) // fails only if Read will
	switch _, err := s.socket.Read(make([]byte, 1)); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		s.socket.Close()
		go func() { _ = s.Wait() }()
		return false
	case err != nil:
		s.dismiss()
	default:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, s)
	}
	return true
}

// A handle is our side of a supervisor.
type handle struct {
	*exec.Cmd
	socket *net.UnixConn
}

func startSupervisor() (*handle, error) {
	self, err := ownProgram()
	if err != nil {
		return nil, err
	}
	ends, err := openPair(func() ([2]int, error) { return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0) })
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(ends[1]), "socket")
	defer theirs.Close()
	s := &handle{Cmd: &exec.Cmd{
		Path: self, Args: []string{supervisor.Name, supervisor.Name}, Env: secret.Environ(), ExtraFiles: []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, // so that what kills our group spares it
	}}
	if s.socket, err = asSocket(ends[0]); err != nil {
		return nil, err
	}
	if err := s.Start(); err != nil {
		s.socket.Close()
		return nil, err
	}
	return s, nil
}

// asSocket takes over a descriptor. What it returns is closed on exec.
func asSocket(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	socket, _ := conn.(*net.UnixConn)
	return socket, err
}

func (s *handle) hand(pipes []int) error {
	_, _, err := s.socket.WriteMsgUnix([]byte{0}, unix.UnixRights(pipes...), nil)
	return err
}

// dismiss ends a supervisor that has no command.
func (s *handle) dismiss() {
	s.socket.Close()
	_ = s.Process.Kill()
	_ = s.Wait() // its reports say more than its status
}

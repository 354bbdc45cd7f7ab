package testbed

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// A janitor owns the folder and the process group of all servers. It is a shell
// that waits for this process to close a pipe, as it does however it ends.
type janitor struct {
	dir   string
	group int
	pipe  io.Closer // held so that it is not collected, and so closed
}

const janitorScript = `trap '' TERM; read _; kill -TERM 0; sleep 1; rm -rf "$0"; kill -KILL 0`

var theJanitor = sync.OnceValues(func() (*janitor, error) {
	dir, err := os.MkdirTemp("", "rddbatch-testbed-")
	if err != nil {
		return nil, err
	}
	shell := exec.Command("sh", "-c", janitorScript, dir)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return &janitor{dir, shell.Process.Pid, pipe}, nil
})

// TempDir returns a new folder that lasts until the test binary ends.
func TempDir() (string, error) {
	j, err := theJanitor()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(j.dir, "")
}

// startProcess runs the server's command as a plain process.
func (s *Server) startProcess(log *os.File) (*instance, error) {
	j, err := theJanitor()
	if err != nil {
		return nil, err
	}
	command := exec.Command(s.command[0], s.command[1:]...)
	command.Env = append(os.Environ(), s.env...)
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: j.group, Credential: s.user}
	if err := command.Start(); err != nil {
		return nil, err
	}
	return &instance{
		signal: func(signal syscall.Signal) error { return Signal(command.Process, signal) },
		wait:   func() { _ = command.Wait() }, // the log tells how it went
	}, nil
}

// Signal signals a child of this process. After SIGSTOP it waits until the child has
// stopped, since its other threads work on until one of them has taken the signal.
func Signal(child *os.Process, signal syscall.Signal) error {
	if err := child.Signal(signal); err != nil || signal != syscall.SIGSTOP {
		return err
	}
	_, err := syscall.Wait4(child.Pid, nil, syscall.WUNTRACED, nil)
	return err
}

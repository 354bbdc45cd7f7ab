package exec

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// workerVariable tells a child that it is a worker. All else reaches it through
// two pipes, which no other process has.
const workerVariable = "RDDBATCH_IS_WORKER"

// StartProcess is the [Launcher] of workers that are children of this process.
func StartProcess(context.Context) (Connection, error) {
	binary, err := os.Executable()
	if err != nil {
		return Connection{}, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return Connection{}, err
	}
	defer theirOrders.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return Connection{}, errors.Join(err, orders.Close())
	}
	defer theirReports.Close()

	command := exec.Command(binary) //nolint:noctx // closing the connection ends it
	command.Env = append(os.Environ(), workerVariable+"=1")
	command.Stdout, command.Stderr, command.ExtraFiles = os.Stdout, os.Stderr, []*os.File{theirOrders, theirReports}
	// In a group of its own it misses the terminal's Ctrl-C, which is the driver's to handle.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return Connection{}, errors.Join(err, orders.Close(), reports.Close())
	}
	return Connection{Stream: pipes{reports, orders, sync.OnceValue(func() error {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // it may be dead already
		return errors.Join(command.Wait(), orders.Close(), reports.Close())
	})}}, nil
}

// Inherited returns the stream to the driver, if [StartProcess] started this process.
func Inherited() (_ io.ReadWriter, ok bool) {
	if os.Getenv(workerVariable) == "" {
		return nil, false
	}
	// The children of tasks are no workers.
	const orders, reports = 3, 4
	_ = os.Unsetenv(workerVariable)
	syscall.CloseOnExec(orders)
	syscall.CloseOnExec(reports)
	return pipes{Reader: os.NewFile(orders, "orders"), Writer: os.NewFile(reports, "reports")}, true
}

type pipes struct {
	io.Reader
	io.Writer
	close func() error
}

func (p pipes) Close() error { return p.close() }

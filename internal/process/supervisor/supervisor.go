// Package supervisor is the process that stands between this program and a user's
// commands. It is this same program started again, with the argument [Name].
//
// It takes over while packages are being initialised, and Go gets to a package once its
// imports are done. So this one has only a few plain ones: with net, or even strings, a
// supervisor would wait for much of the program, and take up to twice as long to start.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Name is the argument with which this program is a supervisor. It is argv[0] too, but
// only for ps: an emulator may replace that, and the program would then start over, and over.
const Name = "(supervisor)"

// socketFD is where a supervisor receives the pipes of each command. It answers with a
// byte once nothing of that command is left.
const socketFD = 3

// A command's pipes, after the standard three.
const (
	LifelinePipe = 3 + iota // brings an [Order], and closes when the command must end
	ReportPipe              // takes its wait status, or why there is none
	PipeCount
)

func init() {
	if len(os.Args) == 2 && os.Args[1] == Name {
		serve()
		syscall.Exit(0)
	}
}

// Pollable returns a file that waits in Go's poller. A goroutine that waits in a
// system call instead keeps its processor from the others, for up to 20 ms.
func Pollable(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true) // fails only for a bad descriptor
	return os.NewFile(uintptr(fd), "pipe")
}

// CloseAll closes descriptors.
func CloseAll(fds []int) {
	for _, fd := range fds {
		syscall.Close(fd)
	}
}

// serve supervises one command after another, until the socket closes or a signal says to end.
func serve() {
	syscall.CloseOnExec(socketFD)
	socket, exits := Pollable(socketFD), make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, func() { _ = socket.SetReadDeadline(time.Now()) }) // ends a wait for pipes
	for pipes := receivePipes(socket); len(pipes) == PipeCount; pipes = receivePipes(socket) {
		if supervise(ctx, pipes, exits); ctx.Err() != nil {
			return
		}
		_, _ = socket.Write([]byte{0}) // if that fails, so does the next read
	}
}

// receivePipes returns descriptors that are closed on exec, or none after a failure.
func receivePipes(socket *os.File) []int {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil
	}
	control, n := make([]byte, syscall.CmsgSpace(4*PipeCount)), 0
	_ = raw.Read(func(fd uintptr) bool { // a failure leaves no message
		_, n, _, _, err = syscall.Recvmsg(int(fd), make([]byte, 1), control, 0)
		return !errors.Is(err, syscall.EAGAIN)
	})
	messages, _ := syscall.ParseSocketControlMessage(control[:n])
	if len(messages) == 0 {
		return nil
	}
	pipes, _ := syscall.ParseUnixRights(&messages[0])
	for _, fd := range pipes {
		syscall.CloseOnExec(fd)
	}
	return pipes
}

// supervise runs a command and reports its status. It returns once no descendant
// is left, and sees to that when the lifeline closes.
func supervise(ctx context.Context, pipes []int, exits <-chan os.Signal) {
	lifeline, report := Pollable(pipes[LifelinePipe]), Pollable(pipes[ReportPipe])
	defer lifeline.Close()
	defer report.Close()
	command, err := spawn(lifeline, pipes[:LifelinePipe])
	if err != nil {
		fmt.Fprint(report, "could not start: ", err)
		return
	}
	ctx, release := context.WithCancel(ctx)
	go func() {
		defer release()
		_, _ = io.Copy(io.Discard, lifeline)
	}()

	for pause := time.Millisecond; reap(command, report); {
		if ctx.Err() == nil {
			select {
			case <-exits:
			case <-ctx.Done():
			}
			continue
		}
		killChildren(command)
		time.Sleep(pause)
		pause = min(pause+pause/8, time.Second) // some cannot be killed, or not soon
	}
	killStrays(command)
}

// spawn carries out an order, and leaves the standard streams to the command alone.
func spawn(lifeline io.Reader, streams []int) (pid int, err error) {
	defer CloseAll(streams)
	o, err := readOrder(lifeline)
	if err != nil {
		return 0, err
	}
	files := []uintptr{uintptr(streams[0]), uintptr(streams[1]), uintptr(streams[2])}
	attributes := &syscall.ProcAttr{Dir: o.Dir, Env: o.Env, Files: files, Sys: prepareToAdopt()}
	pid, err = syscall.ForkExec(o.Path, o.Args, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script without #!, which execvp also gives to sh
		return syscall.ForkExec("/bin/sh", append([]string{"sh", o.Path}, o.Args[1:]...), attributes)
	}
	if _, missing := os.Stat(o.Path); errors.Is(err, syscall.ENOENT) && missing == nil {
		err = errors.New("the interpreter on its #! line is missing")
	}
	return pid, err
}

// reap collects the children that have ended, and reports whether any are left.
func reap(command int, report *os.File) bool {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil); {
		case err == syscall.ECHILD:
			return false
		case pid == command:
			fmt.Fprint(report, uint32(status))
			report.Close()
		case pid <= 0:
			return true
		}
	}
}

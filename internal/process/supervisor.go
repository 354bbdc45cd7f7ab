package process

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// supervisorName is the argument with which this program is a supervisor. It is argv[0]
// too, but only for ps: an emulator may replace that, and the program would then start
// over, and over.
const supervisorName = "(supervisor)"

// socketFD is where a supervisor receives the pipes of each command. It answers with a
// byte once nothing of that command is left.
const socketFD = 3

// Taking over here works in any program that imports the package, and before
// most of it has been initialised.
func init() {
	if len(os.Args) == 2 && os.Args[1] == supervisorName {
		serve()
		syscall.Exit(0)
	}
}

// An order says what to run. It comes down the lifeline.
type order struct {
	Path, Dir string
	Args, Env []string
}

// serve supervises one command after another, until the socket closes or a signal says to end.
func serve() {
	socket, err := asSocket(socketFD)
	if err != nil {
		return
	}
	exits, stops := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	signal.Notify(stops, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	stopped := whenDone(func() {
		<-stops
		_ = socket.SetReadDeadline(time.Now()) // ends a wait for pipes
	})
	for pipes := receivePipes(socket); len(pipes) == pipeCount; pipes = receivePipes(socket) {
		supervise(pipes, exits, stopped)
		select {
		case <-stopped:
			return
		default:
			_, _ = socket.Write([]byte{0}) // if that fails, so does the next read
		}
	}
}

// receivePipes returns descriptors that are closed on exec, or none after a failure.
func receivePipes(socket *net.UnixConn) []int {
	control := make([]byte, syscall.CmsgSpace(4*pipeCount))
	_, n, _, _, err := socket.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil
	}
	messages, _ := syscall.ParseSocketControlMessage(control[:n])
	if len(messages) == 0 {
		return nil
	}
	pipes, _ := syscall.ParseUnixRights(&messages[0])
	return pipes
}

// supervise runs a command and reports its status. It returns once no descendant
// is left, and sees to that when the lifeline closes.
func supervise(pipes []int, exits <-chan os.Signal, stopped <-chan struct{}) {
	lifeline, report := pollable(pipes[lifelinePipe]), pollable(pipes[reportPipe])
	defer lifeline.Close()
	defer report.Close()
	command, err := spawn(lifeline, pipes[:lifelinePipe])
	if err != nil {
		fmt.Fprint(report, "could not start: ", err)
		return
	}
	released := whenDone(func() { _, _ = io.Copy(io.Discard, lifeline) })

	for ending := false; reap(command, report); {
		if ending {
			killChildren(command)
			time.Sleep(time.Millisecond)
			continue
		}
		select {
		case <-exits:
		case <-stopped:
			ending = true
		case <-released:
			ending = true
		}
	}
	killStrays(command)
}

// spawn carries out an order, and leaves the standard streams to the command alone.
func spawn(lifeline io.Reader, streams []int) (pid int, err error) {
	defer closeAll(streams)
	var o order
	if err := gob.NewDecoder(lifeline).Decode(&o); err != nil {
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

package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// supervisorName is the first argument with which this program is a supervisor. The
// command's path and its argv follow. It is argv[0] too, but only for ps: an emulator
// may replace that, and the program would then start over, and over.
const supervisorName = "(supervisor)"

// Taking over here works in any program that imports the package, and before
// most of it has been initialised.
func init() {
	if len(os.Args) > 3 && os.Args[1] == supervisorName {
		supervise(os.Args[2], os.Args[3:])
		syscall.Exit(0)
	}
}

// supervise runs a command and reports its status. It returns once no descendant
// is left, and sees to that when the lifeline closes.
func supervise(path string, args []string) {
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportFD)
	report := os.NewFile(reportFD, "report")
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGCHLD, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	command, err := spawn(path, args)
	if err != nil {
		fmt.Fprint(report, "could not start: ", err)
		return
	}
	closeAll([]*os.File{os.Stdin, os.Stdout, os.Stderr})
	released := whenDone(func() { _, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline")) })

	for ending := false; reap(command, report); {
		if ending {
			killChildren(command)
			time.Sleep(time.Millisecond)
			continue
		}
		select {
		case received := <-signals:
			ending = received != syscall.SIGCHLD
		case <-released:
			ending = true
		}
	}
	killStrays(command)
}

func spawn(path string, args []string) (pid int, err error) {
	attributes := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: prepareToAdopt()}
	pid, err = syscall.ForkExec(path, args, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script without #!, which execvp also gives to sh
		return syscall.ForkExec("/bin/sh", append([]string{"sh", path}, args[1:]...), attributes)
	}
	if _, missing := os.Stat(path); errors.Is(err, syscall.ENOENT) && missing == nil {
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

// Package process runs a user's command as a filter, so that it can neither hang
// this program nor outlive it.
//
// A command never passes through a shell. It runs in a process group of its own
// under a supervisor, which is this same program started again. The supervisor
// holds one end of a pipe, the lifeline, and when that closes, as it does however
// we end, it kills all that the command has started. It can then take another.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rddbatch/rddbatch/internal/process/supervisor"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/secret"
)

// lingerTime is how long a command's leftover children may hold its output
// open after it has exited.
const lingerTime = 2 * time.Second

// killTime is how long we wait for killed processes to be gone.
var killTime = 2 * time.Second

// A Command is a program and its surroundings.
type Command struct {
	// Args starts with the program's path, or with a name to look up in PATH.
	Args []string

	// Dir and Env are ours if they are empty, less the job's passwords.
	Dir string
	Env []string

	// Timeout, if positive, ends a command that for so long takes no input and
	// writes nothing.
	Timeout time.Duration

	// Stderr, if set, sees each line of standard error, on a goroutine of its
	// own. The lines that it claims are left out of an [Error].
	Stderr func(line []byte) (claimed bool)

	// Warn, if set, is told of what is suspect but no failure.
	Warn func(message string)

	// Pool, if set, lends the supervisor. Otherwise one is started for this command.
	Pool *Pool
}

// Run runs the command to its end. feed writes its input, on this goroutine,
// while drain reads its output to the end, on another. If the command stops
// reading, feed gets an error, which is no failure. The command's own failure is
// an [*Error], and drain has had all of its output by then.
func (c Command) Run(ctx context.Context, feed func(io.Writer) error, drain func(io.Reader) error) (err error) {
	if c.Pool == nil {
		c.Pool = new(Pool)
		defer c.Pool.Close()
	}
	r, err := c.start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = r.finish() }()
	var output sync.WaitGroup
	output.Go(func() { r.stop(drain(r.stdout)) })
	output.Go(func() { r.tail.collect(r.stderr, c.Stderr) })
	go r.watch(&output)

	cause := errors.New("its input was abandoned") // if feed panics
	defer func() { r.stop(cause) }()
	if cause = feed(r.stdin); errors.Is(cause, errUnread) {
		cause, r.unread = nil, true
	}
	return nil
}

// A run is a command that has started.
type run struct {
	Command
	path   string
	ctx    context.Context
	cancel context.CancelCauseFunc

	supervisor            *handle
	stdin, stdout, stderr *pipe
	lifeline, report      *os.File

	active atomic.Bool // since the last look
	tail   tail
	unread bool

	ended    chan struct{} // closed once nothing of the command is left
	outcome  outcome
	lingered bool // whether its children held its output open
	cutShort bool // and were at work
}

func (c Command) start(ctx context.Context) (_ *run, err error) {
	path, err := Find(c.Args[0])
	if err != nil {
		return nil, retry.Permanent(&Error{Status: -1, How: "could not start: " + err.Error()})
	}
	ours, theirs, err := openPipes()
	if err != nil {
		return nil, err
	}
	defer supervisor.CloseAll(theirs)
	r := &run{Command: c, path: path, ended: make(chan struct{})}
	if r.supervisor, err = c.Pool.assign(theirs); err != nil {
		supervisor.CloseAll(ours)
		return nil, &Error{Status: -1, How: "could not start: " + cmp.Or(errors.Unwrap(err), err).Error()}
	}
	r.stdin, r.stdout, r.stderr = newPipe(r, ours[0], true), newPipe(r, ours[1], true), newPipe(r, ours[2], false)
	r.lifeline, r.report = supervisor.Pollable(ours[supervisor.LifelinePipe]), supervisor.Pollable(ours[supervisor.ReportPipe])
	o := supervisor.Order{Path: path, Dir: c.Dir, Args: c.Args, Env: c.environment()}
	go func() { _ = o.Send(r.lifeline) }() // the report tells of a failure
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	return r, nil
}

// environment gives each name once, with its last value.
func (c Command) environment() []string {
	if c.Env == nil {
		return secret.Environ()
	}
	return (&exec.Cmd{Env: c.Env}).Environ()
}

// stop ends the run early if there is a cause.
func (r *run) stop(cause error) {
	if cause != nil {
		r.cancel(cause)
	}
}

// watch waits for the command and for the readers of its output, and then has
// whatever is left killed.
func (r *run) watch(output *sync.WaitGroup) {
	defer close(r.ended)
	exited := whenDone(func() { r.outcome = readOutcome(r.report) })
	drained := whenDone(output.Wait)
	r.awaitExit(exited)
	r.awaitLeftovers(drained)
	r.lifeline.Close()
	if !r.Pool.release(r.supervisor) {
		r.report.Close() // none may ever come
	}
	for _, p := range []*pipe{r.stdin, r.stdout, r.stderr} {
		p.orphaned.Store(true)
	}
	<-exited
	<-drained
}

func (r *run) awaitExit(exited <-chan struct{}) {
	const looks = 8 // in each span of the timeout
	var ticks <-chan time.Time
	if r.Timeout > 0 {
		ticks = time.Tick(max(r.Timeout/looks, time.Millisecond))
	}
	for idle := 0; idle < looks; {
		select {
		case <-exited:
			return
		case <-r.ctx.Done():
			return
		case <-ticks:
			if idle++; r.active.Swap(false) {
				idle = 0
			}
		}
	}
	r.stop(&Error{Status: -1, How: fmt.Sprintf("timed out: it neither read nor wrote for %v", r.Timeout)})
}

// awaitLeftovers gives the command's children a while to close its output. One that
// sleeps was merely forgotten. One that works, as a sort would, may owe us records.
func (r *run) awaitLeftovers(drained <-chan struct{}) {
	var working [2][]int
	for look := range working {
		select {
		case <-drained:
			return
		case <-r.ctx.Done():
			return
		case <-time.After(lingerTime / time.Duration(len(working))):
			working[look] = supervisor.AtWork(r.supervisor.Process.Pid)
		}
	}
	r.lingered = !r.stdout.hungUp()
	r.cutShort = r.lingered && slices.ContainsFunc(working[0], func(pid int) bool { return slices.Contains(working[1], pid) })
}

func whenDone(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

// finish ends the input, waits for the rest and says how it went.
func (r *run) finish() error {
	if r.ctx.Err() == nil { // or else the command would take a part of its input for all
		r.stdin.file.Close()
	}
	<-r.ended
	for _, file := range []*os.File{r.stdin.file, r.stdout.file, r.stderr.file, r.report} {
		file.Close()
	}
	cause := context.Cause(r.ctx)
	r.cancel(nil)

	failure, timedOut := cause.(*Error) //nolint:errorlint // only awaitExit gives a bare one
	switch {
	case timedOut:
	case cause != nil && r.outcome.succeededOrWasStopped():
		return cause
	default:
		failure = r.outcome.failure(cause)
	}
	if r.cutShort && (failure == nil || failure.Status > 0) {
		failure = &Error{Status: -1, How: "exited while its children were still at work on its output; have it wait for them"}
	}
	if failure != nil {
		failure.How += r.advice(failure.Status)
		failure.Stderr = r.tail.lines
		return failure
	}
	r.warnIf(r.unread, "exited before it had read all of its input")
	r.warnIf(r.lingered, "left processes that held its output open; they were killed after "+lingerTime.String())
	return nil
}

func (r *run) warnIf(condition bool, message string) {
	if condition && r.Warn != nil {
		r.Warn(message)
	}
}

// An outcome is the supervisor's report: a wait status, or why there is none.
type outcome struct {
	status  syscall.WaitStatus
	trouble string
}

func readOutcome(report io.Reader) outcome {
	text, _ := io.ReadAll(report) // what is missing fails below
	status, err := strconv.ParseUint(string(text), 10, 32)
	if err != nil {
		return outcome{trouble: cmp.Or(string(text), "lost its supervisor")}
	}
	return outcome{status: syscall.WaitStatus(status)}
}

func (o outcome) succeededOrWasStopped() bool {
	return o.trouble != "" || o.status.ExitStatus() == 0 || o.status.Signal() == syscall.SIGKILL
}

// failure returns nil for success. A command that fails often leaves half a
// record behind, so its status explains more than the reader's complaint does.
func (o outcome) failure(complaint error) (e *Error) {
	switch status := o.status.ExitStatus(); {
	case o.trouble != "":
		return &Error{Status: -1, How: o.trouble}
	case o.status.Signaled():
		e = &Error{Status: 128 + int(o.status.Signal()), How: fmt.Sprintf("was killed by signal %d (%v)", o.status.Signal(), o.status.Signal())}
	case status != 0:
		e = &Error{Status: status, How: fmt.Sprintf("exited with status %d", status)}
	}
	if e != nil && complaint != nil {
		e.Status, e.How = -1, fmt.Sprintf("%s (%v)", e.How, complaint)
	}
	return e
}

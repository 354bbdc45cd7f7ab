package process

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Most programs read and write 4 KB at a time. Waking for each would cost more
	// than the copying, so we let a large pipe fill, or empty, for a moment first.
	// Only one that has then not moved is polled, since a goroutine in poll keeps
	// its processor from the others until the runtime notices.
	smallRead  = 64 << 10
	gatherTime = 500 * time.Microsecond

	// pollMilliseconds bounds how long a wait goes without a look at the context.
	pollMilliseconds = 50
)

// The supervisor's descriptors after the standard three.
const (
	lifelineFD = 3
	reportFD   = 4
)

var errUnread = errors.New("the command has stopped reading")

// openPipes returns both ends of the supervisor's five descriptors. They stay
// out of Go's poller, which would wake at each write.
func openPipes() (ours, theirs []*os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for fd := range reportFD + 1 {
		var ends [2]int
		if err := unix.Pipe(ends[:]); err != nil {
			closeAll(append(ours, theirs...))
			return nil, nil, os.NewSyscallError("pipe", err)
		}
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
		if fd == 0 || fd == lifelineFD {
			ends[0], ends[1] = ends[1], ends[0]
		}
		ours = append(ours, os.NewFile(uintptr(ends[0]), "pipe"))
		theirs = append(theirs, os.NewFile(uintptr(ends[1]), "pipe"))
	}
	return ours, theirs, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// A pipe is our end of a standard stream. No call on it blocks for long once the
// run has stopped, whoever holds the other end.
type pipe struct {
	run      *run
	file     *os.File
	fd       int
	large    bool
	flowing  bool        // whether any bytes have been read
	starved  bool        // whether the last read found little
	orphaned atomic.Bool // whether the command and all of its own are gone
}

func newPipe(r *run, file *os.File, bulk bool) *pipe {
	p := &pipe{run: r, file: file, fd: int(file.Fd())}
	_ = unix.SetNonblock(p.fd, true) // fails only for a bad descriptor
	p.large = bulk && enlarge(p.fd)
	return p
}

func (p *pipe) Read(buffer []byte) (int, error) {
	if p.starved {
		p.gather()
	}
	for flowing := p.flowing && !p.starved; ; flowing = false {
		orphaned := p.orphaned.Load()
		if orphaned && p.run.ctx.Err() != nil {
			return 0, context.Cause(p.run.ctx)
		}
		n, err := unix.Read(p.fd, buffer)
		switch {
		case n > 0:
			p.run.active.Store(true)
			p.flowing, p.starved = true, n < min(smallRead, len(buffer))
			return n, nil
		case err == nil, err == unix.EAGAIN && orphaned:
			return 0, io.EOF
		case err != unix.EAGAIN && err != unix.EINTR:
			return 0, os.NewSyscallError("read", err)
		}
		p.await(unix.POLLIN, flowing)
	}
}

func (p *pipe) Write(data []byte) (int, error) {
	for rest, flowing := data, true; p.run.ctx.Err() == nil; {
		if len(rest) == 0 {
			return len(data), nil
		}
		n, err := unix.Write(p.fd, rest)
		switch {
		case n > 0:
			p.run.active.Store(true)
			rest, flowing = rest[n:], true
		case err == unix.EPIPE, p.orphaned.Load():
			return 0, errUnread
		case err == unix.EAGAIN, err == unix.EINTR:
			p.await(unix.POLLOUT, flowing)
			flowing = false
		default:
			return 0, os.NewSyscallError("write", err)
		}
	}
	return 0, context.Cause(p.run.ctx)
}

// await waits until the pipe may be ready. flowing says that it has just been.
func (p *pipe) await(events int16, flowing bool) {
	if flowing && p.large {
		p.gather()
	} else {
		p.poll(events, pollMilliseconds)
	}
}

func (p *pipe) gather() {
	if p.large {
		time.Sleep(gatherTime)
	}
}

// poll waits for events and returns those that came. After an error there are
// none, and the caller tries again.
func (p *pipe) poll(events int16, milliseconds int) int16 {
	watched := []unix.PollFd{{Fd: int32(p.fd), Events: events}}
	_, _ = unix.Poll(watched, milliseconds)
	return watched[0].Revents
}

// hungUp reports whether nobody holds the writing end any more.
func (p *pipe) hungUp() bool { return p.poll(unix.POLLIN, 0)&unix.POLLHUP != 0 }

package process

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rddbatch/rddbatch/internal/process/supervisor"
)

const (
	// Most programs read and write 4 KB at a time. Waking for each would cost more
	// than the copying, so we let a large pipe fill, or empty, for a moment first.
	smallRead  = 64 << 10
	gatherTime = 500 * time.Microsecond

	// longestWait bounds how long a wait goes without a look at the context.
	longestWait = 50 * time.Millisecond
)

var errUnread = errors.New("the command has stopped reading")

// openPipes returns both ends of a command's pipes.
func openPipes() (ours, theirs []int, err error) {
	for i := range supervisor.PipeCount {
		ends, err := openPair(func() (ends [2]int, err error) {
			err = unix.Pipe(ends[:])
			return ends, err
		})
		if err != nil {
			supervisor.CloseAll(append(ours, theirs...))
			return nil, nil, os.NewSyscallError("pipe", err)
		}
		if i == 0 || i == supervisor.LifelinePipe {
			ends[0], ends[1] = ends[1], ends[0]
		}
		ours, theirs = append(ours, ends[0]), append(theirs, ends[1])
	}
	return ours, theirs, nil
}

// openPair keeps the descriptors that open returns from being inherited.
func openPair(open func() ([2]int, error)) ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := open()
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	return ends, err
}

// A pipe is our end of a standard stream. No call on it blocks for long once the
// run has stopped, whoever holds the other end. It stays out of Go's poller, which
// would wake at each write, except while it has stood still.
type pipe struct {
	run      *run
	file     *os.File
	fd       int
	large    bool
	flowing  bool        // whether any bytes have been read
	starved  bool        // whether the last read found little
	orphaned atomic.Bool // whether the command and all of its own are gone
}

func newPipe(r *run, fd int, bulk bool) *pipe {
	p := &pipe{run: r, file: os.NewFile(uintptr(fd), "pipe"), fd: fd}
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
	} else if err := p.watch(events); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		time.Sleep(gatherTime) // the caller tries again
	}
}

// watch waits for events, with a copy of the descriptor in Go's poller.
func (p *pipe) watch(events int16) error {
	fd, err := unix.FcntlInt(uintptr(p.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	file := supervisor.Pollable(fd)
	defer file.Close()
	raw, err := file.SyscallConn()
	if err = cmp.Or(err, file.SetDeadline(time.Now().Add(longestWait))); err != nil {
		return err
	}
	ready := func(uintptr) bool { return p.poll(events) != 0 }
	if events == unix.POLLIN {
		return raw.Read(ready)
	}
	return raw.Write(ready)
}

func (p *pipe) gather() {
	if p.large {
		time.Sleep(gatherTime)
	}
}

// poll returns the events that have come. After an error there are none.
func (p *pipe) poll(events int16) int16 {
	watched := []unix.PollFd{{Fd: int32(p.fd), Events: events}}
	_, _ = unix.Poll(watched, 0)
	return watched[0].Revents
}

// hungUp reports whether nobody holds the writing end any more.
func (p *pipe) hungUp() bool { return p.poll(unix.POLLIN)&unix.POLLHUP != 0 }

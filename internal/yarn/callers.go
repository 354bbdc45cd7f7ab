package yarn

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rddbatch/rddbatch/internal/exec"
)

// accept serves the master and the workers as they call.
func (a *Application) accept(listener net.Listener, cluster *exec.Cluster) {
	for a.ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			a.pause(100*time.Millisecond, nil) // it may be out of files
			continue
		}
		a.running.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(a.ctx, func() { conn.Close() })()
			switch number, err := greeting(conn); {
			case err != nil: // a stranger
			case number == masterNumber:
				a.serveMaster(newLine(conn))
			default:
				a.serveWorker(conn, number, cluster)
			}
		})
	}
}

// pause waits for at most d, and no longer than until an event or Close.
func (a *Application) pause(d time.Duration, event <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-event:
	case <-a.ctx.Done():
	}
}

func (a *Application) serveMaster(master *line) {
	var at arrival
	if master.receive(&at) != nil {
		return
	}
	// YARN ends the containers of the master before, if there was one.
	if former := a.master.Swap(master); former != nil {
		former.Close()
	}
	a.pool.startOver(at, a.masterSize)
	a.running.Go(func() {
		for master.send(a.pool.wishes()) == nil && a.ctx.Err() == nil {
			a.pause(heartbeat, a.pool.changed)
		}
	})
	for {
		var n news
		if master.receive(&n) != nil {
			break
		}
		a.pool.hear(n)
	}
	a.master.CompareAndSwap(master, nil)
	offer(a.masterLeft, struct{}{})
}

// inquest is how long YARN has to say why a worker has died.
const inquest = 3 * heartbeat

func (a *Application) serveWorker(conn net.Conn, number int64, cluster *exec.Cluster) {
	w := a.pool.worker(number)
	if w == nil {
		return
	}
	a.pause(greetingTime, w.granted)
	at, ok := a.pool.arrive(w, conn)
	if !ok {
		return
	}
	for came := time.Now(); a.ctx.Err() == nil && a.pool.expectsMore(time.Since(came)); {
		a.pause(20*time.Millisecond, nil)
	}
	stream := &workerStream{Conn: conn}
	stream.close = sync.OnceValue(func() error {
		conn.Close()
		if stream.broken.Load() {
			a.pause(inquest, w.lost)
		}
		return a.pool.causeOfLoss(w)
	})
	wasReady, err := cluster.Serve(exec.Connection{Stream: stream, Host: at.Host, Rack: at.Rack, Idle: a.pool.idle, Secrets: a.secrets})
	a.pool.leave(w, wasReady, err)
}

// A workerStream can tell, when it is closed, how its worker ended.
type workerStream struct {
	net.Conn
	broken atomic.Bool
	close  func() error
}

func (s *workerStream) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err != nil {
		s.broken.Store(!errors.Is(err, net.ErrClosed)) // by us
		err = io.EOF                                   // Close says more
	}
	return n, err
}

func (s *workerStream) Close() error { return s.close() }

// offer sends a value, unless the channel is full.
func offer[T any](c chan T, value T) {
	select {
	case c <- value:
	default:
	}
}

// Package faultproxy puts a bad network between a test and a TCP server, such
// as MinIO, a NameNode or a DataNode.
//
// The proxy knows no protocol. For each new connection it draws, from a seed,
// whether to break it, how, and after how many bytes.
package faultproxy

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Faults say what happens to connections. The three chances add up to at most 1.
type Faults struct {
	Drop      float64 // the chance that a connection is cut
	Stall     float64 // that it stays open but carries nothing more
	LoseReply float64 // that it is cut in place of a reply, after the server has acted

	// A connection's fault strikes once it has carried a random number of
	// bytes, in both directions together, of at most Within.
	Within int64

	// After, if set, spares a connection until its client has sent this text,
	// which must come in one piece.
	After string

	// Limit, if positive, is how many faults strike in all.
	Limit int64

	// Delay is added to each piece of data that passes.
	Delay time.Duration
}

// A Proxy forwards connections to one server until its test ends.
type Proxy struct {
	listener net.Listener
	target   string
	struck   atomic.Int64

	mu     sync.Mutex
	random *rand.Rand
	faults Faults
	links  map[*link]bool
}

// Start returns a proxy for the server at target, which is host:port. It
// injects no faults until it is told to.
func Start(t testing.TB, target string, seed uint64) *Proxy {
	t.Helper()
	return StartAt(t, "127.0.0.1:0", target, seed)
}

// StartAt is like [Start], for a server that tells its clients which address to dial.
func StartAt(t testing.TB, address, target string, seed uint64) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{listener: listener, target: target, random: rand.New(rand.NewPCG(seed, 0)), links: map[*link]bool{}}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			l := p.newLink(t.Context())
			running.Go(func() { l.serve(client) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	return p
}

// Addr returns the host:port that clients should dial.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Inject applies faults from now on. It cuts the open connections, or a client
// with a pool would never meet them.
func (p *Proxy) Inject(faults Faults) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = faults
	p.struck.Store(0)
	for l := range p.links {
		l.cut()
	}
}

// Struck returns how many faults have struck since the last call of Inject.
func (p *Proxy) Struck() int { return int(p.struck.Load()) }

type fault int

const (
	none fault = iota
	drop
	stall
	loseReply
)

// A link is one client's connection and its fate.
type link struct {
	proxy  *Proxy
	ctx    context.Context
	cut    context.CancelFunc
	faults Faults

	mu      sync.Mutex
	fate    fault
	healthy int64 // bytes that may yet pass before the fault
	armed   bool
	stalled bool
}

func (p *Proxy) newLink(ctx context.Context) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := &link{proxy: p, faults: p.faults, healthy: p.random.Int64N(p.faults.Within + 1)}
	l.ctx, l.cut = context.WithCancel(ctx)
	switch draw := p.random.Float64(); {
	case draw < p.faults.Drop:
		l.fate = drop
	case draw < p.faults.Drop+p.faults.Stall:
		l.fate = stall
	case draw < p.faults.Drop+p.faults.Stall+p.faults.LoseReply:
		l.fate = loseReply
	}
	p.links[l] = true
	return l
}

// strike counts a fault, unless the limit is reached.
func (p *Proxy) strike(limit int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if limit > 0 && p.struck.Load() >= limit {
		return false
	}
	p.struck.Add(1)
	return true
}

func (p *Proxy) forget(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

func (l *link) serve(client net.Conn) {
	defer l.proxy.forget(l)
	defer client.Close()
	defer l.cut()
	server, err := (&net.Dialer{}).DialContext(l.ctx, "tcp", l.proxy.target)
	if err != nil {
		return
	}
	defer server.Close()
	go l.forward(server, client, false)
	go l.forward(client, server, true)
	<-l.ctx.Done()
}

func (l *link) forward(to io.Writer, from io.Reader, isReply bool) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if time.Sleep(l.faults.Delay); l.ctx.Err() != nil {
			return // it has been cut, though its sockets may not be closed yet
		}
		pass, met := l.admit(buffer[:n], isReply)
		_, writeErr := to.Write(buffer[:pass])
		switch {
		case met == stall && isReply:
			return // the client must not even learn that the server hung up
		case err != nil || writeErr != nil || met == drop || met == loseReply:
			l.cut()
			return
		}
	}
}

// admit returns how many bytes of data pass, and the fault that stops the rest.
func (l *link) admit(data []byte, isReply bool) (int, fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stalled {
		return 0, stall
	}
	n := len(data)
	if l.armed = l.armed || l.faults.After == "" || !isReply && bytes.Contains(data, []byte(l.faults.After)); !l.armed {
		return n, none
	}
	pass := max(0, min(int64(n), l.healthy))
	l.healthy -= int64(n)
	if l.fate == none || int(pass) == n || l.fate == loseReply && !isReply {
		return n, none
	}
	if !l.proxy.strike(l.faults.Limit) {
		l.fate = none
		return n, none
	}
	if l.fate == loseReply {
		pass = 0
	}
	l.stalled = l.fate == stall
	return int(pass), l.fate
}

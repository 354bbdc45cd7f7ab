// Package rpc is a small client for Hadoop's RPC protocol, with simple, Kerberos
// or token authentication. Requests and responses are encoded protocol buffers;
// see package wire.
//
// A [Client] keeps a few connections to whichever of a service's servers is
// active. When a call gets no answer it is sent again under the same id. That is
// safe even for a rename: Hadoop's servers remember the outcome of such calls by
// id, also across a failover.
//
// A [Relay] lets a library that speaks the protocol itself use a Client instead
// of a socket.
package rpc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/internal/retry"
)

const (
	maxConnections = 8

	// maxIdleTime is below the 20 s after which a server may hang up.
	maxIdleTime = 10 * time.Second

	// failoverFactor stretches patience while a standby answers: the service is
	// there, and fencing the old active server can take most of a minute.
	failoverFactor = 4
)

// Options describe a service and how to call it.
type Options struct {
	Name      string   // for messages, such as "NameNode"
	Protocol  string   // the name of the Java interface
	Addresses []string // host:port of the active server and any standbys

	User     string      // for simple authentication
	Kerberos *Kerberos   // or nil
	Token    *TokenLogin // or nil; it comes before both

	Timeout  time.Duration // how long a server may stay silent
	Patience time.Duration // how long a call keeps trying
}

// A Client calls one service. It is safe for concurrent use.
type Client struct {
	options Options
	id      []byte
	calls   atomic.Uint32
	active  atomic.Int32  // the index of the address that last answered
	slots   chan struct{} // one is held for each connection in use

	mu     sync.Mutex
	idle   []*conn
	closed bool
	// For a moment after one call has given up, others fail at once. Otherwise a
	// failed job would wait again for each step of its cleaning up.
	outage      error
	outageUntil time.Time
}

// NewClient returns a client, which connects when it is first called.
func NewClient(options Options) *Client {
	id := make([]byte, 16)
	rand.Read(id)
	return &Client{options: options, id: id, slots: make(chan struct{}, maxConnections)}
}

// A call is one request and what its attempts have met.
type call struct {
	id              int32
	method, request []byte
	start           time.Time

	rounds      int  // of trying each server
	attempts    int  // at sending
	unanswered  bool // an attempt may have taken effect
	sawStandby  bool
	lastFailure map[string]error // by address
}

// Call returns the response to a request. Unless ctx ended, an error is
// permanent, since Call has retried what is worth retrying. An exception is a
// [*RemoteError].
func (c *Client) Call(ctx context.Context, method string, request []byte) (response []byte, err error) {
	if err := c.usable(); err != nil {
		return nil, err
	}
	call := &call{
		id:          int32(c.calls.Add(1) & math.MaxInt32),
		method:      wire.Message{}.Text(methodName, method).Text(methodProtocol, c.options.Protocol).Uint(methodVersion, 1),
		request:     request,
		start:       time.Now(),
		lastFailure: map[string]error{},
	}
	policy := retry.Policy{First: 20 * time.Millisecond, Longest: time.Second, Patience: math.MaxInt64 / 2} // isHopeless decides
	err = policy.Do(ctx, func() error {
		response, err = c.tryEachServer(ctx, call)
		if err != nil && ctx.Err() == nil && !retry.IsPermanent(err) && c.isHopeless(call, err) {
			return c.giveUp(call)
		}
		return err
	})
	return response, err
}

func (c *Client) tryEachServer(ctx context.Context, call *call) (response []byte, err error) {
	call.rounds++
	first := int(c.active.Load())
	for i := range c.options.Addresses {
		index := (first + i) % len(c.options.Addresses)
		address := c.options.Addresses[index]
		response, err = c.try(ctx, address, call)
		remote, answered := errors.AsType[*RemoteError](err)
		switch {
		case err == nil:
			c.active.Store(int32(index))
			return response, nil
		case answered && isRefusal(remote):
			call.sawStandby = true
		case answered:
			c.active.Store(int32(index))
			remote.Repeated = call.unanswered
			return nil, retry.Permanent(err)
		case ctx.Err() != nil || retry.IsPermanent(err):
			return nil, err
		}
		call.lastFailure[address] = err
	}
	return nil, err
}

// isRefusal reports whether the server did nothing and asks us to come back.
func isRefusal(e *RemoteError) bool {
	switch e.Exception() {
	case "StandbyException", "RetriableException", "ObserverRetryOnActiveException":
		return true
	}
	return false
}

func (c *Client) try(ctx context.Context, address string, call *call) ([]byte, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cn, err := c.take(ctx, address)
	if err != nil {
		return nil, err
	}
	frame := encodeFrame(requestHeader(c.id, call.id, call.attempts), call.method, call.request)
	call.attempts++
	response, reusable, err := cn.exchange(ctx, call.id, frame)
	if reusable {
		c.keep(cn)
	} else {
		call.unanswered = true
		cn.socket.Close()
	}
	return response, err
}

// take returns an idle connection to address, or a new one.
func (c *Client) take(ctx context.Context, address string) (*conn, error) {
	if err := c.usable(); err != nil {
		return nil, err
	}
	for cn := c.popIdle(); cn != nil; cn = c.popIdle() {
		if cn.address == address && time.Since(cn.lastUsed) < maxIdleTime {
			return cn, nil
		}
		cn.socket.Close()
	}
	return c.connect(ctx, address)
}

func (c *Client) popIdle() (cn *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		cn, c.idle = c.idle[last], c.idle[:last]
	}
	return cn
}

func (c *Client) keep(cn *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		cn.socket.Close()
		return
	}
	cn.lastUsed = time.Now()
	c.idle = append(c.idle, cn)
}

func (c *Client) usable() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return retry.Permanent(net.ErrClosed)
	case time.Now().Before(c.outageUntil):
		return c.outage
	}
	return nil
}

func (c *Client) isHopeless(call *call, err error) bool {
	patience := c.options.Patience
	if len(c.options.Addresses) == 1 {
		if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound || errors.Is(err, errMalformed) {
			return true
		}
	} else if call.sawStandby {
		patience *= failoverFactor
	}
	// One timeout proves little: this process may have been the one suspended.
	return call.rounds > 1 && time.Since(call.start) >= patience
}

func (c *Client) giveUp(call *call) error {
	var causes []string
	for _, address := range c.options.Addresses {
		causes = append(causes, fmt.Sprintf("%s (%s)", address, describe(call.lastFailure[address])))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outage = retry.Permanent(fmt.Errorf("cannot reach the %s at %s; check the address and that it is running", c.options.Name, strings.Join(causes, " or ")))
	c.outageUntil = time.Now().Add(c.options.Patience / 4)
	return c.outage
}

// describe gives the cause of a failed attempt, without the addresses that
// package net adds.
func describe(err error) string {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		err = network.Err
	}
	switch {
	case os.IsTimeout(err):
		return "no answer"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "it hung up"
	}
	return err.Error()
}

// Close closes the connections, each once its call has ended.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cn := range c.idle {
		cn.socket.Close()
	}
	c.idle, c.closed = nil, true
}

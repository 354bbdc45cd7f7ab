package rpc

import (
	"context"
	"net"
	"time"
)

// Dial opens a TCP connection that fails when connecting, or any one read or
// write, takes longer than timeout.
func Dial(ctx context.Context, address string, timeout time.Duration) (*IdleConn, error) {
	socket, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &IdleConn{socket, timeout}, nil
}

// An IdleConn renews its deadline for every read and write.
type IdleConn struct {
	net.Conn
	timeout time.Duration
}

func (c *IdleConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *IdleConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// CloseWrite tells the peer that nothing more will be sent.
func (c *IdleConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"sync/atomic"
	"time"

	library "github.com/colinmarc/hdfs/v2"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

// leaseRenewal is well within the minute after which another client may take
// over an open file. The library would renew every second.
const leaseRenewal = 10 * time.Second

// A session is a client of the library that serves one file, under a name of its
// own. It opens no connection to the NameNode, so it is cheap, and all that it
// does ends with its context.
type session struct {
	client *library.Client
	store  *Store
	ctx    context.Context
	cancel context.CancelFunc

	lastRenewal time.Time
	lastCallErr atomic.Pointer[error]
	brokenReads atomic.Int64 // from DataNodes

	wrapNextConn func(net.Conn) net.Conn // if set, before the library dials a DataNode
}

// A caller makes the library's calls to the NameNode. [Store.call] is one that
// amends nothing.
type caller func(ctx context.Context, method string, request wire.Message) ([]byte, error)

func (s *Store) newSession(ctx context.Context, call caller) (*session, error) {
	se := &session{store: s, lastRenewal: time.Now()}
	se.ctx, se.cancel = context.WithCancel(ctx)
	options := library.ClientOptions{
		Addresses:           []string{s.settings.authority},
		User:                s.settings.namenode.User,
		UseDatanodeHostname: s.settings.useDatanodeHostname,
		DatanodeDialFunc:    se.dialDatanode,
		NamenodeDialFunc: func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			go rpc.Relay(server, func(method string, request wire.Message) ([]byte, error) {
				return se.answer(call, method, request)
			})
			return client, nil
		},
		DataTransferProtection:             s.settings.transferProtection,
		SkipSaslForPrivilegedDatanodePorts: !s.settings.encryptTransfer,
	}
	if s.settings.encryptTransfer {
		options.DataTransferProtection = library.DataTransferProtectionPrivacy
	}
	var err error
	if se.client, err = library.NewClient(options); err != nil {
		se.cancel()
		return nil, err
	}
	return se, nil
}

func (se *session) answer(call caller, method string, request wire.Message) ([]byte, error) {
	switch method {
	case "getServerDefaults":
		return se.store.serverDefaults, nil
	case "renewLease":
		if time.Since(se.lastRenewal) < leaseRenewal {
			return nil, nil
		}
		response, err := call(se.ctx, method, request)
		if err == nil {
			se.lastRenewal = time.Now()
		}
		return response, err
	}
	response, err := call(se.ctx, method, request)
	se.lastCallErr.Store(&err)
	return response, err
}

// cause returns what lies behind an error that the library has just returned.
// The library keeps little of a failed call to the NameNode.
func (se *session) cause(err error) error {
	if err == nil {
		return nil
	}
	if se.ctx.Err() != nil {
		return context.Cause(se.ctx)
	}
	if last := se.lastCallErr.Load(); last != nil && *last != nil {
		return *last
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// close ends the session and every connection that the library left open. It
// must be called once.
func (se *session) close() {
	se.cancel()
	se.client.Close()
}

func (se *session) dialDatanode(_ context.Context, _, address string) (net.Conn, error) {
	conn, err := rpc.Dial(se.ctx, address, se.store.settings.datanodeTimeout)
	if err != nil {
		return nil, err
	}
	var watched net.Conn = &datanodeConn{conn, se, context.AfterFunc(se.ctx, func() { conn.Close() })}
	if wrap := se.wrapNextConn; wrap != nil {
		watched, se.wrapNextConn = wrap(watched), nil
	}
	return watched, nil
}

// A datanodeConn closes when its session ends, and counts reads that fail.
type datanodeConn struct {
	net.Conn
	session      *session
	stopWatching func() bool
}

func (c *datanodeConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		c.session.brokenReads.Add(1)
	}
	return n, err
}

func (c *datanodeConn) Close() error {
	c.stopWatching()
	return c.Conn.Close()
}

package rpc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

// The bytes that open a connection: a magic, the version, a service class and
// the kind of authentication.
const (
	simplePreamble = "hrpc\x09\x00\x00"
	saslPreamble   = "hrpc\x09\x00\xdf"
)

// Fields of IpcConnectionContextProto and UserInformationProto.
const (
	contextUser     = 2
	contextProtocol = 3

	userEffective = 1
)

// A conn is a connection that has logged in. It carries one call at a time.
type conn struct {
	address  string
	socket   net.Conn
	clientID []byte
	lastUsed time.Time

	// in and out are the socket, or a layer over it that protects messages.
	in  io.Reader
	out io.Writer
}

func (c *Client) connect(ctx context.Context, address string) (*conn, error) {
	socket, err := Dial(ctx, address, c.options.Timeout)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	cn := &conn{address: address, socket: socket, clientID: c.id, in: bufio.NewReader(socket), out: socket}
	if err := cn.greet(ctx, c.options); err != nil {
		socket.Close()
		return nil, err
	}
	return cn, nil
}

func (c *conn) greet(ctx context.Context, options Options) error {
	greeting := wire.Message{}.Text(contextProtocol, options.Protocol)
	var err error
	switch {
	case options.Token != nil:
		err = c.authenticateByToken(options.Token)
	case options.Kerberos != nil:
		err = c.authenticate(ctx, options.Kerberos)
	default:
		greeting = greeting.Bytes(contextUser, wire.Message{}.Text(userEffective, options.User))
		_, err = io.WriteString(c.out, simplePreamble)
	}
	if err != nil {
		return err
	}
	_, err = c.out.Write(encodeFrame(requestHeader(c.clientID, contextCallID, -1), greeting))
	return err
}

// exchange sends a frame and waits for the reply. It reports whether the
// connection can carry another call.
func (c *conn) exchange(ctx context.Context, callID int32, frame []byte) (response []byte, reusable bool, err error) {
	stop := context.AfterFunc(ctx, func() { c.socket.Close() })
	if _, err = c.out.Write(frame); err == nil {
		response, err = readReply(c.in, callID)
	}
	// After a fatal exception the server hangs up, and the next call redials.
	_, answered := errors.AsType[*RemoteError](err)
	return response, stop() && (err == nil || answered), err
}

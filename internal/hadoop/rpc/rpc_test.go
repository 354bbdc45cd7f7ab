package rpc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/internal/retry"
)

func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr().String()
}

func relaying(handle Handler) func(net.Conn) {
	return func(conn net.Conn) { Relay(conn, handle) }
}

func hangUp(conn net.Conn) { conn.Close() }

func newTestClient(t *testing.T, patience time.Duration, addresses ...string) *Client {
	c := NewClient(Options{Name: "server", Addresses: addresses, Timeout: time.Hour, Patience: patience})
	t.Cleanup(c.Close)
	return c
}

func TestCallFindsTheActiveServerAndStays(t *testing.T) {
	var refusals atomic.Int32
	standby := relaying(func(string, wire.Message) ([]byte, error) {
		refusals.Add(1)
		return nil, &RemoteError{Class: "org.apache.hadoop.ipc.StandbyException"}
	})
	echo := relaying(func(method string, request wire.Message) ([]byte, error) { return append(request, method...), nil })
	c := newTestClient(t, time.Hour, listen(t, hangUp), listen(t, standby), listen(t, echo))
	for range 3 {
		if got, err := c.Call(t.Context(), "method", []byte("request ")); err != nil || string(got) != "request method" {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	if refusals.Load() != 1 {
		t.Errorf("the standby was asked %d times", refusals.Load())
	}
}

func TestExceptionIsPermanentAndShort(t *testing.T) {
	c := newTestClient(t, time.Hour, listen(t, relaying(func(string, wire.Message) ([]byte, error) {
		return nil, &RemoteError{Class: "java.io.IOException", Message: "two\nlines\n\tat Some.java"}
	})))
	_, err := c.Call(t.Context(), "method", nil)
	remote, ok := errors.AsType[*RemoteError](err)
	if !ok || remote.Exception() != "IOException" || remote.Repeated || err.Error() != "two lines" || !retry.IsPermanent(err) {
		t.Errorf("got %#v", err)
	}
}

func TestGivingUpNamesEveryServer(t *testing.T) {
	first, second := listen(t, hangUp), listen(t, hangUp)
	_, err := newTestClient(t, time.Millisecond, first, second).Call(t.Context(), "method", nil)
	if !retry.IsPermanent(err) || !strings.Contains(err.Error(), first) || !strings.Contains(err.Error(), second) {
		t.Errorf("got %v", err)
	}
}

func TestAWebServerIsGivenUpAtOnceAndRemembered(t *testing.T) {
	var connections atomic.Int32
	c := newTestClient(t, time.Hour, listen(t, func(conn net.Conn) {
		defer conn.Close()
		connections.Add(1)
		_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	}))
	for range 2 {
		if _, err := c.Call(t.Context(), "method", nil); !retry.IsPermanent(err) || !strings.Contains(err.Error(), "not Hadoop RPC") {
			t.Errorf("got %v", err)
		}
	}
	if connections.Load() != 1 {
		t.Errorf("connected %d times", connections.Load())
	}
}

func TestCancelEndsACall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := newTestClient(t, time.Hour, listen(t, relaying(func(method string, _ wire.Message) ([]byte, error) {
		if method == "hang" {
			cancel()
			<-t.Context().Done()
		}
		return []byte(method), nil
	})))
	if _, err := c.Call(ctx, "hang", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if got, err := c.Call(t.Context(), "next", nil); err != nil || string(got) != "next" {
		t.Errorf("the next call gave %q, %v", got, err)
	}
}

func TestKerberosNeverFallsBackToSimple(t *testing.T) {
	address := listen(t, func(conn net.Conn) {
		defer conn.Close()
		_, _ = conn.Write(encodeReply(saslCallID, wire.Message{}.Uint(saslState, stateSuccess), nil))
		_, _ = io.Copy(io.Discard, conn)
	})
	c := NewClient(Options{Addresses: []string{address}, Kerberos: &Kerberos{}, Timeout: time.Hour})
	if _, err := c.Call(t.Context(), "method", nil); err == nil || !strings.Contains(err.Error(), "does not use Kerberos") {
		t.Errorf("got %v", err)
	}
}

func TestTrustedPrincipals(t *testing.T) {
	for expected, want := range map[string]bool{"nn/_HOST@R": true, "nn/localhost": true, "*": true, "nn/*@R": true, "rm/_HOST@R": false, "nn/other@R": false} {
		if got := (&Kerberos{Server: expected}).trusts(t.Context(), "nn/localhost", "LOCALHOST"); got != want {
			t.Errorf("%s: got %t", expected, got)
		}
	}
}

func FuzzReadReply(f *testing.F) {
	f.Add(encodeReply(1, []byte("response"), nil))
	f.Add(encodeReply(1, nil, io.EOF))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if response, err := readReply(bytes.NewReader(stream), 1); err == nil && !bytes.Contains(stream, response) {
			t.Errorf("the response %q was never sent", response)
		}
	})
}

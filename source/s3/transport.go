package s3

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"sync/atomic"
	"time"
)

const dialTimeout = 5 * time.Second

// newTransport speaks HTTP/1.1 only, so that a stalled request is a stalled
// connection.
func newTransport(s settings) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, s.idleTimeout}, nil
		},
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     s.idleTimeout / 2,
		DisableCompression:  true, // or an object stored with Content-Encoding is unpacked
	}
	if s.caBundle != "" {
		bundle, err := os.ReadFile(s.caBundle)
		if err != nil {
			return nil, fmt.Errorf("reading the CA bundle: %w", err)
		}
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("the CA bundle %s holds no PEM certificate", s.caBundle)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return transport, nil
}

// lastCheck looks at a request's context once more when the headers are about to
// leave their buffer. S3 cannot refuse a request from a run that has lost its
// lease, so the time in which a freeze does harm must be as short as can be.
type lastCheck struct{ http.RoundTripper }

func (t lastCheck) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	var conn atomic.Pointer[net.Conn]
	return t.RoundTripper.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) { conn.Store(&got.Conn) },
		WroteHeaders: func() {
			if ctx.Err() != nil {
				(*conn.Load()).Close()
			}
		},
	})))
}

// A watchedConn fails once no byte has moved either way for a while.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.timeout)) // fails only if Read will
	return c.Conn.Read(p)
}

// Write renews the read deadline too, since net/http waits for the reply while
// it sends the request.
func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}

package yarn

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/big"
	"net"
	"strconv"
	"strings"
	"time"
)

// A jobSecret is made for one application. Both ends of a connection derive the same
// certificate from it, and trust no other.
type jobSecret [ed25519.SeedSize]byte

func newSecret() (s jobSecret) {
	rand.Read(s[:])
	return s
}

func (s jobSecret) tls() *tls.Config {
	const name = "rddbatch"
	key := ed25519.NewKeyFromSeed(s[:])
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{name},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	// Neither can fail: the template is fixed, and any seed makes a key.
	encoded, _ := x509.CreateCertificate(nil, template, template, key.Public(), key)
	certificate, _ := x509.ParseCertificate(encoded)
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: name, SessionTicketsDisabled: true,
		Certificates: []tls.Certificate{{Certificate: [][]byte{encoded}, PrivateKey: key}},
		RootCAs:      trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}
}

// guard returns a listener whose connections fail unless the peer has the secret.
func (s jobSecret) guard(listener net.Listener) net.Listener {
	return tls.NewListener(listener, s.tls())
}

// listenOnAny listens on the first free port of a range, or on any if there is none.
func listenOnAny(ctx context.Context, ip, ports string) (listener net.Listener, err error) {
	first, last, isRange := strings.Cut("0"+ports, "-")
	if !isRange {
		last = first
	}
	port, firstErr := strconv.ParseUint(first, 10, 16)
	end, lastErr := strconv.ParseUint(last, 10, 16)
	if firstErr != nil || lastErr != nil || end < port {
		return nil, fmt.Errorf("%s is %q; it must be like 7100 or 7100-7199", portsKey, ports)
	}
	for ; port <= end; port++ {
		if listener, err = (&net.ListenConfig{}).Listen(ctx, "tcp", net.JoinHostPort(ip, fmt.Sprint(port))); err == nil {
			return listener, nil
		}
	}
	return nil, fmt.Errorf("no port is free for the workers to call: %w", err)
}

const (
	greetingTime = 15 * time.Second

	// The launcher and the master each speak once a heartbeat, and give the
	// other up after a silence.
	heartbeat = time.Second
	silence   = 2 * time.Minute

	// masterNumber is what the master greets with. Workers count from 1.
	masterNumber = 0
)

// dial connects to the launcher, and says which container is calling.
func (b *briefing) dial(ctx context.Context, number int64) (net.Conn, error) {
	conn, err := (&tls.Dialer{NetDialer: &net.Dialer{Timeout: greetingTime}, Config: b.Secret.tls()}).DialContext(ctx, "tcp", b.Launcher)
	if err != nil {
		return nil, fmt.Errorf("the node %s cannot reach the launcher (%w); unless that has ended, set %s and %s to what nodes can reach", ownHost(), err, hostKey, portsKey)
	}
	return conn, binary.Write(conn, binary.BigEndian, number)
}

// greeting undoes [briefing.dial].
func greeting(conn net.Conn) (number int64, err error) {
	// A connection that takes no deadline fails the read too.
	_ = conn.SetDeadline(time.Now().Add(greetingTime))
	defer func() { _ = conn.SetDeadline(time.Time{}) }()
	err = binary.Read(conn, binary.BigEndian, &number)
	return number, err
}

// An arrival is the first thing that a master tells.
type arrival struct {
	Host        string
	CountsCores bool // whether the scheduler does, or only memory
}

// wishes are all that the launcher wants now, so a new master needs no history.
type wishes struct {
	Workers  map[int64]place
	Avoid    []string // hosts
	Progress float32
	Verdict  *verdict // which ends the application
}

// A place is where a worker should run. The zero value is anywhere.
type place struct{ Host, Rack string }

type verdict struct {
	Succeeded bool
	Text      string
}

// news is what the master tells the launcher.
type news struct {
	Granted   map[int64]string // the hosts of workers that are about to start
	Losses    []loss
	Failure   string // why the master gives up
	Concluded bool   // the verdict has been carried out
}

// A loss is a worker that has ended or could not be started.
type loss struct {
	Worker    int64
	Cause     string
	Preempted bool
}

// A line joins the launcher and the master.
type line struct {
	net.Conn
	in *json.Decoder
}

func newLine(conn net.Conn) *line { return &line{conn, json.NewDecoder(conn)} }

func (l *line) send(message any) error {
	if err := l.SetWriteDeadline(time.Now().Add(silence)); err != nil {
		return err
	}
	return json.NewEncoder(l).Encode(message)
}

func (l *line) receive(message any) error {
	if err := l.SetReadDeadline(time.Now().Add(silence)); err != nil {
		return err
	}
	return l.in.Decode(message)
}

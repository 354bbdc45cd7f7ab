package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/hadoop/kerberos"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/internal/retry"
)

// Fields of RpcSaslProto and its SaslAuth.
const (
	saslState  = 2
	saslToken  = 3
	saslOffers = 4

	offerMethod    = 1
	offerMechanism = 2
	offerProtocol  = 3
	offerServerID  = 4
	offerChallenge = 5
)

// Values of saslState.
const (
	stateSuccess = iota
	stateNegotiate
	stateInitiate
	stateChallenge
	stateResponse
	stateWrap
)

// A Protection says how much of a connection is guarded. The values are the
// bits of RFC 4752, weakest first.
type Protection byte

// The values of hadoop.rpc.protection.
const (
	Authentication Protection = 1 << iota
	Integrity
	Privacy
)

// WeakestProtection returns the weakest of the named levels, of which Hadoop's
// settings may list several. With no names it returns Authentication.
func WeakestProtection(names []string) (Protection, error) {
	if len(names) == 0 {
		return Authentication, nil
	}
	weakest := Privacy
	for _, name := range names {
		level := slices.Index(protectionNames, strings.ToLower(name))
		if level < 0 {
			return 0, fmt.Errorf("%q is not one of %s", name, strings.Join(protectionNames, ", "))
		}
		weakest = min(weakest, 1<<level)
	}
	return weakest, nil
}

var protectionNames = []string{"authentication", "integrity", "privacy"}

func (p Protection) String() string { return protectionNames[p>>1] }

// Kerberos says how to log in to a secure server.
type Kerberos struct {
	Identity *kerberos.Identity

	// Server is the principal that the server must have. Its host may be _HOST,
	// and it may hold the wildcards of [path.Match].
	Server string

	// Protection is the least that is acceptable.
	Protection Protection
}

// authenticate runs SASL's GSSAPI mechanism (RFC 4752).
func (c *conn) authenticate(ctx context.Context, k *Kerberos) error {
	offer, err := c.negotiate("KERBEROS")
	if err != nil {
		return err
	}
	if offer == nil {
		return retry.Permanent(fmt.Errorf("the server at %s does not use Kerberos, but hadoop.security.authentication asks for it", c.address))
	}
	service := offer.Text(offerProtocol) + "/" + offer.Text(offerServerID)
	if host, _, _ := net.SplitHostPort(c.address); !k.trusts(ctx, service, host) {
		return retry.Permanent(fmt.Errorf("the server at %s is %s, but the configuration expects %s", c.address, service, k.Server))
	}
	session, token, err := k.Identity.Initiate(ctx, service)
	if err != nil {
		return err
	}
	challenge, err := c.step(initiation(offer, token), stateChallenge)
	if err != nil {
		return err
	}
	protection, token, err := k.choose(session, challenge.Bytes(saslToken))
	if err != nil {
		return retry.Permanent(err)
	}
	if _, err := c.step(saslMessage(stateResponse, token), stateSuccess); err != nil {
		return err
	}
	c.protect(session, protection)
	return nil
}

// protect has all later messages signed or encrypted, if the level asks for it.
func (c *conn) protect(session wrapper, level Protection) {
	if level > Authentication {
		layer := &protectedStream{plain: *c, session: session, seal: level == Privacy}
		c.in, c.out = layer, layer
	}
}

// negotiate opens the connection, and returns the server's offer of a method, or nil.
func (c *conn) negotiate(method string) (*wire.Fields, error) {
	if _, err := io.WriteString(c.out, saslPreamble); err != nil {
		return nil, err
	}
	if err := c.sendSASL(wire.Message{}.Uint(saslState, stateNegotiate)); err != nil {
		return nil, err
	}
	reply, err := c.receiveSASL()
	if err != nil {
		return nil, err
	}
	for _, encoded := range reply.Repeated(saslOffers) {
		if offer, err := wire.Parse(encoded); err != nil || offer.Text(offerMethod) == method {
			return &offer, err
		}
	}
	return nil, nil
}

// initiation takes up an offer, which goes back without its challenge.
func initiation(offer *wire.Fields, token []byte) wire.Message {
	var chosen wire.Message
	for _, field := range []wire.Number{offerMethod, offerMechanism, offerProtocol, offerServerID} {
		chosen = chosen.Bytes(field, offer.Bytes(field))
	}
	return saslMessage(stateInitiate, token).Bytes(saslOffers, chosen)
}

// trusts reports whether service is the principal expected of host. Without
// this check any holder of a keytab could pose as the server.
func (k *Kerberos) trusts(ctx context.Context, service, host string) bool {
	expected, _, _ := strings.Cut(k.Server, "@")
	matches := func(host string) bool {
		pattern := strings.Replace(expected, "/_HOST", "/"+strings.ToLower(strings.TrimSuffix(host, ".")), 1)
		// Hadoop's wildcards match slashes too.
		matched, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(service, "/", " "))
		return matched
	}
	return matches(host) || slices.ContainsFunc(canonicalNames(ctx, host), matches)
}

// canonicalNames returns the names that lead to an address of host and back.
func canonicalNames(ctx context.Context, host string) (confirmed []string) {
	addresses, _ := net.DefaultResolver.LookupHost(ctx, host)
	for _, address := range addresses {
		names, _ := net.DefaultResolver.LookupAddr(ctx, address)
		for _, name := range names {
			if forward, _ := net.DefaultResolver.LookupHost(ctx, name); slices.Contains(forward, address) {
				confirmed = append(confirmed, name)
			}
		}
	}
	return confirmed
}

// choose picks the cheapest acceptable protection from the server's challenge,
// which also proves that the server could read our ticket.
func (k *Kerberos) choose(session *kerberos.Session, challenge []byte) (Protection, []byte, error) {
	offered, err := session.Unwrap(challenge, false)
	if err != nil {
		return 0, nil, err
	}
	if len(offered) != 4 {
		return 0, nil, errMalformed
	}
	for level := max(k.Protection, Authentication); level <= Privacy; level <<= 1 {
		if Protection(offered[0])&level != 0 {
			// The three bytes after the choice are the largest message we take.
			token, err := session.Wrap([]byte{byte(level), 0xFF, 0xFF, 0xFF}, false)
			return level, token, err
		}
	}
	return 0, nil, notOffered(k.Protection)
}

func notOffered(level Protection) error {
	return fmt.Errorf("hadoop.rpc.protection asks for %s, which the server does not offer", level)
}

func saslMessage(state uint64, token []byte) wire.Message {
	return wire.Message{}.Uint(saslState, state).Bytes(saslToken, token)
}

func (c *conn) sendSASL(message wire.Message) error {
	_, err := c.out.Write(encodeFrame(requestHeader(c.clientID, saslCallID, -1), message))
	return err
}

func (c *conn) receiveSASL() (wire.Fields, error) {
	reply, err := readReply(c.in, saslCallID)
	if err != nil {
		return wire.Fields{}, err
	}
	return wire.Parse(reply)
}

func (c *conn) step(message wire.Message, wantState uint64) (wire.Fields, error) {
	if err := c.sendSASL(message); err != nil {
		return wire.Fields{}, err
	}
	reply, err := c.receiveSASL()
	if err == nil && reply.Uint(saslState) != wantState {
		err = errors.New("the server broke off the login")
	}
	return reply, err
}

// A wrapper signs or encrypts the messages of one connection, in order.
type wrapper interface {
	Wrap(message []byte, seal bool) ([]byte, error)
	Unwrap(token []byte, sealed bool) ([]byte, error)
}

// A protectedStream carries bytes inside signed or encrypted SASL messages.
type protectedStream struct {
	plain   conn
	session wrapper
	seal    bool
	unread  []byte
}

func (s *protectedStream) Write(p []byte) (int, error) {
	token, err := s.session.Wrap(p, s.seal)
	if err == nil {
		err = s.plain.sendSASL(saslMessage(stateWrap, token))
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *protectedStream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		message, err := s.plain.receiveSASL()
		if err != nil {
			return 0, err
		}
		if s.unread, err = s.session.Unwrap(message.Bytes(saslToken), s.seal); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

package kerberos

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// An Identity is the user's login. Its zero value is ready, and logs in when
// first used. It is safe for concurrent use.
type Identity struct {
	mu   sync.Mutex
	user *client.Client
}

// Initiate starts a session with a service such as "nn/host.example.com", and
// returns the token that opens it. Its error is permanent unless the KDC could
// not be reached.
func (id *Identity) Initiate(ctx context.Context, service string) (*Session, []byte, error) {
	type result struct {
		session *Session
		token   []byte
		err     error
	}
	// gokrb5 takes no context, but has timeouts of its own.
	done := make(chan result, 1)
	go func() {
		session, token, err := id.initiate(service)
		done <- result{session, token, err}
	}()
	select {
	case r := <-done:
		return r.session, r.token, classify(r.err)
	case <-ctx.Done():
		return nil, nil, fmt.Errorf("waiting for the KDC: %w", context.Cause(ctx))
	}
}

func classify(err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("kerberos: %w", err)
	// gokrb5 flattens the causes of its errors into text.
	if strings.Contains(err.Error(), krberror.NetworkingError) {
		return err
	}
	return retry.Permanent(err)
}

func (id *Identity) initiate(service string) (_ *Session, token []byte, err error) {
	id.mu.Lock()
	defer id.mu.Unlock()
	if id.user != nil {
		if session, token, err := startSession(id.user, service); err == nil {
			return session, token, nil
		}
		// The ticket may have expired, and the user may have a new one.
		id.user.Destroy()
	}
	if id.user, err = login(); err != nil {
		return nil, nil, err
	}
	return startSession(id.user, service)
}

func startSession(user *client.Client, service string) (*Session, []byte, error) {
	ticket, key, err := user.GetServiceTicket(service)
	if err != nil {
		return nil, nil, fmt.Errorf("getting a ticket for %s: %w", service, err)
	}
	flags := []int{gssapi.ContextFlagInteg, gssapi.ContextFlagConf, gssapi.ContextFlagReplay, gssapi.ContextFlagSequence}
	request, err := spnego.NewKRB5TokenAPREQ(user, ticket, key, flags, nil)
	if err != nil {
		return nil, nil, err
	}
	token, err := request.Marshal()
	if err != nil {
		return nil, nil, err
	}
	// Only the authenticator knows the sequence number that gokrb5 chose.
	if err := request.APReq.DecryptAuthenticator(key); err != nil {
		return nil, nil, err
	}
	session, err := newSession(key, uint64(request.APReq.Authenticator.SeqNumber))
	return session, token, err
}

// Close stops renewing the login. It does not wait for a KDC that is slow.
func (id *Identity) Close() {
	go func() {
		id.mu.Lock()
		defer id.mu.Unlock()
		if id.user != nil {
			id.user.Destroy()
			id.user = nil
		}
	}()
}

// Package kafka reads the committed records that a topic got between two times.
//
// The driver turns the times into a range of offsets for each partition, and makes
// sure that all of it is there and settled (plan.go). A task then fetches one range
// from its leader (fetch.go) and unpacks it a batch at a time (read.go).
//
// franz-go supplies connections, logins and the wire format. Its consumer is not
// used, since that is made to carry on whatever happens: it has no end, and gets
// over lost offsets by moving to others. Here every offset of a range is accounted
// for, or the read fails. Nothing joins a group or commits an offset.
package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/rddbatch/rddbatch/internal/secret"
)

// A Topic says what to read, and how to reach it. Package rdd/kafka has its twin,
// which explains the fields.
type Topic struct {
	Brokers      []string
	Name         string
	Since, Until time.Time
	AllowExpired bool
	Timeout      time.Duration

	TLS           bool
	CA, Cert, Key string

	SASL, User, PasswordEnv string
}

// String leaves out the secrets.
func (t Topic) String() string { return "topic " + t.Name }

func (t Topic) check() error {
	switch {
	case len(t.Brokers) == 0 || t.Name == "":
		return errors.New("it takes the address of a broker, and the name of a topic")
	case strings.Contains(strings.Join(t.Brokers, ""), "@"):
		return errors.New("the address of a broker is HOST:PORT, with no user or password")
	case t.Timeout != 0 && t.Timeout < time.Second:
		return fmt.Errorf("the timeout is %v, and must be at least a second", t.Timeout)
	case t.Until.After(time.Now()):
		return fmt.Errorf("until is %s, which is in the future, so more records may come", spell(t.Until))
	case !t.Until.IsZero() && !t.Since.Before(t.Until):
		return fmt.Errorf("since is %s, which is not before until", spell(t.Since))
	}
	return nil
}

func spell(t time.Time) string { return t.Format(time.RFC3339Nano) }

// tlsConfig returns nil for a plain connection.
func (t Topic) tlsConfig() (*tls.Config, error) {
	if !t.TLS && t.CA+t.Cert+t.Key == "" {
		return nil, nil
	}
	config := new(tls.Config)
	if t.CA != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(t.CA)) {
			return nil, errors.New("the CA has no certificate in PEM form")
		}
	}
	if t.Cert+t.Key != "" {
		pair, err := tls.X509KeyPair([]byte(t.Cert), []byte(t.Key))
		if err != nil {
			return nil, fmt.Errorf("the client's certificate and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Mechanisms lists the values that Topic.SASL may have, in any letter case.
func Mechanisms() []string { return []string{"plain", "scram-sha-256", "scram-sha-512"} }

// login returns no mechanism for brokers that ask for none.
func (t Topic) login() ([]sasl.Mechanism, error) {
	if t.SASL+t.User+t.PasswordEnv == "" {
		return nil, nil
	} else if t.User == "" || t.PasswordEnv == "" {
		return nil, errors.New("SASL takes a user, and a variable that holds the password")
	}
	password, err := secret.Password(t.PasswordEnv)
	if err != nil {
		return nil, err
	}
	bare, salted := plain.Auth{User: t.User, Pass: password}, scram.Auth{User: t.User, Pass: password}
	for _, m := range []sasl.Mechanism{bare.AsMechanism(), salted.AsSha256Mechanism(), salted.AsSha512Mechanism()} {
		if strings.EqualFold(m.Name(), t.SASL) {
			return []sasl.Mechanism{m}, nil
		}
	}
	return nil, fmt.Errorf("unknown SASL mechanism %q; choose from %s", t.SASL, strings.Join(Mechanisms(), ", "))
}

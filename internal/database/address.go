package database

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"net/url"
	"strings"

	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/secret"
)

// A dialect is a kind of database.
type dialect interface {
	// complete adds to a login what only the driver of a job can know.
	complete(l login) (login, error)

	// connect connects for reading a part. One with only a login is for listing.
	connect(ctx context.Context, r *Reader, p Part) (conn, error)

	// classify marks the faults that will not pass, and keeps nil.
	classify(err error) error

	// quote makes a name of any text.
	quote(name string) string

	// quoted is a regular expression for its own ways to quote or to comment out.
	quoted() string

	// bind returns the SQL that stands for argument n, and the value to send.
	bind(n int, value any) (string, driver.Value)
}

// A login is what it takes to connect.
type login struct {
	URL      string // has no password
	Password string
}

// An address is a URL that has been taken apart.
type address struct {
	dialect
	given login
	shown string
}

// These errors do not repeat the URL, in which a password might be anywhere.
var (
	errScheme = errors.New("a database's URL starts with sqlite:, postgres:// or mysql://")
	errURL    = errors.New("the database's URL is not of the form SCHEME://USER@HOST:PORT/NAME; a password is best left out of it")
)

func parseAddress(text string) (a address, _ error) {
	scheme, rest, _ := strings.Cut(text, ":")
	switch strings.ToLower(scheme) {
	case "postgres", "postgresql":
		a.dialect = postgres{}
	case "mysql", "mariadb":
		a.dialect = mySQL{}
	case "sqlite":
		return address{sqlite{}, login{URL: strings.TrimPrefix(rest, "//")}, text}, nil
	default:
		return a, errScheme
	}
	u, err := url.Parse(text)
	// A / ? or # in a password would move the rest of it to where it is shown.
	if err != nil || !strings.HasPrefix(rest, "//") || strings.Contains(u.EscapedPath(), "@") || u.Fragment != "" {
		return a, errURL
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.User == nil && u.Path == "" && strings.Contains(u.RawQuery, "@") {
		return a, errURL
	}
	if a.given.Password = options.Get("password"); u.User != nil {
		if password, ok := u.User.Password(); ok {
			a.given.Password, u.User = password, url.User(u.User.Username())
		}
	}
	options.Del("password")
	a.given.URL = withOptions(*u, options)
	a.shown = withOptions(*u, nil)
	return a, nil
}

func withOptions(u url.URL, options url.Values) string {
	u.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20") // PostgreSQL takes + as it is
	return u.String()
}

// classify adds what holds for every dialect.
func (a address) classify(err error) error {
	if _, distrusted := errors.AsType[*tls.CertificateVerificationError](err); distrusted {
		return retry.Permanent(err)
	}
	return a.dialect.classify(err)
}

// login settles how to connect. The variable, if named, holds the password.
func (a address) login(variable string) (l login, err error) {
	if l = a.given; variable != "" {
		if l.Password, err = secret.Password(variable); err != nil {
			return l, err
		}
	}
	return a.complete(l)
}

// ErrLocalFile is for a job on a cluster that names such a database.
var ErrLocalFile = errors.New("an SQLite database is a local file, which workers on YARN cannot read")

// IsLocalFile reports whether the database is a file, which only this host has.
func (r *Reader) IsLocalFile() bool { return r.address.dialect == sqlite{} }

package rpc

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/rddbatch/rddbatch/internal/hadoop/vlong"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

// A Token lets its holder log in to one service without a Kerberos ticket.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

// Fields of TokenProto.
const (
	tokenIdentifier = 1
	tokenPassword   = 2
	tokenKind       = 3
	tokenService    = 4
)

// ParseToken parses the TokenProto that is nested in message at a field.
func ParseToken(message wire.Fields, field wire.Number) (Token, error) {
	f, err := wire.Parse(message.Bytes(field))
	return Token{f.Bytes(tokenIdentifier), f.Bytes(tokenPassword), f.Text(tokenKind), f.Text(tokenService)}, err
}

// Credentials are what YARN hands to a container in a private file.
type Credentials struct {
	Tokens  []Token
	Secrets map[string][]byte
}

// credentialsMagic ends in the version. YARN writes this one for its containers.
const credentialsMagic = "HDTS\x00"

var errBadCredentials = errors.New("it is damaged, or not a token file of version 0")

// AmbientCredentials reads the file that HADOOP_TOKEN_FILE_LOCATION names, if any.
func AmbientCredentials() (c Credentials, err error) {
	file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	if file == "" {
		return c, nil
	}
	data, err := os.ReadFile(file)
	if err == nil {
		c, err = parseCredentials(data)
	}
	if err != nil {
		return c, fmt.Errorf("reading the tokens in %s: %v", file, err) //nolint:errorlint // a missing token file is no missing input
	}
	return c, nil
}

// Encode returns the contents of a token file.
func (c Credentials) Encode() []byte {
	data := appendCount([]byte(credentialsMagic), len(c.Tokens))
	for _, t := range c.Tokens {
		alias := []byte(t.Service)
		data = appendStrings(data, alias, t.Identifier, t.Password, []byte(t.Kind), []byte(t.Service))
	}
	data = appendCount(data, len(c.Secrets))
	for _, name := range slices.Sorted(maps.Keys(c.Secrets)) {
		data = appendStrings(data, []byte(name), c.Secrets[name])
	}
	return data
}

func appendStrings(data []byte, values ...[]byte) []byte {
	for _, value := range values {
		data = append(appendCount(data, len(value)), value...)
	}
	return data
}

func appendCount(data []byte, n int) []byte { return vlong.Append(data, int64(n)) }

func parseCredentials(data []byte) (Credentials, error) {
	r := tokenReader{rest: data}
	if string(r.take(len(credentialsMagic))) != credentialsMagic {
		return Credentials{}, errBadCredentials
	}
	c := Credentials{Secrets: map[string][]byte{}}
	for n := r.count(); n > 0 && r.err == nil; n-- {
		r.bytes() // its alias
		c.Tokens = append(c.Tokens, Token{r.bytes(), r.bytes(), string(r.bytes()), string(r.bytes())})
	}
	for n := r.count(); n > 0 && r.err == nil; n-- {
		name := string(r.bytes())
		c.Secrets[name] = r.bytes()
	}
	return c, r.err
}

// A tokenReader reads what Hadoop's Writables wrote, and keeps the first error.
type tokenReader struct {
	rest []byte
	err  error
}

func (r *tokenReader) take(n int) (taken []byte) {
	if n < 0 || n > len(r.rest) {
		r.err = errBadCredentials
		return nil
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *tokenReader) count() int {
	n, size := vlong.Consume(r.rest)
	if r.rest = r.rest[size:]; size == 0 || n < 0 {
		r.err = errBadCredentials
	}
	return int(n)
}

func (r *tokenReader) bytes() []byte { return r.take(r.count()) }

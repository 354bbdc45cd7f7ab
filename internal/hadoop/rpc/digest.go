package rpc

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/retry"
)

// A TokenLogin says how to log in with a token.
type TokenLogin struct {
	// Token is called for each new connection, since some tokens are replaced.
	Token func() Token

	// Protection is the least that is acceptable.
	Protection Protection
}

// authenticateByToken runs SASL's DIGEST-MD5 mechanism (RFC 2831), the only one
// that Hadoop offers for tokens.
func (c *conn) authenticateByToken(login *TokenLogin) error {
	offer, err := c.negotiate("TOKEN")
	if err != nil {
		return err
	}
	if offer == nil {
		return retry.Permanent(fmt.Errorf("the server at %s takes no tokens", c.address))
	}
	token, encode := login.Token(), base64.StdEncoding.EncodeToString
	d := digest{
		user: encode(token.Identifier), password: encode(token.Password), ownNonce: rand.Text(),
		uri: offer.Text(offerProtocol) + "/" + offer.Text(offerServerID),
	}
	if err := d.accept(offer.Text(offerChallenge), login.Protection); err != nil {
		return retry.Permanent(err)
	}
	reply, err := c.step(initiation(offer, []byte(d.response())), stateSuccess)
	if err != nil {
		return err
	}
	if !hmac.Equal([]byte(directives(reply.Text(saslToken))["rspauth"]), []byte(d.proof(""))) {
		return retry.Permanent(fmt.Errorf("the server at %s does not know the token's password", c.address))
	}
	key := d.sessionKey()
	c.protect(&digestSession{newDigestStream(key, "client-to-server"), newDigestStream(key, "server-to-client")}, d.protection)
	return nil
}

// A digest is one login.
type digest struct {
	user, password, uri, ownNonce string

	realm, nonce string
	protection   Protection
}

var directive = regexp.MustCompile(`([\w-]+)=(?:"([^"]*)"|([^,]*))`)

func directives(text string) map[string]string {
	values := map[string]string{}
	for _, match := range directive.FindAllStringSubmatch(text, -1) {
		values[match[1]] = match[2] + match[3]
	}
	return values
}

// quality is the mechanism's name for a protection.
func (p Protection) quality() string { return [...]string{"auth", "auth-int", "auth-conf"}[p>>1] }

// accept reads the server's challenge, and picks the cheapest acceptable protection.
func (d *digest) accept(challenge string, least Protection) error {
	values := directives(challenge)
	offers := func(name, value string) bool {
		return slices.Contains(strings.Split(strings.ReplaceAll(values[name], " ", ""), ","), value)
	}
	d.realm, d.nonce = values["realm"], values["nonce"]
	for d.protection = max(least, Authentication); d.protection <= Privacy; d.protection <<= 1 {
		if offers("qop", d.protection.quality()) && (d.protection < Privacy || offers("cipher", "rc4")) {
			return nil
		}
	}
	return notOffered(least)
}

func (d *digest) response() string {
	response := fmt.Sprintf(`charset=utf-8,username="%s",realm="%s",nonce="%s",nc=00000001,cnonce="%s",digest-uri="%s",maxbuf=16777215,response=%s,qop=%s`,
		d.user, d.realm, d.nonce, d.ownNonce, d.uri, d.proof("AUTHENTICATE"), d.protection.quality())
	if d.protection == Privacy {
		response += `,cipher="rc4"`
	}
	return response
}

func md5Of(format string, args ...any) []byte {
	sum := md5.Sum(fmt.Appendf(nil, format, args...))
	return sum[:]
}

func (d *digest) sessionKey() []byte {
	return md5Of("%s:%s:%s", md5Of("%s:%s:%s", d.user, d.realm, d.password), d.nonce, d.ownNonce)
}

// proof shows knowledge of the password. The server's has no method.
func (d *digest) proof(method string) string {
	request := method + ":" + d.uri
	if d.protection > Authentication {
		request += ":" + strings.Repeat("0", 32)
	}
	return fmt.Sprintf("%x", md5Of("%x:%s:00000001:%s:%s:%x", d.sessionKey(), d.nonce, d.ownNonce, d.protection.quality(), md5Of("%s", request)))
}

// A protected message is followed by a signature, and then by a plain trailer.
const (
	signatureSize = 10
	trailerSize   = 6
)

var errForged = errors.New("a message was damaged, replayed or forged")

// A digestStream is one direction of a protected connection.
type digestStream struct {
	signingKey []byte
	cipher     *rc4.Cipher
	sequence   uint32
}

func newDigestStream(key []byte, direction string) digestStream {
	cipher, _ := rc4.NewCipher(md5Of("%sDigest H(A1) to %s sealing key magic constant", key, direction)) // the size is right
	return digestStream{signingKey: md5Of("%sDigest session key to %s signing key magic constant", key, direction), cipher: cipher}
}

// sign returns the signature and the trailer of the next message.
func (s *digestStream) sign(message []byte) []byte {
	sequence := binary.BigEndian.AppendUint32(nil, s.sequence)
	s.sequence++
	mac := hmac.New(md5.New, s.signingKey)
	mac.Write(sequence)
	mac.Write(message)
	return slices.Concat(mac.Sum(nil)[:signatureSize], []byte{0, 1}, sequence)
}

// crypt encrypts or decrypts all but the trailer, in place.
func (s *digestStream) crypt(token []byte) {
	body := token[:len(token)-trailerSize]
	s.cipher.XORKeyStream(body, body)
}

type digestSession struct{ sent, received digestStream }

func (s *digestSession) Wrap(message []byte, seal bool) ([]byte, error) {
	token := slices.Concat(message, s.sent.sign(message))
	if seal {
		s.sent.crypt(token)
	}
	return token, nil
}

func (s *digestSession) Unwrap(token []byte, sealed bool) ([]byte, error) {
	end := len(token) - signatureSize - trailerSize
	if end < 0 {
		return nil, errForged
	}
	if token = bytes.Clone(token); sealed {
		s.received.crypt(token)
	}
	if !hmac.Equal(token[end:], s.received.sign(token[:end])) {
		return nil, errForged
	}
	return token[:end], nil
}

package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
)

// The layout of a wrap token's header, from RFC 4121, section 4.2.6.2.
const (
	flagsAt      = 2
	extraCountAt = 4
	rotationAt   = 6
	sequenceAt   = 8
	headerSize   = 16

	flagFromAcceptor = 1
	flagSealed       = 2
)

var errBadToken = errors.New("kerberos: a message was damaged, replayed or forged")

// A role is one end of a session.
type role struct {
	flags byte
	usage uint32
}

var (
	initiator = role{0, keyusage.GSSAPI_INITIATOR_SEAL}
	acceptor  = role{flagFromAcceptor, keyusage.GSSAPI_ACCEPTOR_SEAL}
)

// A Session signs or encrypts the messages of one connection, in order.
type Session struct {
	key        []byte
	cipher     etype.EType
	self, peer role

	nextSent, nextReceived uint64
	hasReceived            bool
}

func newSession(key types.EncryptionKey, firstSequence uint64) (*Session, error) {
	if key.KeyType == etypeID.RC4_HMAC || key.KeyType == etypeID.DES3_CBC_SHA1_KD {
		return nil, errors.New("the KDC issued an RC4 or DES3 session key; give the service's principal AES keys")
	}
	cipher, err := crypto.GetEtype(key.KeyType)
	return &Session{key: key.KeyValue, cipher: cipher, self: initiator, peer: acceptor, nextSent: firstSequence}, err
}

func (r role) header(seal bool, sequence uint64) []byte {
	header := []byte{0x05, 0x04, r.flags, 0xFF, 0, 0, 0, 0}
	if seal {
		header[flagsAt] |= flagSealed
	}
	return binary.BigEndian.AppendUint64(header, sequence)
}

// Wrap signs message, and encrypts it too if seal is set.
func (s *Session) Wrap(message []byte, seal bool) ([]byte, error) {
	header := s.self.header(seal, s.nextSent)
	s.nextSent++
	covered := slices.Concat(message, header)
	if seal {
		_, sealed, err := s.cipher.EncryptMessage(s.key, covered, s.self.usage)
		return append(header, sealed...), err
	}
	checksum, err := s.cipher.GetChecksumHash(s.key, covered, s.self.usage)
	binary.BigEndian.PutUint16(header[extraCountAt:], uint16(len(checksum)))
	return slices.Concat(header, message, checksum), err
}

// Unwrap checks the peer's next token, which must be encrypted if sealed is
// set, and returns its message.
func (s *Session) Unwrap(token []byte, sealed bool) ([]byte, error) {
	if len(token) <= headerSize {
		return nil, errBadToken
	}
	// Acceptors differ in the number that they start from.
	if !s.hasReceived {
		s.nextReceived, s.hasReceived = binary.BigEndian.Uint64(token[sequenceAt:]), true
	}
	header := s.peer.header(sealed, s.nextReceived)
	s.nextReceived++
	if !bytes.Equal(token[:extraCountAt], header[:extraCountAt]) || !bytes.Equal(token[sequenceAt:headerSize], header[sequenceAt:]) {
		return nil, errBadToken
	}
	body := token[headerSize:]
	rotation := int(binary.BigEndian.Uint16(token[rotationAt:])) % len(body)
	body = slices.Concat(body[rotation:], body[:rotation])
	extra := binary.BigEndian.Uint16(token[extraCountAt:])
	if sealed {
		return s.decrypt(body, header, extra)
	}
	return s.verify(body, header, int(extra))
}

func (s *Session) verify(body, header []byte, checksumSize int) ([]byte, error) {
	end := len(body) - checksumSize
	if end < 0 || !s.cipher.VerifyChecksum(s.key, slices.Concat(body[:end], header), body[end:], s.peer.usage) {
		return nil, errBadToken
	}
	return body[:end], nil
}

func (s *Session) decrypt(body, header []byte, padding uint16) ([]byte, error) {
	trailer := int(padding) + headerSize
	if len(body) < s.cipher.GetConfounderByteSize()+trailer+s.cipher.GetHMACBitLength()/8 {
		return nil, errBadToken
	}
	binary.BigEndian.PutUint16(header[extraCountAt:], padding)
	plain, err := s.cipher.DecryptMessage(s.key, body, s.peer.usage)
	if err != nil || !bytes.HasSuffix(plain, header) {
		return nil, errBadToken
	}
	return plain[:len(plain)-trailer], nil
}

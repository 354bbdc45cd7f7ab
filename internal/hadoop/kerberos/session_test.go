package kerberos

import (
	"bytes"
	"slices"
	"testing"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/types"
)

func newPair(t testing.TB) (ours, theirs *Session) {
	ours, err := newSession(types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: []byte("sixteen byte key")}, 7)
	if err != nil {
		t.Fatal(err)
	}
	peer := *ours
	peer.self, peer.peer = acceptor, initiator
	return ours, &peer
}

func wrap(t testing.TB, s *Session, seal bool) []byte {
	token, err := s.Wrap([]byte("message"), seal)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestUnwrapAcceptsOnlyTheNextToken(t *testing.T) {
	for _, seal := range []bool{false, true} {
		ours, theirs := newPair(t)
		first, second := wrap(t, theirs, seal), wrap(t, theirs, seal)
		if got, err := ours.Unwrap(first, seal); err != nil || string(got) != "message" || bytes.Contains(first, got) == seal {
			t.Fatalf("seal %t: got %q, %v from %q", seal, got, err, first)
		}
		bad := [][]byte{first, wrap(t, theirs, seal), wrap(t, ours, seal)}
		for i := range second {
			flipped := slices.Clone(second)
			flipped[i] ^= 1
			bad = append(bad, flipped, second[:i])
		}
		for _, token := range bad {
			attempt := *ours
			if _, err := attempt.Unwrap(token, seal); err == nil {
				t.Errorf("seal %t: accepted %x in place of %x", seal, token, second)
			}
		}
		// A sender may rotate the token's body.
		cut := len(second) - 5
		rotated := slices.Concat(second[:headerSize], second[cut:], second[headerSize:cut])
		rotated[rotationAt+1] = 5
		if got, err := ours.Unwrap(rotated, seal); err != nil || string(got) != "message" {
			t.Errorf("seal %t: a rotated token gave %q, %v", seal, got, err)
		}
	}
}

func FuzzUnwrap(f *testing.F) {
	for _, seal := range []bool{false, true} {
		_, theirs := newPair(f)
		f.Add(wrap(f, theirs, seal), seal)
	}
	f.Fuzz(func(t *testing.T, token []byte, sealed bool) {
		ours, _ := newPair(t)
		if got, err := ours.Unwrap(token, sealed); err == nil && string(got) != "message" {
			t.Errorf("accepted %q, which nobody sent", got)
		}
	})
}

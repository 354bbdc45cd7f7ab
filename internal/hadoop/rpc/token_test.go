package rpc

import (
	"bytes"
	"reflect"
	"testing"
)

func TestDigestFollowsTheExampleOfRFC2831(t *testing.T) {
	d := digest{user: "chris", password: "secret", uri: "imap/elwood.innosoft.com", ownNonce: "OA6MHXh6VqTrRk"}
	const challenge = `realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`
	if err := d.accept(challenge, Authentication); err != nil {
		t.Fatal(err)
	}
	if ours, theirs := directives(d.response())["response"], d.proof(""); ours != "d388dad90d4bbd760a152321f2143af7" || theirs != "ea40f60335c427b5527b84dbabcdfffd" {
		t.Errorf("the proofs are %s and %s", ours, theirs)
	}
	if d.accept(challenge, Integrity) == nil {
		t.Error("it settles for less protection than is configured")
	}
}

func TestDigestSessionRefusesChangedAndRepeatedMessages(t *testing.T) {
	for _, seal := range []bool{false, true} {
		loop := func() *digestSession { return &digestSession{newDigestStream(nil, "x"), newDigestStream(nil, "x")} }
		s := loop()
		token, _ := s.Wrap([]byte("message"), seal)
		if message, err := s.Unwrap(token, seal); err != nil || string(message) != "message" || bytes.Contains(token, message) == seal {
			t.Errorf("sealed %v: %q gives %q, %v", seal, token, message, err)
		}
		if _, err := s.Unwrap(token, seal); err == nil {
			t.Error("it takes a message twice")
		}
		for i := range token {
			changed := bytes.Clone(token)
			changed[i]++
			if _, err := loop().Unwrap(changed, seal); err == nil {
				t.Errorf("it misses a change to byte %d", i)
			}
		}
	}
}

func FuzzCredentials(f *testing.F) {
	f.Add([]byte("HDTS\x00\x8c\xff\xff\xff\xff"), uint16(127))
	f.Add([]byte("HDTS\x00\x01\x8f\x80"), uint16(128))
	f.Add([]byte("x"), uint16(40_000))
	f.Fuzz(func(t *testing.T, data []byte, size uint16) {
		_, _ = parseCredentials(data) // it must return
		data = append(data, make([]byte, int(size)+1)...)
		want := Credentials{[]Token{{data, []byte("password"), "KIND", "host:1"}}, map[string][]byte{"name": data}}
		file := want.Encode()
		if got, err := parseCredentials(file); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%d bytes do not come back: %v", len(data), err)
		}
		if _, err := parseCredentials(file[:len(file)-1]); err == nil {
			t.Error("it takes a file that is cut short")
		}
	})
}

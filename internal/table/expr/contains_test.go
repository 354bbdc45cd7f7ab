package expr

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestContainsTextIgnoresWhatFollows(t *testing.T) {
	random, buffer := rand.New(rand.NewPCG(1, 2)), make([]byte, 50)
	for range 50_000 {
		for i := range buffer {
			buffer[i] = "ab\x00\x01"[random.IntN(4)]
		}
		text, part := buffer[:random.IntN(len(buffer))], buffer[random.IntN(40):][:random.IntN(8)]
		if got := containsText(text, part); got != bytes.Contains(text, part) {
			t.Fatalf("%q in %q: got %v", part, text, got)
		}
	}
}

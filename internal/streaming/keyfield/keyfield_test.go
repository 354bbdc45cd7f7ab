package keyfield

import (
	"bytes"
	"strings"
	"testing"
)

func TestOrder(t *testing.T) {
	for options, chain := range map[string]string{
		"-n":             "-10 < -9.5 < -9y < -9x < -9 = -09 < 0.0 = 0 = -0 < apple = avocado < 0.25 < 1.5x < 1.50x < 1.500 = 1.5 < 4e9 < 012 < 12 = 12.0",
		"-rn":            "10 < 9",
		"-r -k2,2 -k1n":  "1,b < 2,b < 1,a < 1 < 2,",
		"-k1.2,1.3":      "a < za < yab = xabc < ab\x00 < ab\x01 < ab\x02",
		"-k1.3,1.1 -k 2": "abc,1 = xyz,1 < aaa,2",
		"-k1,1r -k2":     "ab < a\x00,z < a,a < a,b",
	} {
		specs, err := Parse(options, ",")
		if err != nil {
			t.Fatal(err)
		}
		for words := strings.Split(chain, " "); len(words) >= 3; words = words[2:] {
			got := bytes.Compare(specs.AppendOrder(nil, []byte(words[0])), specs.AppendOrder(nil, []byte(words[2])))
			if "<=>"[got+1] != words[1][0] {
				t.Errorf("%s: not %q", options, words[:3])
			}
		}
	}
}

// No order is a prefix of another, so that what follows cannot decide.
func FuzzSpecs(f *testing.F) {
	f.Add("-k2.2,3.1nr -k 1 -r", "::", []byte("a::-1.50x::b"), []byte("\x00::\xff"))
	f.Fuzz(func(t *testing.T, options, separator string, a, b []byte) {
		specs, err := Parse(options, separator)
		if err != nil || separator == "" {
			return
		}
		specs.Hash(a)
		if x, y := specs.AppendOrder(nil, a), specs.AppendOrder(nil, b); len(x) > len(y) && bytes.HasPrefix(x, y) {
			t.Errorf("%q starts with %q", x, y)
		}
	})
}

package builtin

import (
	"bytes"
	"testing"
)

func FuzzSortKeys(f *testing.F) {
	f.Add(",", "2.3b,4.1nr", []byte("a, b,-1.50"))
	f.Add("", "999999999.999999999", []byte(" x"))
	f.Fuzz(func(t *testing.T, separator, key string, line []byte) {
		order, err := ParseLineOrder(separator, []string{key}, "")
		if err != nil {
			return
		}
		encoder := newKeyEncoder(order)
		if selected := encoder.slice(line, &order.Keys[0]); !bytes.Contains(line, selected) {
			t.Errorf("%q is no part of %q", selected, line)
		}
		if first := encoder.append(nil, line); !bytes.Equal(first, encoder.append(nil, line)) {
			t.Errorf("%q has two keys", line)
		}
	})
}

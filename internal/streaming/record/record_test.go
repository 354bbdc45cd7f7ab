package record

import (
	"bytes"
	"slices"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func TestTypedBytesPrintAsInJava(t *testing.T) {
	for datum, want := range map[string]string{
		"\x00\x00\x00\x00\x02\xab\x01":             "ab01",
		"\x64\x00\x00\x00\x01\xff":                 "ff",
		"\x01\xff":                                 "-1",
		"\x05\x40\x10\x00\x00":                     "2.25",
		"\x09\x02\x01\x09\xff\xff":                 "[true, []]",
		"\x08\x00\x00\x00\x01\x03\xff\xff\xff\xfe": "[-2]",
		"\x0a\x00\x00\x00\x03\x01\x0a\x02\x00\x01\x09\x02\x00\x01\x0a\x02\x01": "{9=false, 10=true}",
	} {
		if got := Typed.AppendString(nil, []byte(datum)); string(got) != want || checkTyped([]byte(datum)) != nil {
			t.Errorf("%q: got %s, want %s", datum, got, want)
		}
	}
}

func TestMalformedTextIsReplacedAsInJava(t *testing.T) {
	for text, want := range map[string]string{
		"a\xe2\x82b": "a\ufffdb", "\xed\xa0\x80": "\ufffd", "\xc0\x80": "\ufffd\ufffd",
		"\xf0\x9f\x98": "\ufffd", "\xe0\x80\x80": "\ufffd\ufffd\ufffd", "\xf4\x90é": "\ufffd\ufffdé",
	} {
		if got := Decoded([]byte(text)); string(got) != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func FuzzCompareUTF16(f *testing.F) {
	f.Add("\uffff", "😀")
	f.Fuzz(func(t *testing.T, a, b string) {
		want := slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
		if utf8.ValidString(a) && utf8.ValidString(b) && CompareUTF16([]byte(a), []byte(b)) != want {
			t.Errorf("want %d", want)
		}
	})
}

// Whatever decodes as binary records can be printed, and encodes to the same bytes.
func FuzzBinaryProtocols(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x01a\x00\x00\x00\x00"), false)
	f.Add([]byte("\x0a\x00\x00\x00\x01\x01\x01\x09\x07\x00\x00\x00\x01a\xff\x06\x01\x02\x03\x04\x05\x06\x07\x08"), true)
	f.Add(bytes.Repeat([]byte{codeList}, 1<<10), true)
	f.Fuzz(func(t *testing.T, stream []byte, typed bool) {
		p := Protocol{ID: RawBytes}
		if typed {
			p.ID = TypedBytes
		}
		var again bytes.Buffer
		err := p.Encode(&again, func(emit Emit) error {
			return p.Decode(t.Context(), bytes.NewReader(stream), func(b *Batch) error {
				if lines := b.AppendLines(nil, "\t"); bytes.Count(lines, []byte("\n")) < b.Len() {
					t.Errorf("%d records print as %q", b.Len(), lines)
				}
				return emit(b)
			})
		})
		if err == nil && !bytes.Equal(again.Bytes(), stream) {
			t.Errorf("got %q", again.Bytes())
		}
	})
}

func FuzzCut(f *testing.F) {
	f.Add([]byte("a:::b::c"), []byte("::"), uint8(1))
	f.Fuzz(func(t *testing.T, line, separator []byte, more uint8) {
		n, key, value := 1+int(more%4), line, []byte(nil)
		if len(separator) == 0 {
			return
		}
		if fields := bytes.SplitN(line, separator, n+1); len(fields) > n {
			key, value = bytes.Join(fields[:n], separator), fields[n]
		}
		if end, start := Cut(line, separator, n); !bytes.Equal(line[:end], key) || !bytes.Equal(line[start:], value) {
			t.Errorf("got %q and %q", line[:end], line[start:])
		}
	})
}

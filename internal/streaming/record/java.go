package record

import (
	"bytes"
	"cmp"
	"unicode/utf8"
)

// Decoded returns text as it comes back from a Java string: with U+FFFD for each
// malformed sequence. Valid text is returned as it is.
func Decoded(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	var decoded []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			size = malformedLength(text)
		}
		decoded, text = utf8.AppendRune(decoded, r), text[size:]
	}
	return decoded
}

// malformedLength returns how many bytes Java replaces at once: the longest start
// of a sequence, which unlike Unicode it lets be that of a surrogate.
func malformedLength(text []byte) int {
	if text[0] == 0xed {
		n := 1
		for n < min(3, len(text)) && !utf8.RuneStart(text[n]) {
			n++
		}
		return n
	}
	n := 1
	for n < len(text) && !utf8.FullRune(text[:n+1]) {
		n++
	}
	return n
}

// CompareUTF16 orders text as Java orders strings. That is by bytes, except that
// U+E000 to U+FFFF come after the characters that take two units.
func CompareUTF16(a, b []byte) int {
	rank := func(lead byte) int {
		if lead == 0xee || lead == 0xef {
			return int(lead) + 0x100
		}
		return int(lead)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(rank(a[i]), rank(b[i]))
		}
	}
	return bytes.Compare(a, b)
}

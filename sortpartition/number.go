package sortpartition

import (
	"bytes"
	"encoding/binary"
)

// AppendNumber appends a prefix-free key that sorts as the number with which
// text starts, -?digits[.digits], at any length. Text that starts with none is 0.
func AppendNumber(dst, text []byte) []byte {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole := leadingDigits(text)
	var fraction []byte
	if rest := text[len(whole):]; len(rest) > 0 && rest[0] == '.' {
		fraction = bytes.TrimRight(leadingDigits(rest[1:]), "0")
	}
	whole = bytes.TrimLeft(whole, "0")

	// The first byte is the count of whole digits, from 0x80 up, so that the
	// inverse of any number is below every other.
	const base, long = 0x80, 0xff
	start := len(dst)
	if len(whole) < long-base {
		dst = append(dst, byte(base+len(whole)))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, long), uint32(len(whole)))
	}
	dst = append(append(append(dst, whole...), fraction...), 0)
	if negative && len(whole)+len(fraction) > 0 {
		Invert(dst[start:])
	}
	return dst
}

func leadingDigits(text []byte) []byte {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n]
}

// Invert reverses the order of a prefix-free key.
func Invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

package jsonvalue

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/scan"
)

var (
	unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	escapes   = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
)

// Special holds the bytes without which a text is, in quotes, a JSON string.
var Special = func() *scan.Set {
	special := []byte{'"', '\\'}
	for c := byte(utf8.RuneSelf); c != ' '; c++ { // up to 255, and on from 0
		special = append(special, c)
	}
	return scan.NewSet(special...)
}()

// hexEscape returns the value of the \uXXXX that text starts with, or -1.
func hexEscape(text []byte) rune {
	var value [2]byte
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	if _, err := hex.Decode(value[:], text[2:6]); err != nil {
		return -1
	}
	return rune(binary.BigEndian.Uint16(value[:]))
}

// appendUnescaped appends what the inside of a valid string stands for. Half of
// a surrogate pair gives U+FFFD.
func appendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:i]...), text[i:]
		if text[1] != 'u' {
			dst, text = append(dst, unescapes[text[1]]), text[2:]
			continue
		}
		r := hexEscape(text)
		if text = text[6:]; utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, hexEscape(text)); r != utf8.RuneError {
				text = text[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// AppendString appends text as a JSON string. A byte that is not UTF-8 becomes U+FFFD.
func AppendString(dst, text []byte) []byte {
	dst = append(dst, '"')
	done := 0
	for i := 0; i < len(text); {
		// The last word may overlap the one before.
		if len(text) >= 8 && isPlain(binary.LittleEndian.Uint64(text[min(i, len(text)-8):])) {
			i += 8
			continue
		}
		c := text[i]
		if c-' ' < utf8.RuneSelf-' ' && escapes[c&127] == 0 {
			i++
			continue
		}
		if _, size := utf8.DecodeRune(text[i:]); size > 1 {
			i += size
			continue
		}
		switch dst = append(dst, text[done:i]...); {
		case c >= utf8.RuneSelf:
			dst = utf8.AppendRune(dst, utf8.RuneError)
		case escapes[c] != 0:
			dst = append(dst, '\\', escapes[c])
		default:
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789ABCDEF"[c&15])
		}
		i++
		done = i
	}
	return append(append(dst, text[done:]...), '"')
}

// isPlain reports whether eight bytes are all ASCII that needs no escape.
func isPlain(w uint64) bool {
	const ones = 0x0101010101010101
	return (w|(w-' '*ones)|((w^'"'*ones)-ones)|((w^'\\'*ones)-ones))&(0x80*ones) == 0
}

// AppendText appends the text of a valid JSON value: what a string holds, and
// any other value as it is written.
func AppendText(dst, value []byte) []byte {
	if len(value) > 1 && value[0] == '"' {
		return appendUnescaped(dst, value[1:len(value)-1])
	}
	return append(dst, value...)
}

// An Unquoter is [AppendText] for a vector, and copies nothing unless it meets an
// escape. Its zero value is ready to use.
type Unquoter struct {
	text column.Vector
	own  []byte
}

var stringType = column.Of(column.String)

// Of returns a String that is valid until the next call, and as long as src is.
func (u *Unquoter) Of(src *column.Vector) *column.Vector {
	return u.of(src, bytes.IndexByte(src.Data, '\\') >= 0)
}

func (u *Unquoter) of(src *column.Vector, mayEscape bool) *column.Vector {
	v := &u.text
	v.Type, v.Data = stringType, src.Data
	v.Resize(src.Len)
	v.Nulls = append(v.Nulls, src.Nulls...)
	escaped, data, from, to := false, src.Data, src.Bounds[:2*src.Len], v.Bounds
	for i := 1; i < len(from); i += 2 {
		start, end := from[i-1], from[i]
		if start+1 < end && data[start] == '"' {
			start, end = start+1, end-1
		}
		to[i-1], to[i] = start, end
	}
	for i := 0; mayEscape && !escaped && i < src.Len; i++ {
		escaped = bytes.IndexByte(v.Bytes(i), '\\') >= 0
	}
	if escaped {
		u.own = rewrite(v, u.own, func(dst []byte, i int) []byte { return AppendText(dst, src.Bytes(i)) })
	}
	return v
}

// rewrite gives v new text, which it builds in the memory of data and returns.
func rewrite(v *column.Vector, data []byte, appendValue func(dst []byte, i int) []byte) []byte {
	data = data[:0]
	for i := range v.Len {
		start := len(data)
		if !v.IsNull(i) {
			data = appendValue(data, i)
		}
		v.Bounds[2*i], v.Bounds[2*i+1] = uint32(start), uint32(len(data))
	}
	v.Data = data
	return data
}

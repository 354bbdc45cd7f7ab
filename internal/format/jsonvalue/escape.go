package jsonvalue

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/scan"
	"github.com/rddbatch/rddbatch/internal/swar"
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

// hexDigits has the value of each, and -1 for other bytes.
var hexDigits = func() (values [256]int8) {
	for c := range values {
		values[c] = int8(max(strings.IndexByte("0123456789abcdef", byte(c)), strings.IndexByte("0123456789ABCDEF", byte(c))))
	}
	return values
}()

// hexValue returns the value of four digits, which is negative if they are not such.
func hexValue(d *[4]byte) rune {
	return rune(hexDigits[d[0]])<<12 | rune(hexDigits[d[1]])<<8 | rune(hexDigits[d[2]])<<4 | rune(hexDigits[d[3]])
}

// hexEscapeBytes is the length of \uXXXX.
const hexEscapeBytes = 6

// joinSurrogate returns the character that starts with a surrogate, and how much of the
// following text that takes. Half of a pair gives U+FFFD.
func joinSurrogate(first rune, following []byte) (r rune, taken int) {
	if len(following) < hexEscapeBytes || following[0] != '\\' || following[1] != 'u' {
		return utf8.RuneError, 0
	}
	if r = utf16.DecodeRune(first, hexValue((*[4]byte)(following[2:]))); r == utf8.RuneError {
		return r, 0
	}
	return r, hexEscapeBytes
}

// appendUnescaped appends what the inside of a valid string stands for.
func appendUnescaped(dst, text []byte) []byte { return unescape(dst, text, false) }

// appendRespelled appends a valid string with only those escapes that [AppendString] uses.
func appendRespelled(dst, text []byte) []byte { return unescape(dst, text, true) }

// unescape copies a word at a time, since escapes may be too dense for a search to pay.
func unescape(dst, text []byte, keepNeeded bool) []byte {
	n := len(dst)
	dst = slices.Grow(dst, len(text)+8)[:n+len(text)+8]
	for i := 0; i < len(text); {
		word := swar.Load(text, i)
		binary.LittleEndian.PutUint64(dst[n:], word)
		found := swar.Equal(word, '\\')
		if found == 0 {
			i, n = i+8, n+min(8, len(text)-i)
			continue
		}
		switch i, n = i+swar.Before(found), n+swar.Before(found); {
		case text[i+1] == 'u':
			r := hexValue((*[4]byte)(text[i+2:]))
			if i += hexEscapeBytes; utf16.IsSurrogate(r) {
				var taken int
				r, taken = joinSurrogate(r, text[i:])
				i += taken
			}
			if keepNeeded && r < utf8.RuneSelf {
				n = len(appendASCII(dst[:n], byte(r)))
			} else {
				n += utf8.EncodeRune(dst[n:], r)
			}
		case keepNeeded && text[i+1] != '/':
			dst[n], dst[n+1] = '\\', text[i+1]
			i, n = i+2, n+2
		default:
			dst[n] = unescapes[text[i+1]]
			i, n = i+2, n+1
		}
	}
	return dst[:n]
}

// appendASCII appends a character as it stands in a string.
func appendASCII(dst []byte, c byte) []byte {
	switch escape := escapes[c%utf8.RuneSelf]; {
	case escape != 0:
		return append(dst, '\\', escape)
	case c < ' ':
		return append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789ABCDEF"[c&15])
	}
	return append(dst, c)
}

// AppendString appends text as a JSON string. A byte that is not UTF-8 becomes U+FFFD.
func AppendString(dst, text []byte) []byte {
	dst = append(dst, '"')
	unchecked := uint64(0x80 * swar.Ones) // the bits of other than ASCII, until the text proves valid
	for i := 0; i < len(text); {
		word := swar.Load(text, i)
		plain := swar.Before(swar.Below(word, ' ') | swar.Equal(word, '"') | swar.Equal(word, '\\') | word&unchecked)
		if dst = binary.LittleEndian.AppendUint64(dst, word); plain == 8 {
			i += 8
			continue
		}
		switch dst, i = dst[:len(dst)-8+plain], i+plain; {
		case i == len(text): // the zeros past the end stopped it
		case text[i] < utf8.RuneSelf:
			dst, i = appendASCII(dst, text[i]), i+1
		case fastutf8.Valid(text[i:]):
			unchecked = 0
		default:
			text, i, unchecked = []byte(string(bytes.Runes(text[i:]))), 0, 0
		}
	}
	return append(dst, '"')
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

package expr

import (
	"encoding/binary"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/swar"
)

// A letterCase turns text to lower or to upper case.
type letterCase struct {
	first  byte // of the 26 ASCII letters that change
	change func(rune) rune

	// As change is slow, pairs has its result for each character of two bytes, if that has two as well.
	pairs [1 << 11]uint16
}

var (
	lowerCase = caseOf('A', unicode.ToLower)
	upperCase = caseOf('a', func(r rune) rune {
		if r == 'ß' {
			return 'ẞ' // as in DuckDB
		}
		return unicode.ToUpper(r)
	})
)

func caseOf(first byte, change func(rune) rune) func() *letterCase {
	return sync.OnceValue(func() *letterCase {
		l := &letterCase{first: first, change: change}
		var encoded [utf8.UTFMax]byte
		for r := utf8.RuneSelf; r < len(l.pairs); r++ {
			if utf8.EncodeRune(encoded[:], change(rune(r))) == 2 {
				l.pairs[r] = binary.LittleEndian.Uint16(encoded[:])
			}
		}
		return l
	})
}

func checkLower(c *call) *Expr { return c.changeCase(lowerCase()) }
func checkUpper(c *call) *Expr { return c.changeCase(upperCase()) }

func (c *call) changeCase(to *letterCase) *Expr {
	return c.total(stringType, func(n *node) {
		n.writeText(func(dst []byte, i int) []byte { return to.append(dst, n.in[0].Bytes(i)) })
	}, c.asText(c.args[0]))
}

// append takes ASCII a word at a time. Bytes that are not UTF-8 stay as they are.
func (l *letterCase) append(dst, text []byte) []byte {
	fromFirst, pastLast := uint64(128-l.first)*swar.Ones, uint64(128-26-l.first)*swar.Ones
	for at := 0; at < len(text); {
		// Sums carry only into the bytes after one that is not ASCII, and those are dropped.
		w := swar.Load(text, at)
		letters := (w + fromFirst) &^ (w + pastLast) & highBits
		length := len(dst)
		if dst = binary.LittleEndian.AppendUint64(dst, w^letters>>2); w&highBits == 0 {
			dst, at = dst[:length+min(len(text)-at, 8)], at+8
		} else {
			ascii := swar.Before(w & highBits)
			dst, at = l.appendWide(dst[:length+ascii], text, at+ascii)
		}
	}
	return dst
}

// appendWide goes from a place up to the next ASCII, whose place it returns.
func (l *letterCase) appendWide(dst, text []byte, at int) ([]byte, int) {
	for at < len(text) && text[at] >= utf8.RuneSelf {
		if at+1 < len(text) && text[at]&0xe0 == 0xc0 && text[at+1]&0xc0 == 0x80 {
			if pair := l.pairs[int(text[at]&0x1f)<<6|int(text[at+1]&0x3f)]; pair != 0 {
				dst, at = binary.LittleEndian.AppendUint16(dst, pair), at+2
				continue
			}
		}
		r, size := utf8.DecodeRune(text[at:])
		if size == 1 {
			dst = append(dst, text[at])
		} else {
			dst = utf8.AppendRune(dst, l.change(r))
		}
		at += size
	}
	return dst, at
}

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
	short  [1 << 11]rune // what change gives for characters of up to two bytes, as it is slow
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
		for r := range l.short {
			l.short[r] = change(rune(r))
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

// append takes leading ASCII a word at a time. Bytes that are not UTF-8 stay as they are.
func (l *letterCase) append(dst, text []byte) []byte {
	fromFirst, pastLast := uint64(128-l.first)*swar.Ones, uint64(128-26-l.first)*swar.Ones
	at := 0
	for ; at < len(text); at += 8 {
		w := swar.Load(text, at)
		if w&highBits != 0 {
			break
		}
		letters := (w + fromFirst) &^ (w + pastLast) & highBits
		dst = binary.LittleEndian.AppendUint64(dst, w^letters>>2)[:len(dst)+min(len(text)-at, 8)]
	}
	for at < len(text) {
		r, size := utf8.DecodeRune(text[at:])
		switch {
		case r < utf8.RuneSelf:
			dst = append(dst, byte(l.short[r]))
		case size == 1:
			dst = append(dst, text[at])
		case size == 2:
			dst = utf8.AppendRune(dst, l.short[r])
		default:
			dst = utf8.AppendRune(dst, l.change(r))
		}
		at += size
	}
	return dst
}

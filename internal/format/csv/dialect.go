package csv

import (
	"bytes"
	"errors"

	"github.com/rddbatch/rddbatch/internal/format/textual"
)

// A dialect is the punctuation of a file. Its methods read byte by byte, and
// define what the faster index must agree with.
type dialect struct {
	delimiter, quote, escape byte
	quoting                  bool
}

var (
	errAfterQuote = errors.New(`text follows a closing quote: set escape to "\" if quotes are written \", or quote to "" if they mean nothing`)
	errOpenQuote  = errors.New(`a quote is never closed: the file is cut short, or escape or quote needs setting`)
)

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// A row is what walking one found.
type row struct {
	end    int // before its line ending
	next   int // where the next row starts, or -1 if more data is needed to say
	fields int
	strays int // quotes inside bare fields, which are taken as text
	fault  error
}

// walkRow reads the row at data[at]. If marks is set, it appends the place of
// each delimiter to it.
//
// Text after a closing quote spoils the row. It then ends at its field's first
// line break, so that one stray quote does not take other rows with it.
func (d dialect) walkRow(data []byte, at int, final bool, marks *[]uint32) (r row) {
	for r.fields = 1; ; r.fields++ {
		if opening := d.skipSpaces(data, at); d.quoting && opening < len(data) && data[opening] == d.quote {
			closing := d.closingQuote(data, opening+1)
			if closing < 0 {
				r.fault = errOpenQuote
				return r.endAt(data, len(data), final)
			}
			if at = d.skipSpaces(data, closing+1); at < len(data) && data[at] != d.delimiter && !isBreak(data[at]) {
				if r.fault = errAfterQuote; textual.LineLength(data[opening:]) < 0 {
					return r.endAt(data, len(data), final)
				}
				return r.endAt(data, opening+textual.LineLength(data[opening:]), final)
			}
		}
		for ; at < len(data) && data[at] != d.delimiter && !isBreak(data[at]); at++ {
			if data[at] == d.quote && d.quoting {
				r.strays++
			}
		}
		if at == len(data) || data[at] != d.delimiter {
			return r.endAt(data, at, final)
		}
		if marks != nil {
			*marks = append(*marks, uint32(at))
		}
		at++
	}
}

func (r row) endAt(data []byte, end int, final bool) row {
	r.end, r.next = end, min(end+1, len(data))
	switch rest := data[end:]; {
	case !final && (len(rest) == 0 || string(rest) == "\r"):
		r.next = -1
	case bytes.HasPrefix(rest, []byte("\r\n")):
		r.next++
	}
	return r
}

func (d dialect) skipSpaces(data []byte, at int) int {
	for at < len(data) && data[at] == ' ' && d.delimiter != ' ' {
		at++
	}
	return at
}

// closingQuote returns the end of quoted text that includes data[at], or -1.
func (d dialect) closingQuote(data []byte, at int) int {
	for ; at < len(data); at++ {
		if d.isEscape(data[at:]) {
			at++
		} else if data[at] == d.quote {
			return at
		}
	}
	return -1
}

// isEscape reports whether quoted text starts with a pair that stands for its second byte.
func (d dialect) isEscape(text []byte) bool {
	return len(text) > 1 && (text[0] == d.escape && text[1] == d.escape || text[1] == d.quote && (text[0] == d.escape || text[0] == d.quote))
}

// inner returns where the text of a sound field lies, and whether it is in quotes.
func (d dialect) inner(field []byte) (start, end int, quoted bool) {
	if start = d.skipSpaces(field, 0); !d.quoting || start == len(field) || field[start] != d.quote {
		return 0, len(field), false
	}
	return start + 1, max(start+1, bytes.LastIndexByte(field, d.quote)), true
}

// unescape rewrites quoted text in place, and returns its new length.
func (d dialect) unescape(text []byte) (length int) {
	for at := 0; at < len(text); {
		plain := d.lengthBeforeEscape(text[at:])
		if length < at {
			copy(text[length:], text[at:at+plain])
		}
		if at, length = at+plain, length+plain; at == len(text) {
			break
		}
		if d.isEscape(text[at:]) {
			at++
		}
		text[length] = text[at]
		at, length = at+1, length+1
	}
	return length
}

// lengthBeforeEscape returns where text first has a quote or an escape, or ends.
func (d dialect) lengthBeforeEscape(text []byte) int {
	if d.escape != d.quote {
		for i, c := range text {
			if c == d.quote || c == d.escape {
				return i
			}
		}
	} else if i := bytes.IndexByte(text, d.quote); i >= 0 {
		return i
	}
	return len(text)
}

package logline

import "bytes"

// A cursor moves through a line. Once something is not as expected it has
// failed, and what it returns from then on means nothing.
type cursor struct {
	line   []byte
	at     int
	failed bool
}

// skip moves past b if that comes next.
func (c *cursor) skip(b byte) bool {
	found := c.at < len(c.line) && c.line[c.at] == b
	if found {
		c.at++
	}
	return found
}

func (c *cursor) expect(b byte) {
	if !c.skip(b) {
		c.failed = true
	}
}

// until returns what comes before the next b, which may not be nothing, and moves past b.
func (c *cursor) until(b byte) span {
	length := bytes.IndexByte(c.line[c.at:], b)
	if length <= 0 {
		c.failed = true
		return span{}
	}
	c.at += length + 1
	return span{c.at - length - 1, c.at - 1}
}

// digits moves past the digits that come next, if any.
func (c *cursor) digits() span {
	start := c.at
	for c.at < len(c.line) && isDigit(c.line[c.at]) {
		c.at++
	}
	return span{start, c.at}
}

// quoted returns what stands between quotes, in which a backslash escapes.
func (c *cursor) quoted() span {
	c.expect('"')
	for start := c.at; !c.failed; {
		length := bytes.IndexByte(c.line[c.at:], '"')
		if length < 0 {
			break
		}
		end, backslashes := c.at+length, 0
		for c.line[end-backslashes-1] == '\\' {
			backslashes++
		}
		if c.at = end + 1; backslashes%2 == 0 {
			return span{start, end}
		}
	}
	c.failed = true
	return span{}
}

// atFieldEnd reports whether all was as expected, and a space or nothing follows.
func (c *cursor) atFieldEnd() bool {
	return !c.failed && (c.at == len(c.line) || c.line[c.at] == ' ')
}

// unlessDash takes a lone dash, as logs do, for no value.
func (c *cursor) unlessDash(s span) span {
	if s.end-s.start == 1 && c.line[s.start] == '-' {
		return absent
	}
	return s
}

func isDigit(b byte) bool { return b-'0' <= 9 }

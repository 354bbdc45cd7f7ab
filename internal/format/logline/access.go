package logline

import (
	"bytes"

	"github.com/rddbatch/rddbatch/internal/column"
)

// The access logs of Apache and nginx have lines like
//
//	CLIENT IDENTITY USER [TIME] "METHOD URL PROTOCOL" STATUS BYTES "REFERER" "USER AGENT"
//
// The common format ends after BYTES. Further fields are passed over.
const (
	client = iota
	identity
	user
	accessedAt
	method
	url
	protocol
	status
	size
	referer
	userAgent
)

var accessFields = column.Schema{
	client: {Name: "client", Type: text}, identity: {Name: "identity", Type: text}, user: {Name: "user", Type: text},
	accessedAt: {Name: "ts", Type: timestamp},
	method:     {Name: "method", Type: text}, url: {Name: "url", Type: text}, protocol: {Name: "protocol", Type: text},
	status: {Name: "status", Type: number}, size: {Name: "bytes", Type: number},
	referer: {Name: "referer", Type: text}, userAgent: {Name: "user_agent", Type: text},
}

func matchCombined(line []byte, fields []span) bool {
	c := cursor{line: line}
	return c.commonFields(fields) && c.browserFields(fields)
}

func matchCommon(line []byte, fields []span) bool {
	c := cursor{line: line}
	matched := c.commonFields(fields)
	if matched && !c.browserFields(fields) {
		fields[referer], fields[userAgent] = absent, absent
	}
	return matched
}

func (c *cursor) commonFields(fields []span) bool {
	fields[client] = c.until(' ')
	fields[identity] = c.unlessDash(c.until(' '))
	name := c.until(' ')
	for !c.failed && !c.skip('[') { // a user's name may have spaces
		name.end = c.until(' ').end
	}
	fields[user], fields[accessedAt] = c.unlessDash(name), c.until(']')
	c.expect(' ')
	cutRequest(c.line, c.quoted(), fields)
	c.expect(' ')
	fields[status] = c.count()
	c.expect(' ')
	fields[size] = c.count()
	return c.atFieldEnd()
}

func (c *cursor) browserFields(fields []span) bool {
	c.expect(' ')
	fields[referer] = c.unlessDash(c.quoted())
	c.expect(' ')
	fields[userAgent] = c.unlessDash(c.quoted())
	return c.atFieldEnd()
}

// count returns digits, or nothing for a dash.
func (c *cursor) count() span {
	if s := c.digits(); s.end > s.start {
		return s
	}
	c.expect('-')
	return absent
}

// cutRequest finds the parts of a request. Servers log whatever they were sent,
// so a line is sound even if its request has none.
func cutRequest(line []byte, request span, fields []span) {
	fields[method], fields[url], fields[protocol] = absent, absent, absent
	space := request.start
	for space < request.end && line[space] > ' ' && line[space] != '\\' {
		space++
	}
	if space == request.start || space == request.end || line[space] != ' ' {
		return
	}
	fields[method], fields[url] = span{request.start, space}, span{space + 1, request.end}
	if last := bytes.LastIndexByte(line[:request.end], ' '); last > space && bytes.HasPrefix(line[last:], []byte(" HTTP/")) {
		fields[url].end, fields[protocol] = last, span{last + 1, request.end}
	}
}

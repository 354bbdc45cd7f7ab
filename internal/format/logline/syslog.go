package logline

import (
	"bytes"

	"github.com/rddbatch/rddbatch/internal/column"
)

// A line of syslog is one of
//
//	<PRIORITY>1 TIME HOST PROGRAM PID ID DATA MESSAGE    RFC 5424
//	<PRIORITY>TIME HOST PROGRAM[PID]: MESSAGE            RFC 3164
//
// Files have the second without its priority, and with either kind of time.
const (
	loggedAt = iota
	host
	program
	pid
	priority
	message
)

var syslogFields = column.Schema{
	loggedAt: {Name: "ts", Type: timestamp}, host: {Name: "host", Type: text}, program: {Name: "program", Type: text},
	pid: {Name: "pid", Type: number}, priority: {Name: "priority", Type: number}, message: {Name: "message", Type: text},
}

func matchSyslog(line []byte, fields []span) bool {
	c := cursor{line: line}
	if fields[priority] = absent; c.skip('<') {
		fields[priority] = c.count()
		c.expect('>')
	}
	if fields[priority] != absent && bytes.HasPrefix(line[c.at:], []byte("1 ")) {
		c.at += len("1 ")
		c.structuredHeader(fields)
	} else {
		c.traditionalHeader(fields)
	}
	fields[message] = span{c.at, len(line)}
	return !c.failed
}

func (c *cursor) structuredHeader(fields []span) {
	for _, field := range [...]int{loggedAt, host, program, pid} {
		fields[field] = c.unlessDash(c.until(' '))
	}
	if s := fields[pid]; s != absent && (&cursor{line: c.line, at: s.start}).digits() != s {
		fields[pid] = absent // it may be any word
	}
	c.until(' ')
	if !c.skip('-') {
		c.expect('[')
		for more := true; more && !c.failed; more = c.skip('[') {
			c.skipElement()
		}
	}
	c.failed = !c.atFieldEnd()
	if c.skip(' '); bytes.HasPrefix(c.line[c.at:], []byte("\ufeff")) {
		c.at += len("\ufeff")
	}
}

// skipElement moves past the rest of an element of structured data.
func (c *cursor) skipElement() {
	for !c.skip(']') && !c.failed {
		if c.at == len(c.line) || c.line[c.at] == '"' {
			c.quoted()
		} else {
			c.at++
		}
	}
}

func (c *cursor) traditionalHeader(fields []span) {
	switch rest := c.line[c.at:]; {
	case len(rest) > yearlessLength && monthOf(rest) > 0 && rest[9] == ':':
		fields[loggedAt] = span{c.at, c.at + yearlessLength}
		c.at += yearlessLength
		c.expect(' ')
	case len(rest) > 10 && isDigit(rest[0]) && rest[4] == '-' && rest[10] == 'T':
		fields[loggedAt] = c.until(' ')
	default:
		c.failed = true
	}
	fields[host] = c.until(' ')
	fields[program], fields[pid] = c.tag()
}

// tag moves past "PROGRAM[PID]: " or "PROGRAM: ", which a line need not have.
func (c *cursor) tag() (name, process span) {
	t := *c
	for t.at < len(t.line) && t.line[t.at] != ' ' && t.line[t.at] != '[' && t.line[t.at] != ':' {
		t.at++
	}
	if name, process = (span{c.at, t.at}), absent; t.skip('[') {
		process = t.count()
		t.expect(']')
	}
	if t.expect(':'); !t.atFieldEnd() || name.start == name.end {
		return absent, absent
	}
	t.skip(' ')
	*c = t
	return name, process
}

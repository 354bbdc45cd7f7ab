package logline

import (
	"errors"
	"math"
	"time"

	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 86_400

	yearlessLength = len("Mar  1 15:04:05")
)

var (
	errTime   = errors.New("is not a valid time")
	errNoYear = errors.New(`has no year; give the step a date to go by, as in "near: ${day}"`)
)

// A clock reads the times in logs, as microseconds.
type clock struct {
	zone *spelling.Zone
	near time.Time

	// Most lines are of the same day as the one before.
	date [len("01/Mar/2026")]byte
	days int64
	set  bool
}

// accessTime reads a time such as 01/Mar/2026:15:04:05 +0100.
func (c *clock) accessTime(text []byte) (int64, error) {
	if len(text) != 26 || text[11] != ':' || text[20] != ' ' || text[21] != '+' && text[21] != '-' {
		return 0, errTime
	}
	if date := [11]byte(text); date != c.date || !c.set {
		century, year := pair(text[7:], 99), pair(text[9:], 99)
		days, ok := daysOf(100*century+year, monthOf(text[3:]), pair(text, 31))
		if !ok || century|year < 0 || text[2] != '/' || text[6] != '/' {
			return 0, errTime
		}
		c.date, c.days, c.set = date, days, true
	}
	seconds, hours, minutes := secondsOf(text[12:]), pair(text[22:], 23), pair(text[24:], 59)
	if seconds|hours|minutes < 0 {
		return 0, errTime
	}
	offset := 3600*hours + 60*minutes
	if text[21] == '-' {
		offset = -offset
	}
	return (c.days*secondsPerDay + int64(seconds-offset)) * microsPerSecond, nil
}

// syslogTime reads a time of RFC 3339, or one such as "Mar  1 15:04:05".
func (c *clock) syslogTime(text []byte) (int64, error) {
	if len(text) != yearlessLength {
		var t time.Time
		if t.UnmarshalText(text) != nil {
			return 0, errTime
		}
		return t.UnixMicro(), nil
	}
	if c.near.IsZero() {
		return 0, errNoYear
	}
	month, day, seconds := monthOf(text), pair(text[4:], 31), secondsOf(text[7:])
	if text[4] == ' ' {
		day = pair([]byte{'0', text[5]}, 9)
	}
	near, best, distance := c.near.Unix()/secondsPerDay, int64(0), int64(math.MaxInt64)
	for i, year := 0, c.near.Year()-1; i < 3; i++ {
		if days, ok := daysOf(year+i, month, day); ok && max(days-near, near-days) < distance {
			best, distance = days, max(days-near, near-days)
		}
	}
	if distance == math.MaxInt64 || seconds < 0 || text[3] != ' ' || text[6] != ' ' {
		return 0, errTime
	}
	return c.zone.Instant((best*secondsPerDay + int64(seconds)) * microsPerSecond), nil
}

// daysOf returns the days from 1970 to a date, and whether there is such a date.
func daysOf(year, month, day int) (int64, bool) {
	if month < 1 || day < 1 {
		return 0, false
	}
	days := spelling.Days(year, month, day)
	return days, day <= 28 || month == 12 || days < spelling.Days(year, month+1, 1)
}

// monthOf returns the month whose three letters text starts with, or 0.
func monthOf(text []byte) int {
	const names = "JanFebMarAprMayJunJulAugSepOctNovDec"
	for at := 0; at < len(names); at += 3 {
		if string(text[:3]) == names[at:at+3] {
			return at/3 + 1
		}
	}
	return 0
}

// secondsOf reads the 15:04:05 that text starts with, or returns -1.
func secondsOf(text []byte) int {
	hours, minutes, seconds := pair(text, 23), pair(text[3:], 59), pair(text[6:], 59)
	if hours|minutes|seconds < 0 || text[2] != ':' || text[5] != ':' {
		return -1
	}
	return 3600*hours + 60*minutes + seconds
}

// pair reads two digits, or returns -1 if they are none or above most.
func pair(text []byte, most int) int {
	n := 10*int(text[0]-'0') + int(text[1]-'0')
	if !isDigit(text[0]) || !isDigit(text[1]) || n > most {
		return -1
	}
	return n
}

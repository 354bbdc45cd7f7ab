package spelling

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
)

var (
	errNoSuchDay  = errors.New("there is no such day")
	errNoSuchTime = errors.New("there is no such time")
	errHasTime    = errors.New("it has a time of day: declare it a timestamp")
	errDayOrMonth = errors.New("it may have the day or the month first")
	errShortYear  = errors.New("it has no four-digit year")
	errUnknown    = errors.New("its spelling is not a known one")
)

// A moment is a date and a time as they were written.
type moment struct {
	days, micros int64
	offset       int64
	hasOffset    bool
	zoneName     []byte
}

func (p *Parser) zoneFor(zoneless bool) *Zone {
	if zoneless {
		return new(Zone)
	}
	return p.zone
}

func (p *Parser) parseDate(text []byte) (int64, error) {
	if p.dates != nil {
		written, err := p.dates.read(text)
		if err == nil || !looksISO(text) {
			days, _ := floorDivide(written.wall, microsPerDay)
			return days, err
		}
	}
	m, err := readMoment(text)
	if err == nil && m.micros != 0 {
		err = errHasTime
	}
	return m.days, p.advise(err, "date_format", "")
}

func (p *Parser) parseTimestamp(text []byte, zoneless bool) (int64, error) {
	if p.times != nil {
		if micros, err := p.times.Parse(text); err == nil || !looksISO(text) {
			return micros, err
		}
	}
	m, err := readMoment(text)
	wall := m.days*microsPerDay + m.micros
	switch {
	case err != nil:
		return 0, p.advise(err, "timestamp_format", " %H:%M:%S")
	case m.zoneName != nil:
		return p.inNamedZone(string(m.zoneName), wall)
	case m.hasOffset || zoneless:
		return wall - m.offset, nil
	}
	return p.zone.Instant(wall), nil
}

func looksISO(text []byte) bool { return countDigits(text) == 4 && len(text) >= 10 && text[4] == '-' }

func (p *Parser) advise(err error, option, clock string) error {
	switch {
	case p.Terse:
		return err
	case errors.Is(err, errDayOrMonth):
		return fmt.Errorf("%w: set %s, such as \"%%d/%%m/%%Y%s\" or \"%%m/%%d/%%Y%[3]s\"", err, option, clock)
	case errors.Is(err, errShortYear), errors.Is(err, errUnknown):
		return fmt.Errorf("%w: set %s", err, option)
	}
	return err
}

func (p *Parser) inNamedZone(name string, wall int64) (int64, error) {
	if p.named[name] == nil {
		// Abbreviations such as CST mean different zones in different countries.
		location, err := time.LoadLocation(name)
		if err != nil || !strings.Contains(name, "/") {
			return 0, fmt.Errorf("%q is not an offset or a zone such as Europe/Berlin: set timestamp_format and timezone", name)
		}
		if p.named == nil {
			p.named = map[string]*Zone{}
		}
		p.named[name] = NewZone(location)
	}
	return p.named[name].Instant(wall), nil
}

// A cursor is the text that is yet to be read.
type cursor []byte

func (c *cursor) take(n int) []byte {
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

// accept takes one byte, if it is in the set.
func (c *cursor) accept(set string) bool {
	if len(*c) == 0 || strings.IndexByte(set, (*c)[0]) < 0 {
		return false
	}
	c.take(1)
	return true
}

func (c *cursor) skipSpaces() { *c = bytes.TrimLeft(*c, " \u00a0\u202f") }

// number takes up to most digits.
func (c *cursor) number(most int) (value, width int) {
	for _, digit := range c.take(min(countDigits(*c), most)) {
		value, width = value*10+int(digit-'0'), width+1
	}
	return value, width
}

// word returns the letters that come next, in lower case, without taking them.
func (c cursor) word(buffer *[16]byte) []byte {
	n := 0
	for n < len(c) && isLetter(c[n]) {
		n++
	}
	return lower(buffer, c[:n])
}

func (c cursor) atClock() bool {
	n := countDigits(c)
	return n >= 1 && n <= 2 && n < len(c) && c[n] == ':'
}

// dateParts are the numbers and the month's name of a date, in the order written.
type dateParts struct {
	values, widths [3]int // a name has width 0
	count          int
	dotted         bool
}

func (d *dateParts) add(value, width int) {
	d.values[d.count], d.widths[d.count] = value, width
	d.count++
}

// readMoment reads three parts of a date and perhaps a time, which may stand
// before the year as it does in C's ctime.
func readMoment(text []byte) (m moment, err error) {
	c, hasClock := cursor(text), false
	var date dateParts
	for date.count < 3 && err == nil {
		if hasClock = hasClock || date.count == 2 && c.atClock() && date.widths[0] == 0; hasClock {
			err = m.readClock(&c)
			c.skipSpaces()
		}
		if err == nil {
			err = date.readPart(&c)
		}
	}
	if err != nil {
		return m, err
	}
	if m.days, err = date.days(); err != nil {
		return m, err
	}
	if !hasClock && len(c) > 0 {
		c.accept(",")
		if !c.accept("Tt:_") {
			c.skipSpaces()
			c = bytes.TrimPrefix(c, []byte("at "))
		}
		err = m.readClock(&c)
	}
	if err == nil && len(c) > 0 {
		err = errUnknown
	}
	return m, err
}

var (
	monthNames = strings.Fields("january february march april may june july august september october november december")
	dayNames   = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// nameIndex finds the name that word is, or shortens to three letters or more.
func nameIndex(names []string, word []byte) int {
	for i, name := range names {
		if len(word) >= 3 && len(word) <= len(name) && name[:len(word)] == string(word) {
			return i
		}
	}
	return -1
}

// readPart takes a number or a name, and the separators before the next part.
func (d *dateParts) readPart(c *cursor) error {
	var buffer [16]byte
	word, digits := c.word(&buffer), countDigits(*c)
	switch month := nameIndex(monthNames, word); {
	case month >= 0:
		d.add(month+1, 0)
		c.take(len(word))
	case d.count == 0 && nameIndex(dayNames, word) >= 0:
		c.take(len(word))
	case d.count == 0 && (digits == 8 || digits == 14):
		d.add(c.number(4))
		d.add(c.number(2))
		d.add(c.number(2))
	case digits >= 1 && digits <= 4:
		d.add(c.number(4))
		switch string(c.word(&buffer)) {
		case "st", "nd", "rd", "th":
			c.take(2)
		}
	default:
		return errUnknown
	}
	if d.count < 3 {
		d.dotted = c.accept(".")
		c.accept("-/,")
		c.skipSpaces()
	}
	return nil
}

// days settles which part is which. Dotted dates have the day first wherever
// they are in use.
func (d *dateParts) days() (int64, error) {
	first, second, third := d.values[0], d.values[1], d.values[2]
	year, month, day := third, second, first
	switch widths := d.widths; {
	case widths[0] == 0 && widths[1] == 0, widths[2] == 0, widths[1] > 2:
		return 0, errUnknown
	case widths[0] == 4 && widths[2] <= 2:
		year, day = first, third
	case widths[2] != 4:
		return 0, errShortYear
	case widths[0] == 0:
		month, day = first, second
	case widths[1] == 0 || first > 12 || first == second || d.dotted && second <= 12:
	case second > 12 && !d.dotted:
		month, day = first, second
	default:
		return 0, errDayOrMonth
	}
	if !isDay(year, month, day) {
		return 0, errNoSuchDay
	}
	return Days(year, month, day), nil
}

// readClock takes hh:mm, hh:mm:ss or hhmmss, a fraction, AM or PM, and a zone.
func (m *moment) readClock(c *cursor) error {
	if !c.atClock() && countDigits(*c) != 6 {
		return errUnknown
	}
	hour, minute, second, ok := c.sexagesimal()
	if !ok {
		return errUnknown
	}
	fraction := 0
	if c.accept(".,") {
		value, width := c.number(6)
		fraction = value * int(powersOfTen[6-width])
		c.take(countDigits(*c))
	}
	c.skipSpaces()
	var buffer [16]byte
	if half := string(c.word(&buffer)); (half == "am" || half == "pm") && hour <= 12 {
		if hour %= 12; half == "pm" {
			hour += 12
		}
		c.take(2)
		c.skipSpaces()
	}
	m.micros = int64((hour*60+minute)*60+second)*1e6 + int64(fraction)
	if minute > 59 || second > 59 || m.micros > microsPerDay {
		return errNoSuchTime
	}
	return m.readZone(c)
}

// sexagesimal takes up to three numbers of two digits, with or without colons.
func (c *cursor) sexagesimal() (hour, minute, second int, ok bool) {
	var values [3]int
	for i := range values {
		colon := i > 0 && c.accept(":")
		value, width := c.number(2)
		if values[i] = value; width == 0 {
			return values[0], values[1], 0, i > 0 && !colon
		}
	}
	return values[0], values[1], values[2], true
}

func (m *moment) readZone(c *cursor) error {
	var buffer [16]byte
	switch word := c.word(&buffer); string(word) {
	case "z", "utc", "gmt":
		m.hasOffset = true
		c.take(len(word))
	case "":
	default:
		name, _, _ := bytes.Cut(*c, []byte(" "))
		m.zoneName = c.take(len(name))
		return nil
	}
	if behind := c.accept("-"); behind || c.accept("+") {
		hours, minutes, seconds, ok := c.sexagesimal()
		if !ok || hours > 23 || minutes > 59 || seconds > 59 {
			return errNoSuchTime
		}
		if m.offset, m.hasOffset = int64((hours*60+minutes)*60+seconds)*1e6, true; behind {
			m.offset = -m.offset
		}
	}
	return nil
}

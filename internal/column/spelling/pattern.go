package spelling

import (
	"slices"
	"strings"
)

// A pattern is a format that has only the commonest directives. It reads what the
// strptime library does, but is quicker, above all at text that does not match.
type pattern []directive

// A directive is a number, one of some names, or else a literal byte.
type directive struct {
	part        int
	digits      int // at most
	least, most int
	names       []string
	letter      byte // the one after the %, or the literal
}

// timeParts are the numbers that a text spells.
type timeParts [halfPart + 1]int

const (
	yearPart = iota
	monthPart
	dayPart
	hourPart
	minutePart
	secondPart
	microPart
	halfPart // 1 before noon, 2 after, or 0 if the text does not say
)

// wall returns the time in microseconds, unless it has a leap second or a day past its month's end.
func (t *timeParts) wall() (micros int64, ok bool) {
	hour := t[hourPart]
	if t[halfPart] > 0 {
		hour = hour%12 + 12*(t[halfPart]-1)
	}
	seconds := Days(t[yearPart], t[monthPart], t[dayPart])*secondsPerDay + int64((hour*60+t[minutePart])*60+t[secondPart])
	return seconds*1e6 + int64(t[microPart]), t[secondPart] < 60 && isDay(t[yearPart], t[monthPart], t[dayPart])
}

var directives = map[byte]directive{
	'Y': {part: yearPart, digits: 4, most: 9999},
	'y': {part: yearPart, digits: 2, most: 99},
	'm': {part: monthPart, digits: 2, least: 1, most: 12},
	'b': {part: monthPart, names: strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
	'B': {part: monthPart, names: monthNames},
	'd': {part: dayPart, digits: 2, least: 1, most: 31},
	'H': {part: hourPart, digits: 2, most: 23},
	'I': {part: hourPart, digits: 2, least: 1, most: 12},
	'M': {part: minutePart, digits: 2, most: 59},
	'S': {part: secondPart, digits: 2, most: 60},
	'f': {part: microPart, digits: 6, most: 999999},
	'p': {part: halfPart, names: []string{"am", "pm"}},
}

// patternOf returns nil if the format has any other directive.
func patternOf(format string) (p pattern) {
	for i := 0; i < len(format); i++ {
		var d directive
		if format[i] == '%' {
			var known bool
			if i++; i < len(format) {
				d, known = directives[format[i]]
			}
			if !known {
				return nil
			}
		}
		d.letter = format[i]
		p = append(p, d)
	}
	return p
}

// read fills in the parts that text spells, and reports whether all of it matches.
func (p pattern) read(text []byte, parts *timeParts) bool {
	*parts = timeParts{yearPart: 1900, monthPart: 1, dayPart: 1}
	at := 0
	for i := range p {
		switch d := &p[i]; {
		case at >= len(text):
			return false
		case d.digits > 0:
			sign := 1
			if d.letter == 'Y' && text[at] == '-' {
				sign, at = -1, at+1
			}
			start, value := at, 0
			for end := min(at+d.digits, len(text)); at < end && isDigit(text[at]); at++ {
				value = value*10 + int(text[at]-'0')
			}
			if at == start || value < d.least || value > d.most {
				return false
			}
			parts[d.part] = sign * d.meaning(value, at-start)
		case d.names != nil:
			found := slices.IndexFunc(d.names, func(name string) bool { return startsWithName(text[at:], name) })
			if found < 0 {
				return false
			}
			parts[d.part], at = found+1, at+len(d.names[found])
		case text[at] == d.letter:
			at++
		default:
			return false
		}
	}
	return at == len(text)
}

// meaning returns the part that a number of some width stands for.
func (d *directive) meaning(value, width int) int {
	switch d.letter {
	case 'y':
		return 1969 + (value+31)%100 // 69 is 1969, and 68 is 2068
	case 'I':
		return value % 12
	case 'f':
		return value * int(powersOfTen[6-width])
	}
	return value
}

// startsWithName ignores the case of text. The name is in lower case.
func startsWithName(text []byte, name string) bool {
	for i := range len(name) {
		if i == len(text) || text[i]|0x20 != name[i] {
			return false
		}
	}
	return true
}
